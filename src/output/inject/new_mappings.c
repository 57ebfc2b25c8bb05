#include "output/inject/new_mappings.h"

#include <sys/mman.h>

#include "ingest/timeline/jit_code.h"
#include "output/inject/jit_elf.h"
#include "output/inject/perf_data_metadata.h"

bool module_can_have_build_id(const struct module *module)
{
	// No file of this machine can stand for a guest's.
	return module && !module->in_guest && module->kind != MODULE_ANONYMOUS &&
	       !path_is_jitdump(module->path);
}

// All but the fields that end the record. Returns its start, for record_close().
static size_t open_mmap2(struct buffer *out, uint16_t misc, const struct mmap_record *mmap)
{
	const struct build_id id = build_id_as_recorded(&mmap->build_id);
	size_t start = record_open(out, PERF_RECORD_MMAP2,
				   misc | (id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
	append_u32(out, (uint32_t)mmap->pid);
	append_u32(out, (uint32_t)mmap->tid);
	append_u64(out, mmap->start);
	append_u64(out, mmap->size);
	append_u64(out, mmap->file_offset);
	// Without an id, these zeros are an unknown device and inode.
	buffer_append(out, (const uint8_t[4]){ id.size }, 4);
	buffer_append(out, id.bytes, BUILD_ID_RECORDED_BYTES);
	append_u32(out, mmap->protection ?: PROT_READ | PROT_EXEC);
	append_u32(out, mmap->flags ?: MAP_PRIVATE);
	buffer_append(out, mmap->path, strlen(mmap->path) + 1);
	append_alignment(out, start, sizeof(uint64_t));
	return start;
}

// As in the records that perf makes up: the layout of the first event, and no id.
static void append_made_up_trailer(struct buffer *out, const struct event *event, int32_t pid,
				   uint64_t time)
{
	size_t end = out->size + event->trailer_size;
	if (event_has(event, PERF_SAMPLE_TID)) {
		append_u32(out, (uint32_t)pid);
		append_u32(out, (uint32_t)pid);
	}
	append_u64(out, time);
	while (out->size < end)
		append_u64(out, 0);
}

static bool is_function(const struct logged_mapping *entry)
{
	const struct module *module = entry->mapping.module;
	return !entry->record && module && module->kind == MODULE_FUNCTION;
}

// Returns the offset in `elf` of each entry that is a function, for g_free().
static uint64_t *place_functions(const struct mapping_log *log, struct jit_elf *elf, int32_t *pid)
{
	uint64_t *offsets = g_new0(uint64_t, log->entries.count);
	for (size_t i = 0; i < log->entries.count; i++) {
		const struct mapping *mapping = &log->entries.items[i].mapping;
		if (!is_function(&log->entries.items[i]))
			continue;
		*pid = *pid ?: MAX(log->entries.items[i].pid, 0);
		const struct module *function = mapping->module;
		offsets[i] = function->size
				     ? jit_elf_add(elf, function) + (mapping->start - mapping->bias)
				     : jit_elf_add_name(elf, function->symbol,
							mapping->end - mapping->start);
	}
	return offsets;
}

static void append_generated(const struct new_mappings *mappings,
			     const struct logged_mapping *entry, const struct written_elf *elf,
			     uint64_t offset, struct buffer *out)
{
	const struct mapping *mapping = &entry->mapping;
	struct mmap_record mmap = { .pid = entry->pid,
				    .tid = entry->pid,
				    .start = mapping->start,
				    .size = mapping->end - mapping->start,
				    .file_offset = mapping->start,
				    .path = "//anon",
				    .protection = mapping->module ? 0 : PROT_READ | PROT_WRITE };
	if (is_function(entry)) {
		mmap.file_offset = offset;
		mmap.path = elf->path;
		mmap.build_id = elf->id;
	}
	uint16_t misc = PERF_RECORD_MISC_USER | (mapping->module ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	size_t start = open_mmap2(out, misc, &mmap);
	append_made_up_trailer(out, event_for_id(&mappings->recording->events, 0), entry->pid,
			       entry->time);
	record_close(out, start);
}

// Hits are known only for the addresses of samples and their stacks. perf asks for the source of
// data with every stack copy, so only without those does that tell of a memory profile.
static bool samples_have_other_addresses(const struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (event->attr.sample_type & (PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_AUX) ||
		    (event_has(event, PERF_SAMPLE_DATA_SRC) && !event_has_stack_copies(event) &&
		     !event_is_dummy(event)))
			return true;
	}
	return false;
}

// A file's other mappings hold its unwind tables.
static bool is_used(const struct new_mappings *mappings, const struct logged_mapping *entry,
		    const struct mmap_record *mmap)
{
	const struct module *module = entry->mapping.module;
	return cpumode_is_kernel(mmap->cpumode) ||
	       g_hash_table_contains(mappings->hit_paths, module ? module->path : mmap->path);
}

// False if the record is to stay as it is.
static bool append_with_build_id(const struct new_mappings *mappings,
				 const struct logged_mapping *entry, struct mmap_record *mmap,
				 struct buffer *out)
{
	const struct module *module = entry->mapping.module;
	const struct record *record = entry->record;
	const struct event *event = event_of_record(&mappings->recording->events, record);
	if (!module_can_have_build_id(module) || !event || event->trailer_size > record->size)
		return false;
	mmap->build_id = symcache_build_id(mappings->cache, module);
	if (!mmap->build_id.size)
		return false;
	size_t start = open_mmap2(out, record->misc, mmap);
	buffer_append(out, (const uint8_t *)record + record->size - event->trailer_size,
		      event->trailer_size);
	return record_close(out, start);
}

static void append_recorded(const struct new_mappings *mappings, const struct logged_mapping *entry,
			    bool drops_unused, struct buffer *out)
{
	const struct mapping_changes *changes = mappings->changes;
	struct mmap_record mmap;
	mmap_record_decode(entry->record, &mmap);
	if ((changes->adds_functions && entry->yields_to_functions) ||
	    (drops_unused && !is_used(mappings, entry, &mmap)))
		return;
	if (!changes->adds_build_ids || !append_with_build_id(mappings, entry, &mmap, out))
		buffer_append(out, entry->record, entry->record->size);
}

static struct error *write_functions(const struct mapping_changes *changes, struct jit_elf *elf,
				     int32_t pid, struct perf_data_writer *writer,
				     struct written_elf *ret)
{
	if (jit_elf_is_empty(elf))
		return NULL;
	struct error *err = jit_elf_write(elf, changes->code_folder, pid, changes->code_mode, ret);
	const struct build_id_record entry = { -1, PERF_RECORD_MISC_USER, ret->id, ret->path };
	return err ?: perf_data_writer_add_build_id(writer, &entry);
}

struct error *new_mappings_append(const struct new_mappings *mappings,
				  struct perf_data_writer *writer, struct buffer *out)
{
	const struct mapping_changes *changes = mappings->changes;
	const struct recording *recording = mappings->recording;
	const struct mapping_log *log = mappings->log;
	SCOPED(jit_elf_destroy) struct jit_elf *elf = jit_elf_create(recording->elf_machine);
	int32_t pid = 0;
	g_autofree uint64_t *offsets =
		changes->adds_functions ? place_functions(log, elf, &pid) : NULL;
	struct written_elf written = { 0 };
	struct error *err = write_functions(changes, elf, pid, writer, &written);
	bool drops_unused = changes->drops_unused && !recording->features[FEATURE_AUXTRACE].data &&
			    !samples_have_other_addresses(&recording->events);
	for (size_t i = 0; !err && i < log->entries.count; i++) {
		const struct logged_mapping *entry = &log->entries.items[i];
		if (entry->record)
			append_recorded(mappings, entry, drops_unused, out);
		else if (offsets)
			append_generated(mappings, entry, &written, offsets[i], out);
	}
	g_free(written.path);
	return err;
}
