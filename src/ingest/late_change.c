#include "ingest/late_change.h"

#include "ingest/format/side_band.h"

static struct task_view view_of(struct timeline *timeline, struct task_id task, uint64_t time)
{
	uint64_t next_change;
	return timeline_view(timeline, task, time, &next_change);
}

// The kernel reports all of an anonymous region each time that it grows, which changes no name.
static bool has_same_names(const struct mapping *old, const struct mmap_record *mmap)
{
	if (mmap_has_no_file(mmap))
		return old->module->kind != MODULE_FILE;
	return g_str_has_prefix(mmap->path, old->module->path) &&
	       (old->module->kind != MODULE_FILE || (strcmp(mmap->path, old->module->path) == 0 &&
						     old->bias == mmap->start - mmap->file_offset));
}

static enum change_effect effect_on_space(const struct address_space *space,
					  const struct mmap_record *mmap)
{
	enum change_effect effect = CHANGE_RESTATES;
	for (struct mapping rest = mapping_of_range(mmap->start, mmap->size);
	     rest.start < rest.end;) {
		struct mapping old = address_space_find(space, rest.start);
		if (!old.module)
			effect = CHANGE_ADDS;
		else if (!has_same_names(&old, mmap))
			return CHANGE_REPLACES;
		rest.start = old.end;
	}
	return effect;
}

static enum change_effect effect_of_mmap(struct timeline *timeline, const struct mmap_record *mmap,
					 uint64_t time)
{
	struct task_id task = { mmap->pid, mmap->tid, cpumode_is_guest(mmap->cpumode) };
	struct task_view view = view_of(timeline, task, time);
	return effect_on_space(cpumode_is_kernel(mmap->cpumode) ? view.kernel : view.user, mmap);
}

static enum change_effect effect_of_ksymbol(struct timeline *timeline,
					    const struct ksymbol_record *symbol, uint64_t time)
{
	bool is_gone = symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	return effect_on_space(view_of(timeline, (struct task_id){ 0 }, time).kernel,
			       &(struct mmap_record){ .start = symbol->start,
						      .size = symbol->size,
						      .path = is_gone ? "[gone]" : symbol->name });
}

static const struct thread_name *name_of(struct timeline *timeline, int32_t pid, int32_t tid,
					 uint64_t time)
{
	const struct thread_name *name =
		view_of(timeline, (struct task_id){ pid, tid, false }, time).name;
	return name->is_placeholder ? NULL : name;
}

static enum change_effect effect_of_comm(struct timeline *timeline, const struct comm_record *comm,
					 uint64_t time)
{
	const struct thread_name *old = name_of(timeline, comm->pid, comm->tid, time);
	return !old			       ? CHANGE_ADDS
	       : strcmp(old->text, comm->name) ? CHANGE_REPLACES
					       : CHANGE_RESTATES;
}

// A child gets what its parent has now, and loses what it has got itself since.
static enum change_effect effect_of_fork(struct timeline *timeline, const struct task_record *fork,
					 uint64_t time, uint64_t now)
{
	if (name_of(timeline, fork->pid, fork->tid, time))
		return name_of(timeline, fork->pid, fork->tid, time - 1) ? CHANGE_REPLACES
									 : CHANGE_RESTATES;
	struct task_id parent = { fork->parent_pid, fork->parent_tid, false };
	struct task_view then = view_of(timeline, parent, time),
			 later = view_of(timeline, parent, now);
	bool inherits_other = then.name != later.name ||
			      (fork->pid != fork->parent_pid && then.user != later.user);
	return inherits_other || name_of(timeline, fork->pid, fork->tid, now) ? CHANGE_REPLACES
									      : CHANGE_ADDS;
}

static enum change_effect effect_at(struct timeline *timeline, const struct record *record,
				    uint64_t time)
{
	struct mmap_record mmap;
	struct comm_record comm;
	struct ksymbol_record symbol;
	if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm))
		return effect_of_comm(timeline, &comm, time);
	if (record->type == PERF_RECORD_KSYMBOL && ksymbol_record_decode(record, &symbol))
		return effect_of_ksymbol(timeline, &symbol, time);
	bool is_mmap = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	return is_mmap && mmap_record_decode(record, &mmap) ? effect_of_mmap(timeline, &mmap, time)
							    : CHANGE_RESTATES;
}

enum change_effect late_change_effect(struct timeline *timeline, struct change change, uint64_t now)
{
	struct task_record fork;
	if (change.record->type == PERF_RECORD_FORK && task_record_decode(change.record, &fork))
		return effect_of_fork(timeline, &fork, change.time, now);
	// It is laid over the newest version, so it may also undo a later change.
	enum change_effect then = effect_at(timeline, change.record, change.time);
	enum change_effect later = effect_at(timeline, change.record, now);
	return MAX(then, later);
}
