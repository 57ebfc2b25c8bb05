// What the two sides of the replay share: lane.c makes a chunk's output, and replay.c joins it.
//
//     | lines | marks | summaries | struct chunk_tail |
#pragma once

#include "merge/sched/host_ids.h"
#include "merge/sched/replay.h"

struct thread_table {
	struct hash_index index;
	VECTOR(struct sched_thread) all;
};

struct thread_search {
	const struct thread_table *table;
	int64_t key;
};

static inline bool is_sought_thread(const void *key, uint32_t item)
{
	const struct thread_search *search = key;
	return search->table->all.items[item].key == search->key;
}

// Adds it if need be. The result holds until the next call.
static inline struct sched_thread *thread_table_get(struct thread_table *table, int32_t tid,
						    uint32_t cpu)
{
	const struct thread_search search = { table, thread_key(tid, cpu) };
	uint32_t hash = hash_u64((uint64_t)search.key);
	uint32_t at = hash_index_find(&table->index, hash, is_sought_thread, &search);
	if (G_UNLIKELY(at == HASH_INDEX_ABSENT)) {
		at = hash_index_add(&table->index, hash);
		*VECTOR_PUSH(&table->all) = (struct sched_thread){ search.key,
								   { UNKNOWN_PID, tid, NULL },
								   .parent = UNKNOWN_PID };
	}
	return &table->all.items[at];
}

// A step that is left to the join.
struct step_mark {
	struct step step;
	size_t text_start, text_end; // The end of its line, among the chunk's lines.
	size_t summaries_before;
};

struct chunk_tail {
	size_t text_size, mark_count, summary_count;
	struct time_range times, switch_times; // `first` is above `last` if there are none.
	bool is_doubtful, is_system_wide;
};

// A worker's. In its table, a thread `is_recorded` once the worker takes its steps itself.
struct sched_lane {
	const struct sched_events *events;
	struct sched_printer *printer;
	unsigned worker;
	struct step_reader reader;

	// Of the chunk at hand.
	struct sched_rules rules;
	struct host_ids host_ids;
	struct thread_table threads;
	VECTOR(struct step_mark) marks;
	VECTOR(struct sched_thread) summaries;
	struct chunk_tail tail;
	struct buffer *out;
};

void sched_lane_deinit(struct sched_lane *lane);
void sched_lane_consume(struct sched_lane *lane, const struct sched_rules *rules,
			const struct chunk *chunk, struct buffer *out);

// Whether the STEP_WAKE or STEP_MOVE of that thread gets a line.
static inline bool prints_action(const struct sched_printer *printer,
				 const struct sched_rules *rules, const struct sched_task *task,
				 const struct step *step)
{
	return printer &&
	       (step->kind == STEP_WAKE ? printer->shows_wakeups
					: step->kind == STEP_MOVE && printer->shows_migrations) &&
	       rules_admit_step(rules, step) &&
	       (rules_admit_task(rules, task) || rules_admit_task(rules, &step->actor));
}
