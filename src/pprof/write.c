// Protobuf messages that follow each other read as one. So the tables are one message and each
// sample is another, and pieces of the file are encoded and packed in parallel.
#include "base/code/marks.h"
#include "base/containers/intern.h"
#include "pprof.pb-c.h"
#include "pprof/expansion.h"
#include "pprof/gzip.h"
#include "pprof/main_program.h"
#include "pprof/order.h"
#include "pprof/pprof.h"
#include "pprof/words.h"
#include "profile/functions/namesakes.h"
#include "profile/waits/waiting_code.h"

#define SAMPLES_PER_PIECE 4096

// Strings are numbered as the canonical order first meets them.
struct writer {
	const struct profile *profile;
	struct arena arena;
	struct intern_table strings, function_keys;
	Pprof__Profile tables;
	VECTOR(Pprof__Function *) functions;

	// The numbers of all strings that labels use. The workers only read them.
	uint32_t keys[LABEL_KEY_COUNT], modes[CPUMODE_COUNT], ends[STACK_END_COUNT], no_chain;
	uint32_t *comms;
	uint32_t column_keys[MOST_DIMENSIONS];
	uint32_t *set_texts; // One for each value of the label sets.
	bool keeps_threads, keeps_cpus;

	struct gzip_piece *pieces; // Each is written by one task.
};

#define NEW_MESSAGE(writer, type, initial)                                                         \
	((type *)arena_copy(&(writer)->arena, &(type)initial, sizeof(type)))

static uint32_t string(struct writer *writer, const char *text)
{
	return text ? intern_string(&writer->strings, text) : 0;
}

static uint32_t build_id_string(struct writer *writer, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];
	return string(writer, build_id_format(id, text));
}

static Pprof__ValueType *value_type(struct writer *writer, const char *name, const char *unit)
{
	Pprof__ValueType *type = NEW_MESSAGE(writer, Pprof__ValueType, PPROF__VALUE_TYPE__INIT);
	type->type = string(writer, name);
	type->unit = string(writer, unit);
	return type;
}

// Returns the number of the first, from 1. Go's tools know a profile of the CPU by "samples" and
// "cpu", and pprof compares two profiles only if their types of period agree as well.
static uint32_t add_columns(struct writer *writer, const struct profile_event *event,
			    bool is_of_cpu)
{
	Pprof__Profile *tables = &writer->tables;
	bool is_cpu_time = is_of_cpu && event->counts_time;
	g_autofree char *own_samples = g_strconcat(event->name, SAMPLES_SUFFIX, NULL);
	Pprof__ValueType *samples =
		value_type(writer, is_of_cpu ? "samples" : own_samples, "count");
	Pprof__ValueType *period = value_type(writer, is_cpu_time ? "cpu" : event->name,
					      event->counts_time ? "nanoseconds" : "count");
	if (!tables->n_sample_type)
		tables->default_sample_type = period->type;
	if (is_cpu_time)
		tables->period_type = period;
	tables->sample_type[tables->n_sample_type++] = samples;
	tables->sample_type[tables->n_sample_type++] = period;
	return (uint32_t)tables->n_sample_type - 1;
}

static void add_event(struct writer *writer, const struct profile_event *from, uint32_t rank,
		      uint32_t column)
{
	Pprof__Event *event = NEW_MESSAGE(writer, Pprof__Event, PPROF__EVENT__INIT);
	event->name = string(writer, from->name);
	event->column = column;
	event->samples = from->samples;
	event->period = from->period;
	event->lost_samples = from->lost_samples;
	event->rank = rank;
	event->leader = from->leader;
	event->leads_group = from->group_name != NULL;
	event->group_name = string(writer, from->group_name);
	event->counts_time = from->counts_time;
	event->has_durations = from->has_durations;
	event->has_stacks = from->has_stacks;
	event->has_branches = from->has_branches;
	event->is_tracepoint = from->is_tracepoint;
	event->is_dummy = from->is_dummy;
	event->fields = string(writer, from->fields);
	writer->tables.event[writer->tables.n_event++] = event;
}

// How well its samples tell where the CPU's time went; 0 if they do not.
static int cpu_merit(const struct profile_event *event)
{
	if (event->counts_time)
		return strcmp(event->name, "cpu") == 0 ? 4 : is_cpu_clock_name(event->name) ? 3 : 0;
	if (event->is_tracepoint)
		return 0;
	return strstr(event->name, "cycles") ? 2 : strstr(event->name, "instructions") ? 1 : 0;
}

// `event_count` if there is none.
static uint32_t find_cpu_event(const struct profile *profile, const bool *is_used)
{
	uint32_t found = profile->event_count;
	int most = 0;
	for (uint32_t i = 0; i < profile->event_count; i++) {
		if (is_used[i] && cpu_merit(&profile->events[i]) > most) {
			most = cpu_merit(&profile->events[i]);
			found = i;
		}
	}
	return found;
}

// Every sample has a value in each column, so events without samples get none. But pprof wants one.
static void add_events(struct writer *writer, const struct profile_part *part)
{
	const struct profile *profile = part->profile;
	bool *is_used = g_new0(bool, profile->event_count + 1);
	is_used[0] = !profile->entry_count;
	for (size_t i = 0; i < profile->entry_count; i++)
		is_used[profile->entries[i]->labels.event] = true;
	writer->tables.event = ARENA_NEW(&writer->arena, Pprof__Event *, profile->event_count);
	writer->tables.sample_type =
		ARENA_NEW(&writer->arena, Pprof__ValueType *, 2 * profile->event_count);
	uint32_t of_cpu = find_cpu_event(profile, is_used);
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct profile_event *event = &profile->events[i];
		add_event(writer, event, part->event_ranks[i],
			  is_used[i] ? add_columns(writer, event, i == of_cpu) : 0);
	}
	g_free(is_used);
}

// It starts at 0, so that a location's address is its offset.
static Pprof__Mapping *add_mapping(struct writer *writer, const struct module *module)
{
	Pprof__Mapping *mapping = NEW_MESSAGE(writer, Pprof__Mapping, PPROF__MAPPING__INIT);
	writer->tables.mapping[writer->tables.n_mapping++] = mapping;
	mapping->id = writer->tables.n_mapping;
	mapping->filename = string(writer, module->path);
	mapping->build_id = build_id_string(writer, &module->build_id);
	mapping->has_functions = true;
	mapping->kind = string(writer, module_kind_words[module->kind]);
	mapping->short_name = string(writer, module->short_name);
	mapping->in_kernel = module->in_kernel;
	mapping->in_guest = module->in_guest;
	mapping->inode = module->evidence.inode;
	mapping->unchanged_since_nanos = module->evidence.mapped_by_ns;
	mapping->pid = module->pid;
	mapping->symbol = string(writer, module->symbol);
	mapping->address = module->address;
	mapping->size = module->size;
	mapping->is_rebased = module->is_rebased;
	mapping->elf_machine = module->elf_machine;
	mapping->kernel_release = string(writer, module->kernel_release);
	mapping->kernel_build_id = build_id_string(writer, &module->kernel_build_id);
	return mapping;
}

// What pprof itself calls code without a name.
static uint32_t unnamed_string(struct writer *writer, const struct module *module)
{
	if (module->short_name[0] == '[')
		return string(writer, module->short_name);
	g_autofree char *name = g_strconcat("[", module->short_name, "]", NULL);
	return string(writer, name);
}

// Where the two differ, `name` is for pprof and `system_name` for us.
static void name_function(struct writer *writer, Pprof__Function *function,
			  const struct profile_function *from)
{
	const char *name = from->name;
	if (name && !from->plain_name && g_str_has_suffix(name, GO_ASSEMBLY_SUFFIX)) {
		g_autofree char *stem = g_strndup(name, strlen(name) - strlen(GO_ASSEMBLY_SUFFIX));
		function->name = string(writer, stem);
		function->system_name = string(writer, name);
		return;
	}
	function->name = name ? string(writer, name) : unnamed_string(writer, from->module);
	function->system_name = string(writer, from->plain_name);
}

// pprof keeps the source file with the function, where we keep it with the line.
static uint64_t function_id(struct writer *writer, const struct profile_frame *frame)
{
	struct profile_frame key = { .function = frame->function, .file = frame->file };
	uint32_t number = intern(&writer->function_keys, &key, sizeof(key));
	if (number < writer->functions.count)
		return number + 1;
	const struct profile_function *from = &writer->profile->functions[frame->function];
	Pprof__Function *function = NEW_MESSAGE(writer, Pprof__Function, PPROF__FUNCTION__INIT);
	*VECTOR_PUSH(&writer->functions) = function;
	name_function(writer, function, from);
	function->filename = string(writer, frame->file);
	function->start_line = from->start_line;
	function->offset = from->offset;
	function->size = from->size;
	function->is_unnamed = !from->name;
	function->is_inlined = from->is_inlined;
	if (from->declaration) {
		function->is_declared = true;
		function->declared_file = string(writer, from->declaration->file);
		function->declared_scope = string(writer, from->declaration->scope);
	}
	return function->id = number + 1;
}

static void add_location(struct writer *writer, const struct profile_location *from,
			 Pprof__Mapping *mapping)
{
	Pprof__Location *location = NEW_MESSAGE(writer, Pprof__Location, PPROF__LOCATION__INIT);
	writer->tables.location[writer->tables.n_location++] = location;
	location->id = writer->tables.n_location;
	location->mapping_id = mapping->id;
	location->address = from->offset;
	location->line = ARENA_NEW(&writer->arena, Pprof__Line *, from->frame_count);
	for (uint32_t i = 0; i < from->frame_count; i++) {
		Pprof__Line *line = NEW_MESSAGE(writer, Pprof__Line, PPROF__LINE__INIT);
		line->function_id = function_id(writer, &from->frames[i]);
		line->line = from->frames[i].line;
		location->line[location->n_line++] = line;
		mapping->has_filenames |= from->frames[i].file != NULL;
		mapping->has_line_numbers |= line->line != 0;
		mapping->has_inline_frames |= i > 0;
	}
	mapping->memory_limit = from->offset + (from->offset < UINT64_MAX);
}

static void add_locations(struct writer *writer)
{
	const struct profile_location *locations = writer->profile->locations;
	uint32_t count = writer->profile->location_count;
	writer->tables.mapping = ARENA_NEW(&writer->arena, Pprof__Mapping *, count);
	writer->tables.location = ARENA_NEW(&writer->arena, Pprof__Location *, count);
	const struct module *program = profile_main_program(writer->profile);
	Pprof__Mapping *first = program ? add_mapping(writer, program) : NULL;
	for (uint32_t i = 0; i < count;) {
		const struct module *module = locations[i].module;
		Pprof__Mapping *mapping =
			first && module == program ? first : add_mapping(writer, module);
		for (; i < count && locations[i].module == module; i++)
			add_location(writer, &locations[i], mapping);
	}
	writer->tables.function = writer->functions.items;
	writer->tables.n_function = writer->functions.count;
}

static void add_origins(struct writer *writer, const struct origins *origins)
{
	writer->tables.source = origins->sources;
	writer->tables.n_source = origins->source_count;
	writer->tables.shard = ARENA_NEW(&writer->arena, Pprof__Shard *, origins->shard_count);
	for (size_t i = 0; i < origins->shard_count; i++) {
		Pprof__Shard *shard = NEW_MESSAGE(writer, Pprof__Shard, PPROF__SHARD__INIT);
		shard->whole = origins->shards[i].whole;
		shard->index = origins->shards[i].index;
		shard->count = origins->shards[i].count;
		shard->options = string(writer, origins->shards[i].options);
		writer->tables.shard[writer->tables.n_shard++] = shard;
	}
}

// Tells a reader that a label that samples lack is empty, and not unknown.
static void list_kept_labels(struct writer *writer)
{
	const struct dimension_list *kept = &writer->profile->dimensions;
	writer->tables.kept_label = ARENA_NEW(&writer->arena, int64_t, kept->count);
	FOR_EACH_DIMENSION (row, kept)
		if (row != DIMENSION(COMM) && row != DIMENSION(HOST) && row != DIMENSION(FILE))
			writer->tables.kept_label[writer->tables.n_kept_label++] =
				string(writer, row->name);
}

static void add_label_words(struct writer *writer)
{
	const struct dimension_list *columns = &writer->profile->columns;
	for (const char *const *word = first_words; *word; word++)
		string(writer, *word);
	for (int key = 0; key < LABEL_KEY_COUNT; key++)
		writer->keys[key] = string(writer, label_key_words[key]);
	list_kept_labels(writer);
	writer->keeps_threads = profile_has(writer->profile, DIMENSION(TID));
	writer->keeps_cpus = profile_has(writer->profile, DIMENSION(CPU));
	// A column that a sum had to give up is empty, and its name would only change the bytes.
	for (unsigned i = 0; i < columns->count; i++)
		if (i <= FILE_COLUMN || profile_has(writer->profile, columns->rows[i]))
			writer->column_keys[i] = string(writer, columns->rows[i]->name);
	for (int mode = 0; mode < CPUMODE_COUNT; mode++)
		writer->modes[mode] = string(writer, cpumode_words[mode]);
	for (int end = 0; end < STACK_END_COUNT; end++)
		writer->ends[end] = string(writer, stack_end_words[end]);
	writer->no_chain = string(writer, NO_CHAIN_WORD);
}

static void add_label_texts(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	size_t value_count = (size_t)profile->label_set_count * profile->columns.count;
	writer->set_texts = ARENA_NEW(&writer->arena, uint32_t, value_count);
	for (size_t i = 0; i < value_count; i++)
		writer->set_texts[i] = string(writer, profile->label_sets[i].text);
	writer->comms = g_new0(uint32_t, profile->text_count);
	for (size_t i = 0; i < profile->entry_count; i++) {
		uint32_t comm = profile->entries[i]->labels.comm;
		if (!writer->comms[comm])
			writer->comms[comm] = string(writer, profile->texts[comm]);
	}
}

static void append_message(struct buffer *out, const Pprof__Profile *message)
{
	uint8_t *room = buffer_reserve(out, pprof__profile__get_packed_size(message));
	out->size += pprof__profile__pack(message, room);
}

#define MOST_LABELS (LABEL_KEY_COUNT + MOST_DIMENSIONS)

struct label_list {
	Pprof__Label labels[MOST_LABELS], *pointers[MOST_LABELS];
	size_t count;
};

static Pprof__Label *next_label(struct label_list *list, uint32_t key)
{
	Pprof__Label *label = &list->labels[list->count];
	*label = (Pprof__Label)PPROF__LABEL__INIT;
	label->key = key;
	return list->pointers[list->count++] = label;
}

static void add_label(struct label_list *list, uint32_t key, uint32_t text, int64_t number)
{
	if (!text && !number)
		return;
	Pprof__Label *label = next_label(list, key);
	label->str = text;
	label->num = number;
}

// pprof drops a 0 that has no unit. Where there is none, it takes the key for that.
static void add_number(struct label_list *list, uint32_t key, int64_t number, bool is_kept)
{
	if (number)
		add_label(list, key, 0, number);
	else if (is_kept)
		next_label(list, key)->num_unit = key;
}

static void list_labels(const struct writer *writer, const struct profile_entry *entry,
			struct label_list *ret)
{
	const struct profile_labels *labels = &entry->labels;
	const uint32_t *keys = writer->keys;
	ret->count = 0;
	add_label(ret, keys[LABEL_COMM], writer->comms[labels->comm], 0);
	add_number(ret, keys[LABEL_PID], labels->pid, writer->keeps_threads);
	add_number(ret, keys[LABEL_TID], labels->tid, writer->keeps_threads);
	add_number(ret, keys[LABEL_CPU], (int32_t)labels->cpu, writer->keeps_cpus);
	add_label(ret, keys[LABEL_MODE], writer->modes[labels->cpumode % CPUMODE_COUNT], 0);
	if (labels->end != STACK_RECORDED)
		add_label(ret, keys[LABEL_STACK_END], writer->ends[labels->end], 0);
	size_t width = writer->profile->columns.count, first = labels->set * width;
	for (size_t i = 0; i < width; i++) {
		uint32_t key = writer->column_keys[i];
		int64_t number = (int64_t)writer->profile->label_sets[first + i].number;
		if (writer->profile->columns.rows[i]->type == LABEL_IS_TEXT ||
		    writer->set_texts[first + i])
			add_label(ret, key, writer->set_texts[first + i], number);
		else
			add_number(ret, key, number, key != 0);
	}
	if (!labels->depth)
		add_label(ret, keys[LABEL_CHAIN], writer->no_chain, 0);
	else if (entry->stack[0] != labels->leaf)
		add_label(ret, keys[LABEL_LEAF], 0, labels->leaf + 1);
}

// pprof takes the first location for the flat one. That of a wait is the code that waited, which
// lies further down, so it is given once more.
static bool starts_with_leaf_again(const struct profile *profile, const struct profile_entry *entry)
{
	return entry->labels.depth && entry->labels.depth < UINT16_MAX &&
	       entry->stack[0] != entry->labels.leaf && entry_is_wait(profile, entry);
}

static void append_samples(const struct writer *writer, size_t first, size_t end,
			   struct buffer *out)
{
	VECTOR(uint64_t) ids = { 0 };
	int64_t *values = g_new0(int64_t, writer->tables.n_sample_type);
	struct label_list labels;
	Pprof__Sample sample = PPROF__SAMPLE__INIT, *only = &sample;
	sample.value = values;
	sample.n_value = writer->tables.n_sample_type;
	sample.label = labels.pointers;
	Pprof__Profile message = PPROF__PROFILE__INIT;
	message.sample = &only;
	message.n_sample = 1;

	for (size_t i = first; i < end; i++) {
		const struct profile_entry *entry = writer->profile->entries[i];
		size_t before = starts_with_leaf_again(writer->profile, entry);
		sample.n_location_id = MAX(before + entry->labels.depth, 1);
		VECTOR_RESERVE(&ids, sample.n_location_id);
		sample.location_id = ids.items;
		ids.items[0] = entry->labels.leaf + 1;
		for (uint32_t j = 0; j < entry->labels.depth; j++)
			ids.items[before + j] = entry->stack[j] + 1;
		list_labels(writer, entry, &labels);
		sample.n_label = labels.count;
		int64_t *own = &values[writer->tables.event[entry->labels.event]->column - 1];
		own[0] = (int64_t)entry->samples;
		own[1] = (int64_t)entry->period;
		bool has_durations = writer->profile->events[entry->labels.event].has_durations;
		sample.above_largest = has_durations ? entry->largest + 1 : 0;
		append_message(out, &message);
		own[0] = own[1] = 0;
	}
	g_free(ids.items);
	g_free(values);
}

static void write_piece(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct writer *writer = context;
	struct buffer plain = { 0 };
	if (index == 0)
		append_message(&plain, &writer->tables);
	else
		append_samples(writer, (index - 1) * SAMPLES_PER_PIECE,
			       MIN(index * SAMPLES_PER_PIECE, writer->profile->entry_count),
			       &plain);
	writer->pieces[index] = gzip_piece_pack(&plain);
	buffer_deinit(&plain);
}

static void fill_tables(struct writer *writer, const struct profile_part *part)
{
	writer->tables.version = PPROF_VERSION;
	writer->tables.sample_count = part->profile->entry_count;
	writer->tables.lost_samples = part->profile->lost_samples;
	writer->tables.first_time = part->profile->first_time;
	writer->tables.last_time = part->profile->last_time;
	add_label_words(writer);
	add_events(writer, part);
	add_label_texts(writer);
	add_locations(writer);
	add_origins(writer, &part->origins);
	writer->tables.string_table = (char **)intern_table_strings(&writer->strings);
	writer->tables.n_string_table = writer->strings.all.count;
}

struct error *pprof_write(struct profile_part *part, struct pool *pool, struct buffer *out)
{
	profile_read_declarations(pool, part->profile);
	tell_namesakes_apart(pool, &part->profile, 1);
	profile_put_in_order(part->profile, pool);
	struct writer writer = { .profile = part->profile, .tables = PPROF__PROFILE__INIT };
	intern_table_init(&writer.strings, &writer.arena);
	intern_table_init(&writer.function_keys, &writer.arena);
	fill_tables(&writer, part);

	size_t count = 1 + pool_task_count(part->profile->entry_count, SAMPLES_PER_PIECE);
	writer.pieces = ARENA_NEW(&writer.arena, struct gzip_piece, count);
	pool_for(pool, count, write_piece, &writer);
	size_t start = out->size, table_bytes = writer.pieces[0].plain_size;
	struct error *err = gzip_join(writer.pieces, count, out);
	size_t size = out->size - start;
	if (!err)
		gzip_pad(out, expansion_least_size(part, pool, table_bytes, size) - size);

	g_free(writer.comms);
	g_free(writer.functions.items);
	intern_table_deinit(&writer.strings);
	intern_table_deinit(&writer.function_keys);
	arena_deinit(&writer.arena);
	return err;
}
