#include "merge/label_sets.h"

// Comes before the bytes of a raw value.
struct raw_head {
	uint64_t number;
	uint64_t size_plus_one; // 0 if it has no bytes.
};

struct error *label_plan_make(const struct recording *recording,
			      const struct dimension_list *dimensions, struct arena *arena,
			      struct label_plan *ret)
{
	*ret = (struct label_plan){ .columns = profile_columns_for(dimensions) };
	ret->taken = ARENA_NEW(arena, struct taken_column, ret->columns.count);
	for (unsigned column = FILE_COLUMN + 1; column < ret->columns.count; column++) {
		const struct dimension *row = ret->columns.rows[column];
		struct bound_dimension bound;
		struct error *err = dimension_bind(row, recording, arena, &bound);
		if (err)
			return err;
		if (dimension_is_in_any(row, &recording->events))
			ret->taken[ret->taken_count++] = (struct taken_column){ bound, column };
	}
	return NULL;
}

void label_sets_init(struct label_sets *sets, const struct label_plan *plan)
{
	*sets = (struct label_sets){ .plan = plan };
	intern_table_init(&sets->raw, &sets->raw_arena);
}

static void keep_value(struct label_sets *sets, struct label_value value)
{
	if (value.text)
		value.text = arena_strdup(&sets->texts, value.text);
	*VECTOR_PUSH(&sets->values) = value;
}

void label_sets_copy(struct label_sets *to, const struct label_sets *from)
{
	for (size_t i = 0; i < from->raw.all.count; i++)
		intern(&to->raw, from->raw.all.items[i].data, from->raw.all.items[i].size);
	for (size_t i = 0; i < from->values.count; i++)
		keep_value(to, from->values.items[i]);
}

void label_sets_deinit(struct label_sets *sets)
{
	g_free(sets->values.items);
	arena_deinit(&sets->texts);
	intern_table_deinit(&sets->raw);
	arena_deinit(&sets->raw_arena);
	buffer_deinit(&sets->wanted);
}

static void add_wanted_set(struct label_sets *sets, const struct observation *observation)
{
	const struct label_plan *plan = sets->plan;
	const uint8_t *at = sets->wanted.data;
	for (unsigned i = 0; i < plan->taken_count; i++) {
		struct raw_head head;
		memcpy(&head, at, sizeof(head));
		struct raw_value raw = { .number = head.number };
		if (head.size_plus_one)
			raw.bytes = (struct bytes){ at + sizeof(head), head.size_plus_one - 1 };
		at += sizeof(head) + raw.bytes.size;
		keep_value(sets, observation_resolve(observation, plan->taken[i].dimension, raw));
	}
}

uint32_t label_sets_number(struct label_sets *sets, const struct observation *observation)
{
	const struct label_plan *plan = sets->plan;
	sets->wanted.size = 0;
	for (unsigned i = 0; i < plan->taken_count; i++) {
		struct raw_value raw = observation_take(observation, plan->taken[i].dimension);
		struct raw_head head = { raw.number, raw.bytes.data ? raw.bytes.size + 1 : 0 };
		buffer_append(&sets->wanted, &head, sizeof(head));
		if (raw.bytes.data)
			buffer_append(&sets->wanted, raw.bytes.data, raw.bytes.size);
	}
	size_t count = sets->raw.all.count;
	uint32_t number = intern(&sets->raw, sets->wanted.data, sets->wanted.size);
	if (number == count)
		add_wanted_set(sets, observation);
	return number;
}

void label_sets_start(struct profile *profile, const struct recording *recording, size_t more)
{
	size_t width = profile->columns.count;
	struct label_value *plain =
		ARENA_NEW(&profile->arena, struct label_value, (1 + more) * width);
	memset(plain, 0, width * sizeof(*plain));
	if (recording->hostname && *recording->hostname)
		plain[HOST_COLUMN].text = arena_strdup(&profile->arena, recording->hostname);
	plain[FILE_COLUMN].text = arena_strdup(&profile->arena, recording->name);
	profile->label_sets = plain;
	profile->label_set_count = 1;
}

void label_sets_append(struct profile *profile, struct label_sets *sets)
{
	const struct label_value *value = sets->values.items;
	for (uint32_t i = 0; i < label_sets_count(sets); i++) {
		struct label_value *set = profile_label_set(profile, profile->label_set_count++);
		memcpy(set, profile->label_sets, profile->columns.count * sizeof(*set));
		for (unsigned taken = 0; taken < sets->plan->taken_count; taken++)
			set[sets->plan->taken[taken].column] = *value++;
	}
	arena_adopt(&profile->arena, &sets->texts);
}
