#include "output/inspect/task_list.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/text.h"
#include "ingest/header/features.h"

#define NO_PARENT (-1)
#define DEEPEST_INDENT 256 // Or a long line of descent would make text that grows by its square.
#define MAPPINGS_INDENT 32
#define WRITTEN_AT_ONCE (1 << 20)

// One life of a thread id.
struct task {
	int32_t pid, tid;
	const char *name;
	struct task *process;		// Its main thread, or itself.
	struct address_space *mappings; // Of a main thread. A bias is an index into `mmaps`.
	struct task *parent;
	bool has_exited;
	// These are set in the end.
	uint32_t depth;
	GPtrArray *children; // NULL if it has none.
};

struct listed_mmap {
	struct mmap_record record;
	bool has_inode; // If perhaps 0.
};

struct task_list {
	struct sink sink;
	bool with_mappings;
	GPtrArray *tasks;   // All, by birth.
	GHashTable *living; // By tid, the latest.
	struct task root;   // The parent of those that have no other.
	VECTOR(struct listed_mmap) mmaps;
	GHashTable *listed_ids; // From a path to its struct build_id in the header.
	struct arena arena;
};

static void task_destroy(void *data)
{
	struct task *task = data;
	address_space_unref(task->mappings);
	g_clear_pointer(&task->children, g_ptr_array_unref);
	g_free(task);
}

static struct task *task_with(struct task_list *list, int32_t pid, int32_t tid);

static struct task *add_task(struct task_list *list, int32_t pid, int32_t tid)
{
	struct task *task = g_new(struct task, 1);
	*task = (struct task){ .pid = pid, .tid = tid, .process = task };
	g_ptr_array_add(list->tasks, task);
	g_hash_table_replace(list->living, &task->tid, task);
	if (pid != tid)
		task->process = task_with(list, pid, pid);
	return task;
}

static struct task *task_with(struct task_list *list, int32_t pid, int32_t tid)
{
	struct task *task = g_hash_table_lookup(list->living, &tid);
	return task && task->pid == pid ? task : add_task(list, pid, tid);
}

// False as well if the line of descent is too long to tell.
static bool is_no_ancestor(const struct task *task, const struct task *of)
{
	for (int depth = 0; of && of != task && depth < DEEPEST_INDENT; depth++)
		of = of->parent;
	return !of;
}

// perf makes up forks for what was already running, in the order of the ids. So a task may be known
// before its fork, and may have two.
static void apply_fork(struct task_list *list, const struct task_record *fork)
{
	struct task *parent = task_with(list, fork->parent_pid, fork->parent_tid);
	struct task *child = g_hash_table_lookup(list->living, &fork->tid);
	if (!child || child->has_exited || child->pid != fork->pid ||
	    !is_no_ancestor(child, parent))
		child = add_task(list, fork->pid, fork->tid);
	child->parent = parent;
	child->name = parent->name;
	if (child->process != child)
		return;
	struct address_space *old = child->mappings;
	child->mappings = fork->is_made_up ? NULL : address_space_ref(parent->process->mappings);
	address_space_unref(old);
}

static void apply_exit(struct task_list *list, const struct task_record *exit)
{
	struct task *task = g_hash_table_lookup(list->living, &exit->tid);
	if (task)
		task->has_exited = true;
}

static void apply_comm(struct task_list *list, const struct comm_record *comm)
{
	struct task *task = task_with(list, comm->pid, comm->tid);
	task->name = arena_strdup(&list->arena, comm->name);
	if (comm->is_exec)
		g_clear_pointer(&task->process->mappings, address_space_unref);
}

static void apply_mmap(struct task_list *list, const struct record *record, struct mmap_record mmap)
{
	if (mmap.cpumode != PERF_RECORD_MISC_USER)
		return;
	struct task *process = task_with(list, mmap.pid, mmap.tid)->process;
	if (!list->with_mappings)
		return;
	struct mapping mapping = mapping_of_range(mmap.start, mmap.size);
	mapping.bias = list->mmaps.count;
	mapping.module = module_unknown(false, false); // Any will do, to tell it from a gap.
	mmap.path = arena_strdup(&list->arena, mmap.path);
	if (record->type == PERF_RECORD_MMAP && mmap.is_executable)
		mmap.protection = PROT_EXEC;
	bool is_vdso = strcmp(mmap.path, "[vdso]") == 0;
	if (is_vdso) // Old kernels give its address.
		mmap.file_offset = 0;
	const struct build_id *listed = g_hash_table_lookup(list->listed_ids, mmap.path);
	if (listed && !mmap.build_id.size && !mmap.inode)
		mmap.build_id = *listed;
	*VECTOR_PUSH(&list->mmaps) = (struct listed_mmap){
		mmap, record->type == PERF_RECORD_MMAP2 && !mmap.build_id.size && !is_vdso &&
			      !(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
	};
	struct address_space *old = process->mappings;
	process->mappings = address_space_with(old, mapping);
	address_space_unref(old);
}

static bool is_mmap(const struct record *record)
{
	return record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
}

static void pick_records(struct sink *sink G_GNUC_UNUSED, unsigned worker G_GNUC_UNUSED,
			 const struct chunk *chunk, struct buffer *out)
{
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);)
		if (is_mmap(item.record) || item.record->type == PERF_RECORD_COMM ||
		    item.record->type == PERF_RECORD_FORK || item.record->type == PERF_RECORD_EXIT)
			buffer_append(out, item.record, item.record->size);
}

static struct error *apply_records(struct sink *sink, const struct buffer *picked)
{
	struct task_list *list = CONTAINER_OF(sink, struct task_list, sink);
	struct bytes rest = { picked->data, picked->size };
	for (const struct record *record; (record = record_take(&rest, false));) {
		struct task_record task;
		struct comm_record comm;
		struct mmap_record mmap;
		if (record->type == PERF_RECORD_FORK && task_record_decode(record, &task))
			apply_fork(list, &task);
		else if (record->type == PERF_RECORD_EXIT && task_record_decode(record, &task))
			apply_exit(list, &task);
		else if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm))
			apply_comm(list, &comm);
		else if (is_mmap(record) && mmap_record_decode(record, &mmap))
			apply_mmap(list, record, mmap);
	}
	return NULL;
}

static void append_mapping(struct buffer *out, int indent, const struct listed_mmap *listed,
			   struct mapping part)
{
	const struct mmap_record *mmap = &listed->record;
	char id[BUILD_ID_TEXT_SIZE];
	buffer_printf(out, "%*s%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " ", indent, "",
		      part.start, part.end, mmap->protection & PROT_READ ? 'r' : '-',
		      mmap->protection & PROT_WRITE ? 'w' : '-',
		      mmap->protection & PROT_EXEC ? 'x' : '-',
		      mmap->flags & MAP_SHARED ? 's' : 'p',
		      mmap->file_offset + (part.start - mmap->start));
	if (listed->has_inode)
		buffer_printf(out, "%" PRIu64 " ", mmap->inode);
	else
		buffer_printf(out, "%s ", build_id_format(&mmap->build_id, id));
	text_append_printable(out, mmap->path);
	buffer_append_string(out, "\n");
}

// From `start` to where another mapping begins. A space may hold that in several pieces.
static struct mapping part_at(const struct address_space *space, uint64_t start)
{
	struct mapping part = address_space_find(space, start);
	part.start = start;
	while (part.module && part.end < UINT64_MAX) {
		struct mapping next = address_space_find(space, part.end);
		if (!next.module || next.bias != part.bias)
			break;
		part.end = next.end;
	}
	return part;
}

static void append_task(struct buffer *out, const struct task_list *list, const struct task *task)
{
	int indent = (int)MIN(task->depth, DEEPEST_INDENT);
	buffer_printf(out, "  %8d %8d %8d |%*s", task->pid, task->tid,
		      task->parent ? task->parent->tid : NO_PARENT, indent, "");
	if (task->name)
		text_append_printable(out, task->name);
	else
		buffer_printf(out, ":%d", task->tid);
	buffer_append_string(out, "\n");
	for (struct mapping part = { 0 }; part.end < UINT64_MAX;) {
		part = part_at(task->process->mappings, part.end);
		if (part.module)
			append_mapping(out, MAPPINGS_INDENT + indent, &list->mmaps.items[part.bias],
				       part);
	}
}

static int compare_tids(const void *a, const void *b)
{
	return COMPARE((*(struct task *const *)a)->tid, (*(struct task *const *)b)->tid);
}

// The last goes in first, so that they are taken out by rising tid.
static void push_children(GPtrArray *waiting, const struct task *task)
{
	if (!task->children)
		return;
	g_ptr_array_sort(task->children, compare_tids);
	for (unsigned i = task->children->len; i--;) {
		struct task *child = task->children->pdata[i];
		child->depth = child->tid ? task->depth + 1 : 0;
		g_ptr_array_add(waiting, child);
	}
}

static void gather_children(struct task_list *list)
{
	for (unsigned i = 0; i < list->tasks->len; i++) {
		struct task *task = list->tasks->pdata[i], *parent = task->parent ?: &list->root;
		parent->children = parent->children ?: g_ptr_array_new();
		g_ptr_array_add(parent->children, task);
	}
}

static GHashTable *listed_build_ids(const struct recording *recording)
{
	GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	struct cursor section = feature_cursor(recording, FEATURE_BUILD_ID);
	for (struct build_id_record entry; feature_next_build_id(&section, &entry);)
		if (!cpumode_is_guest(entry.cpumode))
			g_hash_table_insert(ids, (void *)entry.path,
					    g_memdup2(&entry.id, sizeof(entry.id)));
	return ids;
}

static struct error *write_tree(const struct task_list *list, struct destination to)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "# %8s %8s %8s  comm\n", "pid", "tid", "ppid");
	g_autoptr(GPtrArray) waiting = g_ptr_array_new();
	struct error *err = NULL;
	for (push_children(waiting, &list->root); waiting->len && !err;) {
		const struct task *task = g_ptr_array_steal_index(waiting, waiting->len - 1);
		append_task(&text, list, task);
		push_children(waiting, task);
		if (text.size >= WRITTEN_AT_ONCE || !waiting->len) {
			err = destination_write(to, text.data, text.size);
			text.size = 0;
		}
	}
	buffer_deinit(&text);
	return err;
}

struct error *task_list_write(struct recording *recording, bool with_mappings,
			      struct destination to)
{
	struct task_list list = {
		.sink = { .order = CHUNKS_IN_TIME_ORDER,
			  .consume = pick_records,
			  .write = apply_records },
		.with_mappings = with_mappings,
		.tasks = g_ptr_array_new_with_free_func(task_destroy),
		.living = g_hash_table_new(g_int_hash, g_int_equal),
		.listed_ids = listed_build_ids(recording),
	};
	task_with(&list, 0, 0)->name = "swapper";
	struct error *err = pipeline_run(recording, &list.sink, NULL);
	gather_children(&list);
	err = err ?: write_tree(&list, to);
	g_hash_table_unref(list.listed_ids);
	g_hash_table_unref(list.living);
	g_ptr_array_unref(list.tasks);
	g_ptr_array_unref(list.root.children);
	g_free(list.mmaps.items);
	arena_deinit(&list.arena);
	return err;
}
