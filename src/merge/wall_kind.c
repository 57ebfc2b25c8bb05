// Wall-clock and off-CPU time as a kind of observation: a worker's side, from a chunk's records to
// its steps.
#include "ingest/format/side_band.h"
#include "merge/tally.h"
#include "merge/wall_entries.h"

#define RECENT_THREADS 256

// A tally's state.
struct stepper {
	VECTOR(uint32_t) place_of_item; // Of the histogram.
	VECTOR(uint64_t) draft;		// Room for one entry.
	// Most records have no stack, and are of a thread that was seen a moment ago.
	struct recent_thread {
		int32_t pid, tid;
		uint32_t comm, place;
	} recent[RECENT_THREADS];

	VECTOR(struct loose_step) loose; // Of a peek.

	// Of the chunk at hand.
	struct steps_head head;
	VECTOR(struct step) steps;
	loss_note_list notes;
};

static uint32_t find_place(struct tally *tally, struct profile_labels labels, const uint32_t *stack)
{
	struct stepper *stepper = tally->state;
	size_t stack_size = labels.depth * sizeof(*stack);
	VECTOR_RESERVE(&stepper->draft, (sizeof(struct profile_entry) + stack_size + 7) / 8);
	struct profile_entry *entry = (void *)stepper->draft.items;
	*entry = (struct profile_entry){ .samples = 1, .labels = labels };
	if (stack_size)
		memcpy(entry->stack, stack, stack_size);
	uint32_t item = entry_table_add(&tally->histogram.entries, entry, entry_hash(entry));
	if (item == stepper->place_of_item.count)
		*VECTOR_PUSH(&stepper->place_of_item) = tally->options->step_log->place_count++;
	return stepper->place_of_item.items[item];
}

static uint32_t place_of_thread(struct tally *tally, int32_t pid, int32_t tid, uint32_t comm)
{
	struct stepper *stepper = tally->state;
	struct recent_thread *recent = &stepper->recent[(uint32_t)tid % RECENT_THREADS];
	if (recent->tid != tid || recent->pid != pid || recent->comm != comm) {
		const struct profile_labels labels = { NO_SAMPLE, comm, pid, .tid = tid };
		*recent = (struct recent_thread){ pid, tid, comm, find_place(tally, labels, NULL) };
	}
	return recent->place;
}

static uint32_t place_of_sample(struct tally *tally, const struct chunk_item *item,
				struct selected_sample *found)
{
	const struct origin *origin = &found->sample.origin;
	if (tally->options->off_cpu && item->event != tally->options->wall_events.switches)
		return place_of_thread(tally, origin->pid, origin->tid, item->task->name->index);
	if (selector_judge(tally->selector, item, tally->wants_stacks, found) != VERDICT_ADMITTED)
		return find_place(tally,
				  (struct profile_labels){ OUTSIDE_SAMPLE, item->task->name->index,
							   origin->pid, .tid = origin->tid },
				  NULL);
	struct profile_labels labels = tally_labels(tally, item, found);
	const struct observation seen = { &tally->observer, item, .sample = &found->sample };
	if (tally->has_labels[item->event->index])
		labels.set = label_sets_number(&tally->label_sets, &seen) + 1;
	return find_place(tally, labels, found->stack.site_ids);
}

// Nothing of the thread that was interrupted is kept. Only the kernel's frames tell a timer.
static uint32_t place_of_interrupt(struct tally *tally, const struct chunk_item *item,
				   struct selected_sample *found)
{
	selector_judge(tally->selector, item, tally->wants_stacks, found);
	struct profile_labels labels = { .event = item->event->index };
	while (labels.depth < found->stack.depth &&
	       found->stack.sites[labels.depth]->module->in_kernel)
		labels.depth++;
	return find_place(tally, labels, found->stack.site_ids);
}

static uint32_t place_of_waker(struct tally *tally, const struct chunk_item *item,
			       struct selected_sample *found)
{
	const struct origin *origin = &found->sample.origin;
	if (!(tally->options->needs & NEEDS_WAKER_STACKS))
		return place_of_thread(tally, origin->pid, origin->tid, item->task->name->index);
	selector_judge(tally->selector, item, tally->wants_stacks, found);
	const struct profile_labels labels = { .event = item->event->index,
					       .comm = item->task->name->index,
					       .tid = origin->tid,
					       .depth = (uint16_t)found->stack.depth,
					       .end = (uint8_t)found->stack.end };
	return find_place(tally, labels, found->stack.site_ids);
}

// Shards take whole threads. An idle CPU's thread does not wait for anything.
static bool is_followed(const struct tally *tally, int32_t tid)
{
	const struct aggregate_options *options = tally->options;
	return tid > 0 &&
	       (!options->shard_count || (uint32_t)tid % options->shard_count == options->shard);
}

static void read_waking(struct tally *tally, const struct chunk_item *item,
			struct selected_sample *found, struct step *step)
{
	const struct sched_layout *layout = &tally->options->wall_events.waking_layout;
	enum sched_context context = sched_context_of(layout, found->sample.raw);
	int32_t waker = found->sample.origin.tid;
	int64_t host_waker = sched_integer(layout->running_tid, found->sample.raw);
	step->tid = (int32_t)sched_integer(layout->tid, found->sample.raw);
	// An idle CPU wakes others only on behalf of an interrupt. In a container, the threads
	// outside it have the id 0 too.
	bool is_idle = !waker && !host_waker;
	step->kind = context == CONTEXT_SOFTIRQ		     ? STEP_WOKEN_BY_SOFTIRQ
		     : context == CONTEXT_HARDIRQ || is_idle ? STEP_WOKEN_BY_HARDIRQ
							     : STEP_WOKEN_BY_THREAD;
	// Else only the join knows whose shard the thread is in.
	bool has_host_ids = waker && waker == host_waker;
	if (has_host_ids && !is_followed(tally, step->tid))
		step->tid = 0;
	if (step->tid <= 0 || !wall_names_wakers(tally->options))
		return;
	if (step->kind != STEP_WOKEN_BY_THREAD)
		step->place = place_of_interrupt(tally, item, found);
	// One that has been reaped has the id -1, and one outside the recording has no name.
	else if (waker > 0 && !item->task->name->is_placeholder)
		step->place = place_of_waker(tally, item, found);
}

static enum step_kind kind_of_switch(char state)
{
	if (sched_state_has_ended(state))
		return STEP_LAST_SWITCH;
	return state == 'R' ? STEP_PREEMPTED : state == 'D' ? STEP_SLEEPS_DEEPLY : STEP_SLEEPS;
}

static void read_switch(struct tally *tally, struct bytes raw, struct step *step)
{
	struct stepper *stepper = tally->state;
	const struct sched_layout *layout = &tally->options->wall_events.switch_layout;
	step->kind = kind_of_switch(sched_switch_state(layout, raw));
	int32_t host_tid = (int32_t)sched_integer(layout->tid, raw);
	if (step->tid > 0 && host_tid != step->tid)
		*VECTOR_PUSH(&stepper->steps) =
			(struct step){ step->time, step->tid, (uint32_t)host_tid,
				       .kind = STEP_HOST_ID };
}

// These two are false if the record makes no step.
static bool read_sample(struct tally *tally, const struct chunk_item *item, struct step *ret)
{
	const struct wall_events *events = &tally->options->wall_events;
	struct selected_sample found;
	if (!chunk_item_sample(item, &found.sample) || item->layout->is_off_cpu_time)
		return false;
	const struct origin *origin = &found.sample.origin;
	struct bytes raw = found.sample.raw;
	*ret = (struct step){ origin->time, origin->tid, NO_PLACE, origin->cpu, STEP_SAMPLE };
	if (item->event == events->wakings && sched_payload_fits(&events->waking_layout, raw)) {
		read_waking(tally, item, &found, ret);
		return true;
	}
	if (item->event == events->switches && sched_payload_fits(&events->switch_layout, raw))
		read_switch(tally, raw, ret);
	else if (item->event == events->switches && tally->options->off_cpu)
		ret->kind = STEP_SLEEPS; // Or it is preempted, which weighs the same.
	else if (item->event != events->clock)
		ret->tid = 0;
	if (is_followed(tally, ret->tid))
		ret->place = place_of_sample(tally, item, &found);
	return true;
}

static bool read_name(struct tally *tally, const struct record *record, struct step *step)
{
	struct step_log *log = tally->options->step_log;
	struct comm_record comm;
	// perf names the command that it is about to start, even one that it does not watch.
	if (!comm_record_decode(record, &comm) ||
	    (!step->time && !strcmp(comm.name, NAME_OF_UNSTARTED_COMMAND)))
		return false;
	step->tid = comm.tid;
	step->kind = comm.is_exec ? STEP_EXEC : step->time ? STEP_RENAMED : STEP_FOUND;
	if (comm.is_exec)
		step_log_note_exec(log, comm.pid, step->time);
	if (is_followed(tally, comm.tid))
		step->place =
			place_of_thread(tally, comm.pid, comm.tid, step_log_name(log, comm.name));
	return true;
}

static bool read_side_band(struct tally *tally, const struct chunk_item *item, struct step *ret)
{
	struct stepper *stepper = tally->state;
	const struct record *record = item->record;
	struct origin origin;
	struct task_record task;
	if (!item->event || !origin_decode(item->layout, record, &origin))
		return false;
	origin.time = origin.time == UINT64_MAX ? 0 : origin.time; // perf made it up.
	*ret = (struct step){ origin.time, origin.tid, NO_PLACE, .cpu = origin.cpu };
	if (record->type == PERF_RECORD_COMM)
		return read_name(tally, record, ret);
	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		stepper->head.is_cpu_wide |= record->type == PERF_RECORD_SWITCH_CPU_WIDE;
		ret->kind = record->misc & PERF_RECORD_MISC_SWITCH_OUT ? STEP_SWITCH_OUT
								       : STEP_SWITCH_IN;
	} else if ((record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) &&
		   task_record_decode(record, &task) && !task.is_made_up) {
		ret->kind = record->type == PERF_RECORD_FORK ? STEP_FORK : STEP_EXIT;
		ret->tid = task.tid;
		origin.pid = task.pid;
	} else {
		return false;
	}
	// The record of a fork is the parent's, whose name the child takes.
	if (is_followed(tally, ret->tid))
		ret->place = place_of_thread(tally, origin.pid, ret->tid, item->task->name->index);
	return true;
}

static void read_item(struct tally *tally, const struct chunk_item *item)
{
	struct stepper *stepper = tally->state;
	struct step step;
	bool is_sample = item->record->type == PERF_RECORD_SAMPLE;
	if (is_sample ? read_sample(tally, item, &step) : read_side_band(tally, item, &step)) {
		if (!step_kind_is_waking(step.kind) && !is_followed(tally, step.tid))
			step.tid = -MAX(step.tid, 0);
		*VECTOR_PUSH(&stepper->steps) = step;
	} else if (!is_sample) {
		loss_notes_read(&stepper->notes, &tally->plan->recording->events, item);
	}
}

// Takes all steps and notes, which are those of the record at that position.
static void keep_loose(struct stepper *stepper, uint64_t position)
{
	for (size_t i = 0; i < stepper->steps.count; i++)
		*VECTOR_PUSH(&stepper->loose) =
			(struct loose_step){ stepper->steps.items[i].time, position,
					     .step = stepper->steps.items[i] };
	for (size_t i = 0; i < stepper->notes.count; i++)
		*VECTOR_PUSH(&stepper->loose) =
			(struct loose_step){ stepper->notes.items[i].time, position, true,
					     .note = stepper->notes.items[i] };
	stepper->steps.count = stepper->notes.count = 0;
}

static void add_steps(struct tally *tally, const struct chunk *chunk)
{
	struct stepper *stepper = tally->state;
	stepper->head.is_damaged = chunk_is_damaged(chunk);
	stepper->steps.count = stepper->notes.count = 0;
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		read_item(tally, &item);
		if (!tally->summary)
			keep_loose(stepper, item.position);
	}
	if (!tally->summary)
		return;
	struct steps_head *head = &stepper->head;
	head->step_count = stepper->steps.count;
	head->note_count = stepper->notes.count;
	buffer_append(tally->summary, head, sizeof(*head));
	buffer_append(tally->summary, stepper->steps.items, head->step_count * sizeof(struct step));
	buffer_append(tally->summary, stepper->notes.items,
		      head->note_count * sizeof(struct loss_note));
}

static void join_steps(const struct tally_plan *plan, const struct buffer *summary)
{
	step_log_join(plan->options->step_log, summary);
}

static void copy_stepper(void *to, const void *from)
{
	struct stepper *copy = to;
	const struct stepper *stepper = from;
	for (size_t i = 0; i < stepper->place_of_item.count; i++)
		*VECTOR_PUSH(&copy->place_of_item) = stepper->place_of_item.items[i];
}

static void stepper_deinit(void *state)
{
	struct stepper *stepper = state;
	g_free(stepper->place_of_item.items);
	g_free(stepper->draft.items);
	g_free(stepper->steps.items);
	g_free(stepper->notes.items);
	g_free(stepper->loose.items);
}

// NULL if no tally has loose steps.
static struct step_log *continue_for_peek(const struct tally_plan *plan,
					  struct tally *const *tallies, size_t count)
{
	VECTOR(struct loose_step) all = { 0 };
	bool is_cpu_wide = false;
	for (size_t i = 0; i < count; i++) {
		const struct stepper *stepper = tallies[i]->state;
		is_cpu_wide |= stepper->head.is_cpu_wide;
		for (size_t at = 0; at < stepper->loose.count; at++)
			*VECTOR_PUSH(&all) = stepper->loose.items[at];
	}
	if (!all.count)
		return NULL;
	struct step_log *log = step_log_continue(plan->options->step_log, all.items, all.count);
	log->is_cpu_wide |= is_cpu_wide;
	g_free(all.items);
	return log;
}

// The merge has left each item pointing at the one entry that stands for all its equals.
static void make_entries(const struct tally_plan *plan, uint64_t last_time,
			 struct tally *const *tallies, size_t count, struct profile *profile)
{
	g_autofree const struct profile_entry **places =
		g_new(const struct profile_entry *, plan->options->step_log->place_count);
	for (size_t i = 0; i < count; i++) {
		const struct stepper *stepper = tallies[i]->state;
		for (size_t item = 0; item < stepper->place_of_item.count; item++)
			places[stepper->place_of_item.items[item]] =
				tallies[i]->histogram.entries.items.items[item].entry;
	}
	step_log_flush(plan->options->step_log);
	SCOPED(step_log_destroy) struct step_log *peeked = continue_for_peek(plan, tallies, count);
	wall_entries_make(plan, peeked ?: plan->options->step_log, places, last_time, profile);
}

const struct observation_kind observed_wall_time = {
	.add_chunk = add_steps,
	.join = join_steps,
	.state_size = sizeof(struct stepper),
	.state_copy = copy_stepper,
	.state_deinit = stepper_deinit,
	.make_entries = make_entries,
};
