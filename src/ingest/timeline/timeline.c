#include "ingest/timeline/timeline.h"

#include "ingest/timeline/timeline_state.h"

// A task still runs for a moment after its EXIT record, and is sampled.
#define EXIT_GRACE_NS (UINT64_C(10) * 1000 * 1000 * 1000)

struct thread {
	int32_t tid;
	struct process *process;
	struct history names;
	uint64_t named_at; // By its last FORK or COMM.
	// For the times at which `names` has none. That is only in the first life of the tid.
	const struct thread_name *placeholder, *first_name;
};

struct exit {
	int32_t tid;
	uint64_t time;
};

static void process_destroy(void *data)
{
	struct process *process = data;
	history_deinit(&process->mappings);
	g_clear_pointer(&process->jit_code, jit_code_destroy);
	address_space_unref(process->code_memory);
	g_free(process);
}

static void thread_destroy(void *data)
{
	struct thread *thread = data;
	history_deinit(&thread->names);
	g_free(thread);
}

static void leave_process(struct timeline *timeline, struct thread *thread)
{
	timeline->last_asked = NULL;
	if (thread->process && !--thread->process->thread_count)
		g_hash_table_remove(timeline->processes, &thread->process->pid);
	thread->process = NULL;
}

struct process *process_table_get(GHashTable *processes, int32_t pid)
{
	struct process *process = g_hash_table_lookup(processes, &pid);
	if (!process) {
		process = g_new0(struct process, 1);
		process->pid = pid;
		g_hash_table_insert(processes, &process->pid, process);
	}
	return process;
}

static void join_process(struct timeline *timeline, struct thread *thread, int32_t pid)
{
	// Earlier samples may still need the process that a reused tid leaves, so it stays.
	thread->process = process_table_get(timeline->processes, pid);
	thread->process->thread_count++;
}

static struct thread *thread_with(struct timeline *timeline, int32_t pid, int32_t tid)
{
	struct thread *thread = g_hash_table_lookup(timeline->threads, &tid);
	if (!thread) {
		thread = g_new0(struct thread, 1);
		thread->tid = tid;
		g_hash_table_insert(timeline->threads, &thread->tid, thread);
		join_process(timeline, thread, pid);
	}
	return thread;
}

static void rename_thread(struct timeline *timeline, struct thread *thread,
			  const struct thread_name *name, uint64_t time)
{
	thread->named_at = time;
	history_add(&thread->names, (struct task_view){ .since = time, .name = name },
		    timeline->needed_since);
}

// With an exec, or a reused pid.
static void start_anew(struct timeline *timeline, struct process *process, struct task_view version)
{
	history_add(timeline_mappings_until(timeline, process, version.since), version,
		    timeline->needed_since);
	g_clear_pointer(&process->jit_code, jit_code_destroy);
	g_clear_pointer(&process->code_memory, address_space_unref);
}

static struct timeline *create_empty(const struct recording *recording, struct module_namer *namer,
				     struct thread_names *names)
{
	struct timeline *timeline = g_new(struct timeline, 1);
	*timeline = (struct timeline){
		.recording = recording,
		.namer = namer,
		.names = names,
		.threads = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, thread_destroy),
		.processes = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, process_destroy),
		.guests = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, process_destroy),
	};
	return timeline;
}

struct timeline *timeline_create(const struct recording *recording, struct module_namer *namer,
				 struct thread_names *names)
{
	struct timeline *timeline = create_empty(recording, namer, names);
	rename_thread(timeline, thread_with(timeline, 0, 0), thread_names_intern(names, "swapper"),
		      0);
	timeline_add_guest_modules(timeline, 0, 0);
	return timeline;
}

static void copy_process(void *pid G_GNUC_UNUSED, void *original, void *processes)
{
	struct process *process = g_memdup2(original, sizeof(*process));
	process->mappings = history_copy(&process->mappings);
	process->jit_code = process->jit_code ? jit_code_copy(process->jit_code) : NULL;
	address_space_ref(process->code_memory);
	g_hash_table_insert(processes, &process->pid, process);
}

static void copy_thread(void *tid G_GNUC_UNUSED, void *original, void *context)
{
	struct timeline *copy = context;
	struct thread *thread = g_memdup2(original, sizeof(*thread));
	thread->names = history_copy(&thread->names);
	thread->process = process_table_get(copy->processes, thread->process->pid);
	g_hash_table_insert(copy->threads, &thread->tid, thread);
}

struct timeline *timeline_copy(const struct timeline *timeline)
{
	struct timeline *copy = create_empty(timeline->recording, timeline->namer, timeline->names);
	g_hash_table_foreach(timeline->processes, copy_process, copy->processes);
	g_hash_table_foreach(timeline->guests, copy_process, copy->guests);
	g_hash_table_foreach(timeline->threads, copy_thread, copy);
	copy->kernel = history_copy(&timeline->kernel);
	copy->command = timeline->command;
	copy->needed_since = timeline->needed_since;
	copy->keeps_data_mappings = timeline->keeps_data_mappings;
	return copy;
}

void timeline_destroy(struct timeline *timeline)
{
	g_hash_table_unref(timeline->threads);
	g_hash_table_unref(timeline->processes);
	g_hash_table_unref(timeline->guests);
	history_deinit(&timeline->kernel);
	g_queue_clear_full(&timeline->exits, g_free);
	g_free(timeline);
}

void timeline_keep_data_mappings(struct timeline *timeline)
{
	timeline->keeps_data_mappings = true;
}

void timeline_log_mappings(struct timeline *timeline, struct mapping_log *log)
{
	timeline->log = log;
}

static bool apply_comm(struct timeline *timeline, const struct record *record, uint64_t time)
{
	struct comm_record comm;
	if (!comm_record_decode(record, &comm))
		return false;
	if (!time && strcmp(comm.name, NAME_OF_UNSTARTED_COMMAND) == 0) {
		timeline->command.pid = comm.pid;
		timeline->command.living_threads = 1;
	}
	struct thread *thread = thread_with(timeline, comm.pid, comm.tid);
	const struct thread_name *name = thread_names_intern(timeline->names, comm.name);
	const struct thread_name *old_name = history_newest(&thread->names).name;
	if (old_name && old_name->is_placeholder)
		thread_names_resolve(timeline->names, old_name, name);
	if (!thread->first_name && !old_name) {
		thread->first_name = name;
		if (thread->placeholder)
			thread_names_resolve(timeline->names, thread->placeholder, name);
	}
	rename_thread(timeline, thread, name, time);
	// An exec without a time cannot be placed among the mappings.
	if (comm.is_exec && time) {
		struct process *process = process_table_get(timeline->processes, comm.pid);
		struct address_space *old =
			history_newest(timeline_mappings_until(timeline, process, time)).user;
		start_anew(timeline, process,
			   (struct task_view){ .since = time, .before_exec = old });
		process->started_at = process->started_at ?: time;
	}
	return true;
}

static bool apply_fork(struct timeline *timeline, const struct record *record, uint64_t time)
{
	struct task_record fork;
	if (!task_record_decode(record, &fork))
		return false;
	timeline->command.living_threads += fork.pid == timeline->command.pid && !fork.is_made_up;
	// A parent tid that belongs to another process is an earlier thread, whose EXIT was lost.
	const struct thread *parent = g_hash_table_lookup(timeline->threads, &fork.parent_tid);
	bool has_parent = parent && parent->process->pid == fork.parent_pid;
	const struct thread_name *name = has_parent ? history_newest(&parent->names).name : NULL;

	struct thread *child = thread_with(timeline, fork.pid, fork.tid);
	if (child->process->pid != fork.pid)
		join_process(timeline, child, fork.pid);
	if (name && name->is_placeholder)
		name = NULL;
	if (!name && child->names.versions.count)
		name = thread_names_add_placeholder(timeline->names, fork.tid);
	rename_thread(timeline, child, name, time);

	if (fork.pid == fork.tid && fork.pid != fork.parent_pid) {
		struct process *from = g_hash_table_lookup(timeline->processes, &fork.parent_pid);
		struct task_view inherited = { .since = time };
		if (from && !fork.is_made_up) {
			struct task_view old =
				history_newest(timeline_mappings_until(timeline, from, time));
			inherited.user = old.user;
			inherited.data = old.data;
		}
		start_anew(timeline, child->process, inherited);
		child->process->started_at = fork.is_made_up ? 0 : time;
		child->process->was_forked = !fork.is_made_up;
		if (from && from->jit_code && !fork.is_made_up)
			child->process->jit_code = jit_code_fork(
				from->jit_code, (struct recorded_process){ fork.pid, time, true });
	}
	return true;
}

static bool apply_exit(struct timeline *timeline, const struct record *record, uint64_t time)
{
	struct task_record task;
	if (!task_record_decode(record, &task))
		return false;
	timeline->command.living_threads -= task.pid == timeline->command.pid;
	struct exit exit = { .tid = task.tid, .time = time };
	g_queue_push_tail(&timeline->exits, g_memdup2(&exit, sizeof(exit)));
	return true;
}

static bool (*const appliers[])(struct timeline *, const struct record *, uint64_t) = {
	[PERF_RECORD_MMAP] = timeline_apply_mmap, [PERF_RECORD_MMAP2] = timeline_apply_mmap,
	[PERF_RECORD_COMM] = apply_comm,	  [PERF_RECORD_FORK] = apply_fork,
	[PERF_RECORD_EXIT] = apply_exit,	  [PERF_RECORD_KSYMBOL] = timeline_apply_ksymbol,
};

bool timeline_cares_for(uint32_t record_type)
{
	return record_type < G_N_ELEMENTS(appliers) && appliers[record_type];
}

bool timeline_apply(struct timeline *timeline, const struct change *change)
{
	return timeline_can_skip(timeline, change) ||
	       appliers[change->record->type](timeline, change->record, change->time);
}

bool timeline_command_has_exited(const struct timeline *timeline)
{
	return timeline->command.pid && !timeline->command.living_threads;
}

void timeline_forget_before(struct timeline *timeline, uint64_t time)
{
	timeline->needed_since = time;
	for (const struct exit *exit; (exit = g_queue_peek_head(&timeline->exits));) {
		if (time < EXIT_GRACE_NS || exit->time >= time - EXIT_GRACE_NS)
			return;
		struct thread *thread = g_hash_table_lookup(timeline->threads, &exit->tid);
		bool is_reused = thread && thread->named_at > exit->time;
		if (thread && thread->tid && !is_reused) {
			leave_process(timeline, thread);
			g_hash_table_remove(timeline->threads, &exit->tid);
		}
		g_free(g_queue_pop_head(&timeline->exits));
	}
}

static void move_modules(struct history *mappings, struct module_table *table)
{
	for (size_t i = mappings->oldest; i < mappings->versions.count; i++) {
		const struct task_view *version = &mappings->versions.items[i];
		address_space_move_modules(version->user, table);
		address_space_move_modules(version->kernel, table);
		address_space_move_modules(version->before_exec, table);
		address_space_move_modules(version->data, table);
	}
}

static void move_process(void *pid G_GNUC_UNUSED, void *value, void *table)
{
	struct process *process = value;
	move_modules(&process->mappings, table);
	struct mapping *last = &process->last_data_mapping;
	last->module = last->module ? module_table_intern(table, last->module) : NULL;
	if (process->jit_code)
		jit_code_move_modules(process->jit_code, table);
}

void timeline_move(struct timeline *timeline, struct thread_names *names)
{
	struct module_table *table = timeline->recording->run->modules;
	g_hash_table_foreach(timeline->processes, move_process, table);
	g_hash_table_foreach(timeline->guests, move_process, table);
	move_modules(&timeline->kernel, table);
	module_namer_forget(timeline->namer, timeline->processes);

	const struct thread_names *old = timeline->names;
	GHashTableIter threads;
	g_hash_table_iter_init(&threads, timeline->threads);
	for (void *value; g_hash_table_iter_next(&threads, NULL, &value);) {
		struct thread *thread = value;
		struct task_view *versions = thread->names.versions.items;
		for (size_t i = thread->names.oldest; i < thread->names.versions.count; i++)
			versions[i].name = thread_names_adopt(names, old, versions[i].name);
		thread->placeholder = thread_names_adopt(names, old, thread->placeholder);
		thread->first_name = thread_names_adopt(names, old, thread->first_name);
	}
	timeline->names = names;
}

static struct task_view view_mappings(struct timeline *timeline, struct task_id task, uint64_t time,
				      uint64_t *next_change)
{
	if (task.in_guest) {
		const struct process *guest = g_hash_table_lookup(timeline->guests, &task.pid)
						      ?: process_table_get(timeline->guests, 0);
		return history_at(&guest->mappings, time, next_change);
	}
	struct task_view view = { 0 };
	struct process *process = g_hash_table_lookup(timeline->processes, &task.pid);
	if (process)
		view = history_at(timeline_mappings_until(timeline, process, time), time,
				  next_change);
	if (process && process->jit_code)
		*next_change =
			MIN(*next_change, MAX(jit_code_next_time(process->jit_code), time + 1));
	view.kernel = history_at(&timeline->kernel, time, next_change).kernel;
	return view;
}

struct task_view timeline_view(struct timeline *timeline, struct task_id task, uint64_t time,
			       uint64_t *next_change)
{
	*next_change = UINT64_MAX;
	struct task_view view = view_mappings(timeline, task, time, next_change);
	view.since = time;

	struct thread *thread = thread_with(timeline, task.pid, task.tid);
	view.name = history_at(&thread->names, time, next_change).name;
	// Its first name need not be the one that it had then.
	if (!view.name && thread->names.has_forgotten)
		view.name = thread_names_add_placeholder(timeline->names, task.tid);
	if (view.name)
		return view;
	if (!thread->placeholder) {
		thread->placeholder = thread_names_add_placeholder(timeline->names, task.tid);
		if (thread->first_name)
			thread_names_resolve(timeline->names, thread->placeholder,
					     thread->first_name);
	}
	view.name = thread->placeholder;
	return view;
}
