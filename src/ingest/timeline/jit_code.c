#include "ingest/timeline/jit_code.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>

#include "base/code/marks.h"
#include "base/code/undated_code.h"
#include "ingest/timeline/jitdump.h"
#include "ingest/timeline/jitdump_search.h"

struct timed_mapping {
	uint64_t time;
	struct mapping mapping;
};

struct dump_file {
	char *path;	  // As it was recorded.
	char *found_path; // NULL if it cannot be used.
	struct jitdump_header header;
	size_t size, offset;   // How much there was, and how much has been decoded.
	GHashTable *functions; // Index to module.
};

struct jit_code {
	const struct recording *recording;
	struct module_namer *namer;
	struct recorded_process process;
	VECTOR(struct dump_file) files;
	VECTOR(struct timed_mapping) mappings;
	size_t taken; // Of the mappings.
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
	for (size_t i = 0; i < code->files.count; i++) {
		struct dump_file file = code->files.items[i];
		file.path = g_strdup(file.path);
		file.found_path = g_strdup(file.found_path);
		file.functions = g_hash_table_new(NULL, NULL);
		g_hash_table_foreach(code->files.items[i].functions, copy_function, file.functions);
		*VECTOR_PUSH(&copy->files) = file;
	}
	for (size_t i = code->taken; i < code->mappings.count; i++)
		*VECTOR_PUSH(&copy->mappings) = code->mappings.items[i];
	return copy;
}

void jit_code_destroy(struct jit_code *code)
{
	for (size_t i = 0; i < code->files.count; i++) {
		g_free(code->files.items[i].path);
		g_free(code->files.items[i].found_path);
		g_hash_table_unref(code->files.items[i].functions);
	}
	g_free(code->files.items);
	g_free(code->mappings.items);
	g_free(code);
}

static bool shares_clock(const struct jit_code *code, const struct dump_file *file)
{
	const struct event_list *events = &code->recording->events;
	const struct perf_event_attr *attr = &events->all.items[0].attr;
	return events->have_times && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC &&
	       !file->header.has_cpu_times;
}

static void add_mapping(struct jit_code *code, uint64_t time, struct mapping mapping)
{
	*VECTOR_PUSH(&code->mappings) =
		(struct timed_mapping){ MIN(time, UINT64_MAX - 1), mapping };
}

static void add_entry(struct jit_code *code, struct dump_file *file,
		      const struct jitdump_entry *entry)
{
	void *key = GSIZE_TO_POINTER(entry->index);
	const struct module *module =
		entry->name ? module_namer_jit_function(code->namer, file->path, code->process.pid,
							entry->name, entry->size)
			    : g_hash_table_lookup(file->functions, key);
	if (entry->name)
		g_hash_table_insert(file->functions, key, (void *)module);
	else if (shares_clock(code, file))
		add_mapping(code, entry->time,
			    module_namer_anonymous(code->namer, code->process, entry->old_start,
						   entry->size));
	struct mapping mapping = mapping_of_range(entry->start, entry->size);
	mapping.bias = entry->start;
	mapping.module = module;
	if (module && entry->size)
		add_mapping(code, entry->time, mapping);
}

static struct error *read_new_entries(struct jit_code *code, struct dump_file *file)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(file->found_path, FALSE, &failure);
	if (!mapped)
		return error_format("%s", failure->message);
	struct bytes contents = mapped_file_contents(mapped);
	file->size = contents.size;
	struct error *err = jitdump_read_header(contents, &file->header);
	if (err)
		return err;
	file->offset = MAX(file->offset, file->header.size);
	for (struct jitdump_entry entry;
	     jitdump_next(&file->header, contents, &file->offset, &entry);)
		add_entry(code, file, &entry);
	return NULL;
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

// Without a common clock, the mappings from `first` on are as a perf map: all there from `time` on.
static void drop_times(struct jit_code *code, const struct dump_file *file, size_t first,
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
	code->mappings.count = first;
	bool has_ambiguous = false;
	for (size_t i = 0; i < undated.pieces.count; i++) {
		const struct code_piece *piece = &undated.pieces.items[i];
		const struct listed_code *function = &piece->function;
		const struct module *module =
			module_namer_jit_function(code->namer, file->path, code->process.pid,
						  function->name, function->end - function->start);
		add_mapping(code, time,
			    (struct mapping){ piece->start, piece->end, function->start, module });
		has_ambiguous |= code_piece_is_ambiguous(piece);
	}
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
static bool is_of_earlier_process(const struct jit_code *code, const struct dump_file *file,
				  size_t first)
{
	uint64_t last = 0;
	for (size_t i = first; i < code->mappings.count; i++)
		last = MAX(last, code->mappings.items[i].time);
	return last && last < code->process.started_at && shares_clock(code, file);
}

static void read_file(struct jit_code *code, struct dump_file *file, uint64_t time)
{
	size_t first = code->mappings.count;
	SCOPED(error_destroy) struct error *err = read_new_entries(code, file);
	struct warnings *warnings = code->recording->run->warnings;
	struct unused_file unused = { .path = g_intern_string(file->found_path) };
	if (err && (file->size || !is_live(code))) {
		unused.error = EBADMSG;
		if (note_unused(code, unused))
			warnings_add(warnings, WARNING_NOTICE,
				     "no names for the JIT code in %s: %s", file->found_path,
				     err->message);
	} else if (is_of_earlier_process(code, file, first)) {
		unused.verdict = VERDICT_BEFORE_PROCESS;
		report_unused(code, unused);
		code->mappings.count = first;
	} else if (file->offset < file->size && !is_live(code)) {
		warnings_add(warnings, WARNING_NOTICE, "%s is damaged or cut short at offset %#zx",
			     file->found_path, file->offset);
	}
	if (!shares_clock(code, file))
		drop_times(code, file, first, time);
	sort_from(code, code->taken, compare_times);
}

void jit_code_add_file(struct jit_code *code, const struct mmap_record *mmap)
{
	for (size_t i = 0; i < code->files.count; i++)
		if (strcmp(code->files.items[i].path, mmap->path) == 0)
			return;
	struct unused_file why_not;
	struct dump_file *file = VECTOR_PUSH(&code->files);
	*file = (struct dump_file){
		.path = g_strdup(mmap->path),
		.found_path = jitdump_search(code->recording, module_namer_lives(code->namer), mmap,
					     &why_not),
		.functions = g_hash_table_new(NULL, NULL),
	};
	if (file->found_path)
		read_file(code, file, mmap->time);
	else
		report_unused(code, why_not);
}

uint64_t jit_code_next_time(struct jit_code *code)
{
	for (size_t i = 0;
	     is_live(code) && code->taken == code->mappings.count && i < code->files.count; i++) {
		struct dump_file *file = &code->files.items[i];
		struct stat status;
		if (file->found_path && shares_clock(code, file) &&
		    stat(file->found_path, &status) == 0 && (size_t)status.st_size > file->size)
			read_file(code, file, 0);
	}
	return code->taken < code->mappings.count ? code->mappings.items[code->taken].time
						  : UINT64_MAX;
}

struct mapping jit_code_take_next(struct jit_code *code)
{
	return code->mappings.items[code->taken++].mapping;
}
