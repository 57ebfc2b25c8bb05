#include "merge/label_sets.h"

// Raw values that come to the same labels are forgotten once they outnumber those by this much.
#define MOST_SPARE_RAW_SETS 65536

static bool takes_any(const struct label_plan *plan, const struct event *event)
{
	for (unsigned i = 0; i < plan->taken_count; i++) {
		struct bound_dimension dimension = plan->taken[i].dimension;
		if (!dimension.row->is_in_event ||
		    dimension.row->is_in_event(dimension.layout, event))
			return true;
	}
	return false;
}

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
	bool *has_labels = ARENA_NEW(arena, bool, recording->events.all.count);
	for (size_t i = 0; i < recording->events.all.count; i++)
		has_labels[i] = takes_any(ret, &recording->events.all.items[i]);
	ret->has_labels = has_labels;
	return NULL;
}

void label_sets_init(struct label_sets *sets, const struct label_plan *plan)
{
	*sets = (struct label_sets){ .plan = plan };
	intern_table_init(&sets->labels, &sets->texts);
	hash_index_init(&sets->raw_index, 0);
}

// In `labels`, each value is its number, a byte that says if it has a text, and that with its NUL.
static uint32_t keep_labels(struct label_sets *sets, struct bytes labels)
{
	uint32_t count = label_sets_count(sets),
		 number = intern(&sets->labels, labels.data, labels.size);
	struct cursor c = cursor_over(interned(&sets->labels, number), labels.size);
	while (number == count && cursor_left(&c)) {
		struct label_value *value = VECTOR_PUSH(&sets->values);
		value->number = cursor_u64(&c);
		value->text = cursor_u8(&c) ? cursor_string(&c) : NULL;
	}
	return number;
}

void label_sets_copy(struct label_sets *to, const struct label_sets *from)
{
	for (size_t i = 0; i < from->labels.all.count; i++)
		keep_labels(to, from->labels.all.items[i]);
}

void label_sets_deinit(struct label_sets *sets)
{
	hash_index_deinit(&sets->raw_index);
	g_free(sets->raw_words.items);
	g_free(sets->raw_sets.items);
	g_free(sets->wanted.items);
	g_free(sets->values.items);
	intern_table_deinit(&sets->labels);
	arena_deinit(&sets->texts);
	buffer_deinit(&sets->resolved);
}

static uint32_t resolve_wanted(struct label_sets *sets, const struct observation *observation)
{
	const struct label_plan *plan = sets->plan;
	struct buffer *out = &sets->resolved;
	const uint64_t *at = sets->wanted.items;
	out->size = 0;
	for (unsigned i = 0; i < plan->taken_count; i++) {
		struct raw_value raw = { .number = at[0] };
		if (at[1])
			raw.bytes = (struct bytes){ (const uint8_t *)&at[2], at[1] - 1 };
		at += 2 + (raw.bytes.size + 7) / 8;
		struct label_value value =
			observation_resolve(observation, plan->taken[i].dimension, raw);
		buffer_append(out, &value.number, sizeof(value.number));
		buffer_append(out, &(uint8_t){ value.text != NULL }, 1);
		if (value.text)
			buffer_append(out, value.text, strlen(value.text) + 1);
	}
	return keep_labels(sets, (struct bytes){ out->data, out->size });
}

__attribute__((noinline)) static uint32_t
add_wanted(struct label_sets *sets, const struct observation *observation, uint32_t hash)
{
	if (sets->raw_sets.count > 2 * (size_t)label_sets_count(sets) + MOST_SPARE_RAW_SETS) {
		hash_index_clear(&sets->raw_index);
		sets->raw_sets.count = sets->raw_words.count = 0;
	}
	const struct raw_set set = { resolve_wanted(sets, observation),
				     (uint32_t)sets->wanted.count, sets->raw_words.count };
	for (size_t i = 0; i < set.word_count; i++)
		*VECTOR_PUSH(&sets->raw_words) = sets->wanted.items[i];
	*VECTOR_PUSH(&sets->raw_sets) = set;
	hash_index_add(&sets->raw_index, hash);
	return set.number;
}

// The words are hashed as they are stored, and compared one by one. A library would load several
// at once, and have to wait until the stores are done.
static inline uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

// Its number, its size plus 1 or else 0, and its bytes, with zeros to fill the last word.
static inline uint64_t add_raw_value(struct label_sets *sets, uint64_t hash, uint64_t number,
				     const uint8_t *bytes, size_t size)
{
	VECTOR_RESERVE(&sets->wanted, sets->wanted.count + 3 + size / 8);
	uint64_t *at = &sets->wanted.items[sets->wanted.count];
	sets->wanted.count += 2 + (size + 7) / 8;
	*at++ = number;
	*at++ = bytes ? size + 1 : 0;
	hash = mix(hash + size, number);
	if (!bytes)
		return hash;
	for (; size >= 8; size -= 8, bytes += 8)
		hash = mix(hash, *at++ = *(const unaligned_u64 *)bytes);
	if (!size)
		return hash;
	uint64_t rest = 0;
	while (size--)
		rest = rest << 8 | bytes[size];
	*at = GUINT64_TO_LE(rest);
	return mix(hash, rest);
}

static inline bool is_wanted(const void *key, uint32_t item)
{
	const struct label_sets *sets = key;
	const struct raw_set *set = &sets->raw_sets.items[item];
	const uint64_t *words = &sets->raw_words.items[set->first_word];
	if (set->word_count != sets->wanted.count)
		return false;
	for (size_t i = 0; i < set->word_count; i++)
		if (words[i] != sets->wanted.items[i])
			return false;
	return true;
}

uint32_t label_sets_number(struct label_sets *sets, const struct observation *observation)
{
	const struct label_plan *plan = sets->plan;
	uint64_t mixed = 0;
	sets->wanted.count = 0;
	for (unsigned i = 0; i < plan->taken_count; i++) {
		struct raw_value raw = observation_take(observation, plan->taken[i].dimension);
		mixed = add_raw_value(sets, mixed, raw.number, raw.bytes.data, raw.bytes.size);
	}
	uint32_t hash = hash_u64(mixed);
	uint32_t item = hash_index_find(&sets->raw_index, hash, is_wanted, sets);
	return G_LIKELY(item != HASH_INDEX_ABSENT) ? sets->raw_sets.items[item].number
						   : add_wanted(sets, observation, hash);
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
