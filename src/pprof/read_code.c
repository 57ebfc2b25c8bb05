// Mappings, functions and locations.
#include "pprof/expansion.h"
#include "pprof/reader.h"
#include "pprof/words.h"

#define MOST_INLINE_DEPTH 4096
#define LONGEST_DECLARED_TEXT 16384

struct code_reader {
	struct reader *reader;
	struct module *modules; // By mapping.
	VECTOR(struct profile_function) functions;
	// For each of the file's functions, one more than the index of the last made from it.
	uint32_t *last_made;
};

static const char *optional_string(struct reader *reader, int64_t index)
{
	const char *text = reader_string(reader, index);
	return *text ? text : NULL;
}

// None if it is not hex, as Go's own are not.
static struct build_id parse_build_id(const char *text)
{
	struct build_id id = { 0 };
	size_t length = strlen(text);
	if (length % 2 || strspn(text, "0123456789abcdefABCDEF") != length)
		return id;
	for (; *text && id.size < BUILD_ID_MOST_BYTES; text += 2)
		id.bytes[id.size++] = (uint8_t)(g_ascii_xdigit_value(text[0]) << 4 |
						g_ascii_xdigit_value(text[1]));
	return id;
}

static struct module own_module(struct reader *reader, const Pprof__Mapping *mapping)
{
	int kind = FIND_WORD(module_kind_words, reader_string(reader, mapping->kind));
	if (kind < 0)
		reader->bad_reference = "a mapping is of no known kind";
	const char *symbol = optional_string(reader, mapping->symbol);
	return (struct module){
		.kind = kind < 0 ? MODULE_UNKNOWN : (enum module_kind)kind,
		.in_kernel = mapping->in_kernel,
		.in_guest = mapping->in_guest,
		.path = reader_string(reader, mapping->filename),
		.short_name = reader_string(reader, mapping->short_name),
		.build_id = parse_build_id(reader_string(reader, mapping->build_id)),
		.evidence = { .inode = mapping->inode,
			      .mapped_by_ns = mapping->unchanged_since_nanos },
		.pid = mapping->pid,
		.symbol = kind == MODULE_FUNCTION && !symbol ? "" : symbol,
		.address = mapping->address,
		.size = mapping->size,
		.is_rebased = mapping->is_rebased,
		.elf_machine = (uint16_t)mapping->elf_machine,
		.kernel_release = optional_string(reader, mapping->kernel_release),
		.kernel_build_id = parse_build_id(reader_string(reader, mapping->kernel_build_id)),
	};
}

static struct module foreign_module(struct reader *reader, const Pprof__Mapping *mapping)
{
	const char *path = optional_string(reader, mapping->filename);
	if (!path || strcmp(path, "[unknown]") == 0)
		return *module_unknown(false, false);
	bool is_kernel = g_str_has_prefix(path, "[kernel");
	return (struct module){
		.kind = is_kernel ? MODULE_KERNEL : MODULE_FILE,
		.in_kernel = is_kernel,
		.path = path,
		.short_name = basename(path),
		.address = is_kernel ? mapping->memory_start : 0,
		.build_id = parse_build_id(reader_string(reader, mapping->build_id)),
	};
}

static uint32_t add_function(struct code_reader *code, struct profile_function function)
{
	*VECTOR_PUSH(&code->functions) = function;
	return (uint32_t)code->functions.count - 1;
}

static const char *declared_text(struct reader *reader, int64_t index)
{
	const char *text = optional_string(reader, index);
	return text && strnlen(text, LONGEST_DECLARED_TEXT) < LONGEST_DECLARED_TEXT ? text : NULL;
}

static const struct declaration *declaration_of(struct reader *reader, const Pprof__Function *from)
{
	if (!reader->is_ours || !from->is_declared)
		return NULL;
	struct declaration declaration = { .file = declared_text(reader, from->declared_file),
					   .scope = declared_text(reader, from->declared_scope) };
	return arena_copy(&reader->part.profile->arena, &declaration, sizeof(declaration));
}

// pprof does not say what module a function is in, nor whether it is inlined: its uses do.
static uint32_t function_in(struct code_reader *code, uint32_t index,
			    const struct profile_location *location, bool is_inlined)
{
	struct reader *reader = code->reader;
	const Pprof__Function *from = reader->tables->function[index];
	struct profile_function function = {
		.module = location->module,
		.name = optional_string(reader, from->name)
				?: optional_string(reader, from->system_name),
		.is_inlined = is_inlined,
		.start_line = (uint32_t)CLAMP(from->start_line, 0, UINT32_MAX),
	};
	if (reader->is_ours) {
		function.name = optional_string(reader, from->system_name) ?: function.name;
		function.name = from->is_unnamed ? NULL : function.name ?: "";
		function.offset = from->offset;
		function.size = from->size;
		function.is_inlined = from->is_inlined;
	} else if (!function.name) {
		function.offset = location->offset;
	}
	uint32_t *made = &code->last_made[index];
	const struct profile_function *last = *made ? &code->functions.items[*made - 1] : NULL;
	if (!last || last->module != function.module || last->is_inlined != function.is_inlined ||
	    last->offset != function.offset) {
		function.declaration = declaration_of(reader, from);
		*made = add_function(code, function) + 1;
	}
	return *made - 1;
}

// Without inlined frames, the real function is at the innermost line, as the symcache has it.
static struct error *read_frames(struct code_reader *code, const Pprof__Location *from,
				 struct profile_location *location)
{
	struct reader *reader = code->reader;
	uint32_t count = reader->reading->inlines ? (uint32_t)from->n_line : 1;
	struct profile_frame *frames =
		ARENA_NEW(&reader->part.profile->arena, struct profile_frame, count);
	for (uint32_t i = 0; i < count; i++) {
		bool is_inlined = i + 1 < count;
		const Pprof__Line *line = from->line[i];
		const Pprof__Line *owner = from->line[is_inlined ? i : from->n_line - 1];
		uint32_t place = id_map_find(&reader->functions, line->function_id);
		uint32_t function = id_map_find(&reader->functions, owner->function_id);
		if (place == HASH_INDEX_ABSENT || function == HASH_INDEX_ABSENT)
			return reader_damage("a function is missing");
		frames[i] = (struct profile_frame){
			.function = function_in(code, function, location, is_inlined),
		};
		if (reader->reading->lines) {
			frames[i].file =
				optional_string(reader, reader->tables->function[place]->filename);
			frames[i].line = (uint32_t)CLAMP(line->line, 0, UINT32_MAX);
		}
	}
	location->frames = frames;
	location->frame_count = count;
	return NULL;
}

// `name` may be NULL.
static void add_lone_frame(struct code_reader *code, struct profile_location *location,
			   const char *name)
{
	struct profile_function function = { .module = location->module,
					     .name = name,
					     .offset = location->offset };
	struct profile_frame frame = { .function = add_function(code, function) };
	location->frames = arena_copy(&code->reader->part.profile->arena, &frame, sizeof(frame));
	location->frame_count = 1;
}

static struct error *read_location(struct code_reader *code, const Pprof__Location *from,
				   struct profile_location *ret)
{
	struct reader *reader = code->reader;
	if (!id_map_add(&reader->locations, from->id))
		return reader_damage("a location's id is 0 or repeats");
	if (from->n_line > MOST_INLINE_DEPTH)
		return error_format("a location has more frames than the limit of %d",
				    MOST_INLINE_DEPTH);
	*ret = (struct profile_location){ module_unknown(false, false), from->address, NULL, 0 };
	if (from->mapping_id) {
		uint32_t index = id_map_find(&reader->mappings, from->mapping_id);
		if (index == HASH_INDEX_ABSENT)
			return reader_damage("a mapping is missing");
		const Pprof__Mapping *mapping = reader->tables->mapping[index];
		ret->module = &code->modules[index];
		if (ret->module->kind == MODULE_FILE && from->address >= mapping->memory_start)
			ret->offset += mapping->file_offset - mapping->memory_start;
	}
	if (from->n_line)
		return read_frames(code, from, ret);
	add_lone_frame(code, ret, NULL);
	return NULL;
}

static struct error *read_mappings(struct code_reader *code)
{
	struct reader *reader = code->reader;
	uint64_t text = 0;
	for (size_t i = 0; i < reader->tables->n_mapping; i++) {
		const Pprof__Mapping *mapping = reader->tables->mapping[i];
		if (!id_map_add(&reader->mappings, mapping->id))
			return reader_damage("a mapping's id is 0 or repeats");
		text += strlen(reader_string(reader, mapping->filename)) +
			strlen(reader_string(reader, mapping->build_id)) +
			strlen(reader_string(reader, mapping->kernel_build_id));
		struct error *err = expansion_check_text(text, reader->file_size);
		if (err)
			return err;
		code->modules[i] = (reader->is_ours ? own_module : foreign_module)(reader, mapping);
	}
	return NULL;
}

static struct error *read_tables(struct code_reader *code)
{
	struct reader *reader = code->reader;
	const Pprof__Profile *tables = reader->tables;
	struct profile *profile = reader->part.profile;
	for (size_t i = 0; i < tables->n_function; i++)
		if (!id_map_add(&reader->functions, tables->function[i]->id))
			return reader_damage("a function's id is 0 or repeats");
	profile->location_count = (uint32_t)tables->n_location + 2;
	profile->locations =
		ARENA_NEW(&profile->arena, struct profile_location, profile->location_count);
	for (size_t i = 0; i < tables->n_location; i++) {
		struct error *err =
			read_location(code, tables->location[i], &profile->locations[i]);
		if (err)
			return err;
	}
	reader->nowhere = (uint32_t)tables->n_location;
	profile->locations[reader->nowhere] =
		(struct profile_location){ .module = module_unknown(false, false) };
	add_lone_frame(code, &profile->locations[reader->nowhere], NULL);
	reader->gap = reader->nowhere + 1;
	profile->locations[reader->gap] = (struct profile_location){ .module = module_gap() };
	add_lone_frame(code, &profile->locations[reader->gap], module_gap()->symbol);
	return NULL;
}

// They are the file's strings, so that a label's index will do. The first mapping is the program.
static void make_texts(struct reader *reader, const struct module *modules)
{
	struct profile *profile = reader->part.profile;
	reader->program = (uint32_t)reader->tables->n_string_table;
	profile->text_count = reader->program + 1;
	profile->texts = ARENA_NEW(&profile->arena, const char *, profile->text_count);
	memcpy(profile->texts, reader->tables->string_table, reader->program * sizeof(char *));
	profile->texts[reader->program] =
		(reader->tables->n_mapping ? modules : module_unknown(false, false))->short_name;
}

struct error *read_code(struct reader *reader)
{
	struct profile *profile = reader->part.profile;
	struct code_reader code = {
		.reader = reader,
		.modules = ARENA_NEW(&profile->arena, struct module, reader->tables->n_mapping),
		.last_made = g_new0(uint32_t, reader->tables->n_function),
	};
	struct error *err = read_mappings(&code) ?: read_tables(&code);
	if (!err) {
		make_texts(reader, code.modules);
		profile->function_count = (uint32_t)code.functions.count;
		profile->functions = arena_copy(&profile->arena, code.functions.items,
						code.functions.count * sizeof(*profile->functions));
	}
	g_free(code.functions.items);
	g_free(code.last_made);
	return err;
}
