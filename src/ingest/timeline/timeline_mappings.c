// Lays mappings over the address spaces of processes, guests and the kernel.
#include "ingest/timeline/data_mappings.h"
#include "ingest/timeline/timeline_state.h"

static void lay_over(struct timeline *timeline, struct history *history, bool in_kernel,
		     struct mapping mapping, uint64_t time)
{
	struct task_view version = history_newest(history);
	struct address_space **space = in_kernel ? &version.kernel : &version.user;
	// Most mappings are data, which matters only where it replaces code.
	if (!mapping.module && !address_space_touches(*space, mapping.start, mapping.end))
		return;
	*space = address_space_with(*space, mapping);
	version.since = time;
	history_add(history, version, timeline->needed_since);
	address_space_unref(*space);
}

// For what no record says as such.
static void lay_over_for_compiler(struct timeline *timeline, struct process *process,
				  struct mapping mapping, uint64_t time)
{
	struct task_view old = history_newest(&process->mappings);
	if (timeline->log && (mapping.module || address_space_find(old.user, mapping.start).module))
		mapping_log_add(timeline->log,
				(struct logged_mapping){ NULL, process->pid, MAX(time, old.since),
							 mapping, false });
	lay_over(timeline, &process->mappings, false, mapping, time);
}

struct history *timeline_mappings_until(struct timeline *timeline, struct process *process,
					uint64_t time)
{
	for (uint64_t next;
	     process->jit_code && (next = jit_code_next_time(process->jit_code)) <= time;)
		lay_over_for_compiler(timeline, process, jit_code_take_next(process->jit_code),
				      next);
	return &process->mappings;
}

void timeline_add_guest_modules(struct timeline *timeline, int32_t pid, uint64_t time)
{
	struct history *mappings = &process_table_get(timeline->guests, pid)->mappings;
	for (size_t i = 0; i < timeline->recording->guest_modules.count; i++) {
		const struct guest_module *module = &timeline->recording->guest_modules.items[i];
		struct mmap_record mmap = { .pid = pid,
					    .start = module->start,
					    .size = module->size,
					    .path = module->name,
					    .cpumode = PERF_RECORD_MISC_GUEST_KERNEL };
		lay_over(timeline, mappings, true, module_namer_mmap(timeline->namer, &mmap), time);
	}
}

void timeline_supply_kernel(struct timeline *timeline, const struct change *changes, size_t count)
{
	struct mmap_record mmap;
	for (size_t i = 0; i < count; i++) {
		const struct record *record = changes[i].record;
		if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
		    mmap_record_decode(record, &mmap) && mmap.cpumode == PERF_RECORD_MISC_KERNEL)
			return;
	}
	mmap = (struct mmap_record){ .path = "[kernel.kallsyms]_text",
				     .cpumode = PERF_RECORD_MISC_KERNEL };
	lay_over(timeline, &timeline->kernel, true, module_namer_mmap(timeline->namer, &mmap), 0);
}

static void map_in_guest(struct timeline *timeline, const struct mmap_record *mmap,
			 struct mapping mapping, uint64_t time)
{
	int32_t pid = MAX(mmap->pid, 0);
	lay_over(timeline, &process_table_get(timeline->guests, pid)->mappings,
		 cpumode_is_kernel(mmap->cpumode), mapping, time);
	// The kernel's range may take in those of its modules.
	if (mapping.module && mapping.module->kind == MODULE_KERNEL)
		timeline_add_guest_modules(timeline, pid, time);
}

// A compiler that changes the protection of its memory maps it again, with the functions still in.
static void map_around_functions(struct timeline *timeline, struct process *process,
				 struct mapping mapping, uint64_t time)
{
	for (uint64_t end = mapping.end; mapping.start < end; mapping.start = mapping.end) {
		struct mapping old =
			address_space_find(history_newest(&process->mappings).user, mapping.start);
		mapping.end = MIN(old.end, end);
		if (!old.module || old.module->kind == MODULE_FILE ||
		    old.module->kind == MODULE_VDSO)
			lay_over_for_compiler(timeline, process, mapping, time);
	}
}

static void mark_code_memory(struct process *process, struct mapping range, bool is_for_code)
{
	struct address_space *old = process->code_memory;
	if (!is_for_code && !address_space_touches(old, range.start, range.end))
		return;
	range.module = is_for_code ? module_gap() : NULL;
	process->code_memory = address_space_with(old, range);
	address_space_unref(old);
}

// The kernel reports all of a region each time that it grows, so only the new parts are visited.
static void map_for_compiler(struct timeline *timeline, struct process *process,
			     struct mapping mapping, uint64_t time)
{
	for (struct mapping part = mapping; part.start < mapping.end; part.start = part.end) {
		struct mapping known = address_space_find(process->code_memory, part.start);
		part.end = MIN(known.end, mapping.end);
		if (!known.module)
			map_around_functions(timeline, process, part, time);
	}
	if (mapping.module)
		mark_code_memory(process, mapping, true);
}

static void map_data(struct timeline *timeline, struct process *process,
		     const struct mmap_record *mmap)
{
	process->last_data_mapping = data_mapping_of(timeline->recording->run->modules, mmap,
						     process->last_data_mapping);
	struct task_view version = history_newest(&process->mappings);
	version.data = address_space_with(version.data, process->last_data_mapping);
	version.since = mmap->time;
	history_add(&process->mappings, version, timeline->needed_since);
	address_space_unref(version.data);
}

static struct jit_code *jit_code_of(struct timeline *timeline, struct process *process,
				    const struct mmap_record *mmap)
{
	if (!process->jit_code)
		process->jit_code =
			jit_code_create(timeline->recording, timeline->namer, mmap_process(mmap));
	return process->jit_code;
}

static void meet_jvm(struct timeline *timeline, struct process *process,
		     const struct mmap_record *mmap)
{
	const GArray *doubts = module_namer_doubts(timeline->namer, mmap_process(mmap));
	if (doubts && doubts->len)
		jit_code_add_doubts(jit_code_of(timeline, process, mmap), doubts);
}

// Returns whether the process's generated functions stand in for the record.
static bool map_in_process(struct timeline *timeline, const struct mmap_record *mmap,
			   struct mapping mapping, uint64_t time)
{
	struct process *process = process_table_get(timeline->processes, mmap->pid);
	struct history *mappings = timeline_mappings_until(timeline, process, time);
	if (timeline->keeps_data_mappings)
		map_data(timeline, process, mmap);
	if (process->jit_code && mmap_has_no_file(mmap)) {
		bool meets_code = address_space_touches(history_newest(mappings).user,
							mapping.start, mapping.end);
		map_for_compiler(timeline, process, mapping, time);
		return mapping.module || meets_code;
	}
	lay_over(timeline, mappings, false, mapping, time);
	mark_code_memory(process, mapping, false);
	if (mapping.module)
		process_lives_note_mmap(module_namer_lives(timeline->namer), mmap);
	if (mapping.module && path_is_jvm(mmap->path))
		meet_jvm(timeline, process, mmap);
	return path_is_jitdump(mmap->path) &&
	       jit_code_add_file(jit_code_of(timeline, process, mmap), mmap);
}

bool timeline_can_skip(struct timeline *timeline, const struct change *change)
{
	if (!change->maps_data || timeline->keeps_data_mappings || timeline->log)
		return false;
	if (!timeline->last_asked || timeline->last_asked->pid != change->pid)
		timeline->last_asked = g_hash_table_lookup(timeline->processes, &change->pid);
	const struct process *process = timeline->last_asked;
	return process && !process->jit_code && !process->code_memory &&
	       !address_space_touches(history_newest(&process->mappings).user, change->start,
				      change->end);
}

bool timeline_apply_mmap(struct timeline *timeline, const struct record *record, uint64_t time)
{
	struct mmap_record mmap;
	if (!mmap_record_decode(record, &mmap))
		return false;
	mmap.time = time;
	const struct process *process = g_hash_table_lookup(timeline->processes, &mmap.pid);
	mmap.process_started_at = process ? process->started_at : 0;
	mmap.process_was_forked = process && process->was_forked;
	struct mapping mapping = module_namer_mmap(timeline->namer, &mmap);
	bool yields = false;
	if (cpumode_is_guest(mmap.cpumode))
		map_in_guest(timeline, &mmap, mapping, time);
	else if (!cpumode_is_kernel(mmap.cpumode))
		yields = map_in_process(timeline, &mmap, mapping, time);
	else if (mapping.module)
		lay_over(timeline, &timeline->kernel, true, mapping, time);
	if (timeline->log)
		mapping_log_add(timeline->log,
				(struct logged_mapping){ record, mmap.pid, time, mapping, yields });
	return true;
}

bool timeline_apply_ksymbol(struct timeline *timeline, const struct record *record, uint64_t time)
{
	struct ksymbol_record symbol;
	if (!ksymbol_record_decode(record, &symbol))
		return false;
	lay_over(timeline, &timeline->kernel, true, module_namer_ksymbol(timeline->namer, &symbol),
		 time);
	return true;
}
