// Hands out the matcher's spans, once it is known which of them a loss may have touched.
#include <stdatomic.h>

#include "ingest/header/record_command.h"
#include "ingest/watched_time.h"
#include "merge/spans/marks.h"

// Tasks only read it, but for `left_out`, which orders nothing.
struct replaying {
	const struct span_matcher *matcher;
	const struct span_replay *replay;
	struct loss_list losses;
	atomic_uint_least64_t left_out;
};

static void replay_lane(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	struct replaying *replaying = context;
	const struct span_replay *replay = replaying->replay;
	const struct span_lane *lane = replay->lanes[index];
	const struct moment_log *log = replaying->matcher->log;
	uint64_t left_out = 0;
	for (size_t block = 0; lane && block < moment_log_block_count(log); block++) {
		const struct moment_writer *writer = moment_log_block_writer(log, block);
		if (writer != lane->own && writer != lane->joined)
			continue;
		struct moment spans[MOMENTS_PER_BLOCK];
		size_t count = moment_log_read(log, block, MOMENTS_PER_BLOCK, spans);
		for (const struct moment *span = spans; span < spans + count; span++) {
			if (loss_list_touches(replaying->losses, span->time,
					      span->time + span->period))
				left_out++;
			else
				replay->take(replay->context, index, *span);
		}
	}
	replaying->left_out += left_out;
}

// Returns whether it counts.
static bool replay_unended(struct replaying *replaying, const struct open_span *span, uint64_t end,
			   bool is_sure, bool is_estimate)
{
	const struct span_replay *replay = replaying->replay;
	const struct mark *enter = &span->enter;
	if (enter->number == UNCOUNTED_SPAN)
		return false;
	end = MAX(end, enter->time);
	if (!is_sure || replaying->matcher->nesting == SPANS_MAY_BE_LEFT ||
	    loss_list_touches(replaying->losses, enter->time, end)) {
		replaying->left_out++;
		return false;
	}
	size_t index = 0;
	while (replay->lanes[index] != span->lane)
		index++;
	uint32_t number =
		is_estimate ? replay->number_of_estimate(replay->context, index, enter->number)
			    : enter->number;
	replay->take(replay->context, index,
		     (struct moment){ enter->time, end - enter->time, number });
	return true;
}

// A thread that calls exec goes on under the id of the main one, and no record ends its own.
static bool has_changed_id(const struct span_matcher *matcher, const struct mark *enter)
{
	const uint64_t *exec =
		g_hash_table_lookup(matcher->exec_times, GINT_TO_POINTER(enter->pid));
	return exec && *exec > enter->time && enter->thread != enter->pid;
}

// Returns how many outlast the recording.
static uint64_t replay_all_unended(struct replaying *replaying, const struct watched_time *watched,
				   bool sees_all_cpus)
{
	uint64_t end = watched->estimated.last;
	const struct span_matcher *matcher = replaying->matcher;
	for (size_t i = 0; i < matcher->cut_short.count; i++)
		replay_unended(replaying, &matcher->cut_short.items[i],
			       matcher->cut_short.items[i].end, sees_all_cpus, false);
	uint64_t count = 0;
	GHashTableIter threads;
	g_hash_table_iter_init(&threads, matcher->stacks);
	for (void *value; g_hash_table_iter_next(&threads, NULL, &value);) {
		const GArray *stack = value;
		for (unsigned depth = 0; depth < stack->len; depth++) {
			const struct open_span *span =
				&g_array_index(stack, struct open_span, depth);
			count += replay_unended(replaying, span, end,
						sees_all_cpus &&
							!has_changed_id(matcher, &span->enter),
						end > watched->proven.last);
		}
	}
	return count;
}

static uint64_t count_held(const struct span_matcher *matcher)
{
	uint64_t count = 0;
	GHashTableIter threads;
	g_hash_table_iter_init(&threads, matcher->held);
	for (void *held; g_hash_table_iter_next(&threads, NULL, &held);)
		count += ((const GArray *)held)->len;
	return count;
}

void span_matcher_replay(struct span_matcher *matcher, const struct recording *recording,
			 uint64_t last_time, const struct span_replay *replay)
{
	struct warnings *warnings = recording->run->warnings;
	for (unsigned i = 0; i < matcher->lanes->len; i++) {
		const struct span_lane *lane = matcher->lanes->pdata[i];
		moment_writer_finish(lane->own, 0);
		moment_writer_finish(lane->joined, 0);
	}
	struct replaying replaying = {
		matcher, replay, losses_settle(&matcher->losses, recording->events.write_backward),
		matcher->dropped + count_held(matcher)
	};
	pool_for(recording->run->pool, replay->lane_count, replay_lane, &replaying);

	struct record_command command = record_command_of(recording);
	if (replay->number_of_estimate) {
		struct watched_time watched = watched_time_of(
			recording, (struct time_range){ matcher->first_time, last_time },
			command.has_cpu_list || command.has_all_cpus, replay->command_has_exited);
		warnings_count(warnings, WARNING_NOTICE,
			       replay_all_unended(&replaying, &watched, !command.lacks_cpus),
			       "spans that outlast the recording, %s", watched.how_counted);
	}
	warnings_count(warnings, WARNING_NOTICE, replaying.left_out,
		       "spans left out, as the recording may lack their end");
	g_free(replaying.losses.items);
}
