#include "profile/sum/event_sum.h"

#include <stdlib.h>

#include "dimension/field_list.h"

struct event_key {
	const char *name;
	uint32_t occurrence;
	uint16_t counts_time, is_dummy;
};

struct summed_event {
	struct event_key key;
	struct profile_event event; // Its leader is a number in the sum.
	uint32_t number, rank;
	uint32_t seen; // On a first occurrence: how many the part that is being added has had.
};

void event_sum_init(struct event_sum *sum, struct intern_table *strings)
{
	*sum = (struct event_sum){ .strings = strings };
	intern_table_init(&sum->keys, strings->arena);
}

void event_sum_deinit(struct event_sum *sum)
{
	intern_table_deinit(&sum->keys);
	g_free(sum->all.items);
}

static struct summed_event *find(struct event_sum *sum, struct event_key key)
{
	uint32_t number = intern(&sum->keys, &key, sizeof(key));
	if (number == sum->all.count)
		*VECTOR_PUSH(&sum->all) = (struct summed_event){
			.key = key,
			.event = { .name = key.name,
				   .counts_time = key.counts_time,
				   .is_dummy = key.is_dummy },
			.number = number,
			.rank = UINT32_MAX,
		};
	return &sum->all.items[number];
}

static uint32_t *number_events(struct event_sum *sum, const struct profile *profile)
{
	uint32_t *numbers = g_new(uint32_t, profile->event_count);
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct profile_event *event = &profile->events[i];
		struct event_key key = { intern_copy(sum->strings, event->name), 0,
					 event->counts_time, event->is_dummy };
		uint32_t occurrence = find(sum, key)->seen++;
		key.occurrence = occurrence;
		numbers[i] = find(sum, key)->number;
	}
	return numbers;
}

uint32_t *event_sum_add(struct event_sum *sum, const struct profile_part *part)
{
	size_t known = sum->all.count;
	uint32_t *numbers = number_events(sum, part->profile);
	for (uint32_t i = 0; i < part->profile->event_count; i++) {
		const struct profile_event *from = &part->profile->events[i];
		struct summed_event *summed = &sum->all.items[numbers[i]];
		struct profile_event *to = &summed->event;
		summed->seen = 0;
		summed->rank = MIN(summed->rank, part->event_ranks ? part->event_ranks[i] : i);
		to->samples += from->samples;
		to->period += from->period;
		to->latency += from->latency;
		to->lost_samples += from->lost_samples;
		to->has_stacks |= from->has_stacks;
		to->has_durations |= from->has_durations;
		to->has_branches |= from->has_branches;
		to->is_tracepoint |= from->is_tracepoint;
		g_autofree char *fields = field_lists_join(to->fields, from->fields);
		to->fields = intern_copy(sum->strings, fields);

		uint32_t leader = numbers[from->leader];
		const char *group_name = intern_copy(sum->strings, from->group_name);
		bool agrees = numbers[i] >= known ||
			      (to->leader == leader && to->group_name == group_name);
		to->leader = agrees ? leader : numbers[i];
		to->group_name = agrees ? group_name : NULL;
	}
	return numbers;
}

static int compare_ranks(const struct summed_event *a, const struct summed_event *b)
{
	return COMPARE(a->rank, b->rank) ?: strcmp(a->key.name, b->key.name) ?:
		COMPARE(a->key.counts_time, b->key.counts_time) ?:
		COMPARE(a->key.is_dummy, b->key.is_dummy) ?:
		COMPARE(a->key.occurrence, b->key.occurrence);
}

static const struct summed_event *leader_of(const struct event_sum *sum,
					    const struct summed_event *member)
{
	const struct summed_event *leader = &sum->all.items[member->event.leader];
	return leader->event.group_name ? leader : member;
}

// A group stays together.
static int compare_events(const void *a, const void *b, void *sum)
{
	return compare_ranks(leader_of(sum, a), leader_of(sum, b)) ?: compare_ranks(a, b);
}

uint32_t *event_sum_finish(const struct event_sum *sum, struct profile_part *ret)
{
	uint32_t count = (uint32_t)sum->all.count;
	struct profile *profile = ret->profile;
	profile->event_count = count;
	profile->events = ARENA_NEW(&profile->arena, struct profile_event, count);
	ret->event_ranks = ARENA_NEW(&profile->arena, uint32_t, count);
	if (!count)
		return NULL;

	g_autofree struct summed_event *sorted = g_memdup2(sum->all.items, count * sizeof(*sorted));
	qsort_r(sorted, count, sizeof(*sorted), compare_events, (void *)sum);
	uint32_t *places = g_new(uint32_t, count);
	for (uint32_t i = 0; i < count; i++)
		places[sorted[i].number] = i;
	for (uint32_t i = 0; i < count; i++) {
		profile->events[i] = sorted[i].event;
		profile->events[i].leader = places[leader_of(sum, &sorted[i])->number];
		ret->event_ranks[i] = sorted[i].rank;
	}
	return places;
}
