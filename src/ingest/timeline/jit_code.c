#include "ingest/timeline/jit_code.h"

#include <errno.h>
#include <time.h>

#include "base/code/doubted_code.h"
#include "base/code/marks.h"
#include "base/code/undated_code.h"
#include "base/search.h"
#include "ingest/timeline/jit_file.h"
#include "ingest/timeline/jitdump_search.h"

struct timed_mapping {
	uint64_t time;
	struct mapping mapping;
};

// A file as one process uses it.
struct dump {
	struct jit_file *file;
	bool is_worker;	       // It was forked from the compiler, whose pid the file's header has.
	size_t used;	       // How many of its entries have become mappings.
	GHashTable *functions; // Index to module.
};

struct jit_code {
	const struct recording *recording;
	struct module_namer *namer;
	struct recorded_process process;
	VECTOR(struct dump) dumps;
	VECTOR(struct timed_mapping) mappings;
	size_t taken; // Of the mappings.
	bool has_doubts;
};

bool path_is_jitdump(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash && strncmp(slash, "/jit-", 5) == 0 && g_ascii_isdigit(slash[5]) &&
	       g_str_has_suffix(slash, ".dump");
}

struct jit_code *jit_code_create(const struct recording *recording, struct module_namer *namer,
				 struct recorded_process process)
{
	struct jit_code *code = g_new(struct jit_code, 1);
	*code = (struct jit_code){ .recording = recording, .namer = namer, .process = process };
	return code;
}

static void copy_function(void *index, void *module, void *functions)
{
	g_hash_table_insert(functions, index, module);
}

struct jit_code *jit_code_copy(const struct jit_code *code)
{
	struct jit_code *copy = jit_code_create(code->recording, code->namer, code->process);
	for (size_t i = 0; i < code->dumps.count; i++) {
		struct dump dump = code->dumps.items[i];
		dump.file = jit_file_ref(dump.file);
		dump.functions = g_hash_table_new(NULL, NULL);
		g_hash_table_foreach(code->dumps.items[i].functions, copy_function, dump.functions);
		*VECTOR_PUSH(&copy->dumps) = dump;
	}
	for (size_t i = code->taken; i < code->mappings.count; i++)
		*VECTOR_PUSH(&copy->mappings) = code->mappings.items[i];
	return copy;
}

void jit_code_destroy(struct jit_code *code)
{
	for (size_t i = 0; i < code->dumps.count; i++) {
		jit_file_unref(code->dumps.items[i].file);
		g_hash_table_unref(code->dumps.items[i].functions);
	}
	g_free(code->dumps.items);
	g_free(code->mappings.items);
	g_free(code);
}

void jit_code_move_modules(struct jit_code *code, struct module_table *table)
{
	for (size_t i = code->taken; i < code->mappings.count; i++) {
		const struct module **module = &code->mappings.items[i].mapping.module;
		*module = *module ? module_table_intern(table, *module) : NULL;
	}
	for (size_t i = 0; i < code->dumps.count; i++) {
		GHashTableIter functions;
		g_hash_table_iter_init(&functions, code->dumps.items[i].functions);
		for (void *module; g_hash_table_iter_next(&functions, NULL, &module);)
			g_hash_table_iter_replace(&functions,
						  (void *)module_table_intern(table, module));
	}
}

static bool shares_clock(const struct jit_code *code, const struct jit_file *file)
{
	const struct event_list *events = &code->recording->events;
	const struct perf_event_attr *attr = &events->all.items[0].attr;
	return events->have_times && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC &&
	       !file->reader.header.has_cpu_times;
}

static void add_mapping(struct jit_code *code, uint64_t time, struct mapping mapping)
{
	*VECTOR_PUSH(&code->mappings) =
		(struct timed_mapping){ MIN(time, UINT64_MAX - 1), mapping };
}

static const struct module *module_of(const struct jit_code *code, const struct jit_file *file,
				      const struct jitdump_entry *load)
{
	return module_namer_jit_function(code->namer, code->process.pid, file, load);
}

static void add_entry(struct jit_code *code, struct dump *dump, const struct jitdump_entry *entry)
{
	void *key = GSIZE_TO_POINTER(entry->index);
	const struct module *module = entry->name ? module_of(code, dump->file, entry)
						  : g_hash_table_lookup(dump->functions, key);
	if (entry->name)
		g_hash_table_insert(dump->functions, key, (void *)module);
	else if (shares_clock(code, dump->file))
		add_mapping(code, entry->time,
			    module_namer_anonymous(code->namer, code->process, entry->old_start,
						   entry->size));
	struct mapping mapping = mapping_of_range(entry->start, entry->size);
	mapping.bias = entry->start;
	mapping.module = module;
	if (module && entry->size)
		add_mapping(code, entry->time, mapping);
}

// In a container, the header has the compiler's pid as it sees it, and not as it was recorded.
static struct jit_entries entries_of(const struct jit_code *code, const struct dump *dump)
{
	return jit_file_entries(dump->file, dump->is_worker ? (uint32_t)code->process.pid
							    : dump->file->reader.header.pid);
}

// What the compiler made after a worker's first function, it made after the fork.
static void add_inherited_entries(struct jit_code *code, struct dump *dump)
{
	struct jit_entries own = entries_of(code, dump),
			   all = jit_file_entries(dump->file, dump->file->reader.header.pid);
	for (size_t i = 0;
	     own.list.count && i < all.list.count && all.list.items[i].time < own.list.items->time;
	     i++)
		add_entry(code, dump, &all.list.items[i]);
}

static void add_new_entries(struct jit_code *code, struct dump *dump)
{
	struct jit_entries entries = entries_of(code, dump);
	// An earlier worker may have had the same pid.
	uint64_t since =
		dump->is_worker && shares_clock(code, dump->file) ? code->process.started_at : 0;
	for (; dump->used < entries.list.count; dump->used++)
		if (entries.list.items[dump->used].time >= since)
			add_entry(code, dump, &entries.list.items[dump->used]);
}

static int compare_times(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct timed_mapping *a = left, *b = right;
	return COMPARE(a->time, b->time);
}

static int compare_starts(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct timed_mapping *a = left, *b = right;
	return COMPARE(a->mapping.start, b->mapping.start);
}

static void sort_from(struct jit_code *code, size_t first, GCompareDataFunc compare)
{
	if (first < code->mappings.count)
		g_qsort_with_data(code->mappings.items + first, (int)(code->mappings.count - first),
				  sizeof(struct timed_mapping), compare, NULL);
}

// The module of the only mapping from `first` on that starts with the piece's function, or NULL.
// Of several, nothing tells whose lines and instructions hold.
static const struct module *only_module(const struct jit_code *code, size_t first,
					const struct code_piece *piece)
{
	const struct timed_mapping *all = code->mappings.items;
	uint64_t start = piece->function.start;
	size_t count = code->mappings.count,
	       at = PARTITION_POINT(i, first, count, all[i].mapping.start < start);
	bool is_alone = piece->has_one_start && at < count &&
			(at + 1 == count || all[at + 1].mapping.start != start);
	return is_alone ? all[at].mapping.module : NULL;
}

// Without a common clock, the mappings from `first` on are as a perf map: all there from `time` on.
static void drop_times(struct jit_code *code, const struct jit_file *file, size_t first,
		       uint64_t time)
{
	sort_from(code, first, compare_starts);
	struct undated_code undated = { 0 };
	for (size_t i = first; i < code->mappings.count; i++) {
		const struct mapping *mapping = &code->mappings.items[i].mapping;
		undated_code_add(&undated, (struct listed_code){ mapping->start, mapping->end,
								 mapping->module->symbol });
	}
	undated_code_finish(&undated);
	const struct module **modules = g_new(const struct module *, undated.pieces.count);
	for (size_t i = 0; i < undated.pieces.count; i++)
		modules[i] = only_module(code, first, &undated.pieces.items[i]);
	code->mappings.count = first;
	bool has_ambiguous = false;
	for (size_t i = 0; i < undated.pieces.count; i++) {
		const struct code_piece *piece = &undated.pieces.items[i];
		const struct listed_code *function = &piece->function;
		struct jitdump_entry name_only = { .name = function->name,
						   .size = function->end - function->start };
		add_mapping(code, time,
			    (struct mapping){ piece->start, piece->end, function->start,
					      modules[i] ?: module_of(code, file, &name_only) });
		has_ambiguous |= code_piece_is_ambiguous(piece);
	}
	g_free(modules);
	undated_code_deinit(&undated);
	if (has_ambiguous)
		warnings_add(code->recording->run->warnings, WARNING_NOTICE,
			     "%s: JIT code whose addresses were used twice is shown as %s, as the "
			     "clocks differ (try perf record -k mono)",
			     code->recording->name, AMBIGUOUS_NAME);
}

// A compiler that still runs writes more, and may not have written its header yet.
static bool is_live(const struct jit_code *code)
{
	return !code->recording->modified_ns;
}

// Several processes may map one file.
static bool note_unused(const struct jit_code *code, struct unused_file file)
{
	return module_table_note_unused_jitdump(code->recording->run->modules, code->process.pid,
						file);
}

static void report_unused(const struct jit_code *code, struct unused_file file)
{
	if (note_unused(code, file))
		jitdump_warn_of_unused(code->recording->run->warnings, file);
}

// The times within a file also expose a copy. Those of a later process simply never come.
static bool is_of_earlier_process(const struct jit_code *code, const struct dump *dump)
{
	struct jit_entries entries = entries_of(code, dump);
	uint64_t last = 0;
	for (size_t i = 0; i < entries.list.count; i++)
		last = MAX(last, entries.list.items[i].time);
	return last && last < code->process.started_at && shares_clock(code, dump->file);
}

// False if it is not to be used.
static bool read_first_time(const struct jit_code *code, struct dump *dump)
{
	struct jit_file *file = dump->file;
	SCOPED(error_destroy) struct error *err = jit_file_read(file);
	struct warnings *warnings = code->recording->run->warnings;
	struct unused_file unused = { .path = file->found_path };
	// A worker that was forked before the recording began has the compiler's mapping.
	uint32_t pid = (uint32_t)code->process.pid;
	dump->is_worker = pid != file->reader.header.pid && jit_file_entries(file, pid).list.count;
	if (err && (file->size || !is_live(code))) {
		unused.error = EBADMSG;
		if (note_unused(code, unused))
			warnings_add(warnings, WARNING_NOTICE,
				     "no names for the JIT code in %s: %s", file->found_path,
				     err->message);
		return false;
	}
	if (is_of_earlier_process(code, dump)) {
		unused.verdict = VERDICT_BEFORE_PROCESS;
		report_unused(code, unused);
		return false;
	}
	size_t damaged_at = jit_file_damaged_at(file);
	if (damaged_at && !is_live(code))
		warnings_add(warnings, WARNING_NOTICE, "%s is damaged or cut short at offset %#zx",
			     file->found_path, damaged_at);
	return true;
}

// Takes the reference.
static struct dump *add_dump(struct jit_code *code, struct jit_file *file)
{
	struct dump *dump = VECTOR_PUSH(&code->dumps);
	*dump = (struct dump){ .file = file, .functions = g_hash_table_new(NULL, NULL) };
	return dump;
}

static void use_dump(struct jit_code *code, struct dump *dump, bool has_inherited, uint64_t time)
{
	size_t first = code->mappings.count;
	if (dump->is_worker && !has_inherited)
		add_inherited_entries(code, dump);
	add_new_entries(code, dump);
	if (!shares_clock(code, dump->file))
		drop_times(code, dump->file, first, time);
	sort_from(code, code->taken, compare_times);
}

bool jit_code_add_file(struct jit_code *code, const struct mmap_record *mmap)
{
	for (size_t i = 0; i < code->dumps.count; i++)
		if (strcmp(code->dumps.items[i].file->path, mmap->path) == 0)
			return code->dumps.items[i].file->found_path;
	struct unused_file why_not;
	g_autofree char *found_path =
		jitdump_search(code->recording, module_namer_lives(code->namer), mmap, &why_not);
	struct dump *dump = add_dump(code, jit_file_create(mmap->path, found_path));
	if (!found_path)
		report_unused(code, why_not);
	else if (read_first_time(code, dump))
		use_dump(code, dump, false, mmap->time);
	else
		dump->file->found_path = NULL;
	return dump->file->found_path;
}

static const struct module *as_unverified(const struct jit_code *code, const struct module *named)
{
	struct module module = *named;
	module.is_unverified = true;
	return module_table_intern(code->recording->run->modules, &module);
}

void jit_code_add_doubts(struct jit_code *code, const GArray *doubts)
{
	if (code->has_doubts)
		return;
	struct mapping named = module_namer_anonymous(code->namer, code->process, 0, 0);
	const struct module *ambiguous =
		module_of(code, &(struct jit_file){ .path = named.module->path },
			  &(struct jitdump_entry){ .name = AMBIGUOUS_NAME });
	bool has_ambiguous = false;
	for (guint i = 0; i < doubts->len; i++) {
		const struct doubted_code *doubt = &g_array_index(doubts, struct doubted_code, i);
		if (doubt->pid != code->process.pid || doubt->from < code->process.started_at)
			continue;
		uint64_t end = doubt->start + doubt->size;
		if (doubt->from < doubt->until) {
			add_mapping(code, doubt->from,
				    (struct mapping){ doubt->start, end, 0, ambiguous });
			has_ambiguous = true;
		}
		add_mapping(code, doubt->until,
			    (struct mapping){ doubt->start, end, 0,
					      doubt->is_unverified
						      ? as_unverified(code, named.module)
						      : named.module });
		code->has_doubts = true;
	}
	sort_from(code, code->taken, compare_times);
	if (has_ambiguous)
		warnings_add(
			code->recording->run->warnings, WARNING_NOTICE,
			"%s: the JVM may have freed code, so what its map may misname is shown "
			"as %s (try java -XX:-MethodFlushing -XX:-ClassUnloading)",
			code->recording->name, AMBIGUOUS_NAME);
}

struct jit_code *jit_code_fork(const struct jit_code *parent, struct recorded_process child)
{
	struct jit_code *code = jit_code_create(parent->recording, parent->namer, child);
	for (size_t i = 0; i < parent->dumps.count; i++) {
		const struct dump *parents = &parent->dumps.items[i];
		struct jit_file *file = parents->file;
		// In a container, nothing tells which of the file's pids is the child's.
		if (!file->found_path || (!parents->is_worker &&
					  file->reader.header.pid != (uint32_t)parent->process.pid))
			continue;
		struct dump *dump = add_dump(code, jit_file_ref(file));
		dump->is_worker = true;
		use_dump(code, dump, shares_clock(code, file), child.started_at);
	}
	return code;
}

static void catch_up(struct jit_code *code, struct dump *dump)
{
	if (!dump->file->found_path || !shares_clock(code, dump->file))
		return;
	if (jit_file_has_grown(dump->file)) {
		SCOPED(error_destroy) struct error *err G_GNUC_UNUSED = jit_file_read(dump->file);
	}
	use_dump(code, dump, true, 0);
}

uint64_t jit_code_next_time(struct jit_code *code)
{
	for (size_t i = 0;
	     is_live(code) && code->taken == code->mappings.count && i < code->dumps.count; i++)
		catch_up(code, &code->dumps.items[i]);
	return code->taken < code->mappings.count ? code->mappings.items[code->taken].time
						  : UINT64_MAX;
}

struct mapping jit_code_take_next(struct jit_code *code)
{
	return code->mappings.items[code->taken++].mapping;
}
