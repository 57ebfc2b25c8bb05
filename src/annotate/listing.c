#include "annotate/listing.h"

#include <inttypes.h>

#include "base/advice.h"
#include "symcache/data_access.h"

#define LARGEST_FUNCTION (16 << 20)
#define BYTES_COLUMN 8 // Few instructions are longer.

struct builder {
	const struct annotator *annotator;
	const struct hits *hits;
	struct listing *listing;
	time_t binary_modified;
	size_t next_hit;
	const struct site_names *last_origin;
	size_t last_source; // The index of the line that heads the latest instruction, or SIZE_MAX.
};

static const struct site_names *names_at(const struct annotator *annotator,
					 const struct module *module, uint64_t offset)
{
	return symcache_names(annotator->cache,
			      symcache_site(annotator->cache, module, offset, false));
}

static const char *real_name(const struct site_names *names)
{
	return names->frames[names->frame_count - 1].name;
}

static int compare_frames(const struct source_frame *a, const struct source_frame *b)
{
	return g_strcmp0(a->file, b->file) ?: COMPARE(a->line, b->line) ?: g_strcmp0(a->name, b->name);
}

// By what a source line shows: the innermost place, and the line of the real function.
static int compare_origins(const struct site_names *a, const struct site_names *b)
{
	return compare_frames(a->frames, b->frames)
		       ?: compare_frames(&a->frames[a->frame_count - 1],
					 &b->frames[b->frame_count - 1]);
}

static const char *source_text(struct builder *builder, const struct source_frame *place)
{
	const struct source_file *file =
		place->file ? source_files_find(builder->annotator->sources, place->file) : NULL;
	if (!file)
		return "";
	if (source_file_is_stale(builder->annotator->sources, file, builder->binary_modified)) {
		builder->listing->changed_source = place->file;
		return "";
	}
	g_autofree char *text = g_strdup(source_file_line(file, place->line) ?: "");
	return arena_strdup(&builder->listing->texts, g_strstrip(g_strdelimit(text, "\t", ' ')));
}

static void add_source_line(struct builder *builder, const struct listing_line *instruction)
{
	const struct site_names *origin = instruction->origin;
	if (builder->last_origin ? compare_origins(builder->last_origin, origin) == 0
				 : !origin->frames->file)
		return;
	struct listing_line line = {
		.kind = LINE_SOURCE,
		.text = source_text(builder, origin->frames),
		.origin = origin,
		.address = instruction->address,
		.offset = instruction->offset,
	};
	builder->last_origin = origin;
	builder->last_source = builder->listing->lines->len;
	g_array_append_val(builder->listing->lines, line);
}

// The next hits that lie before `end`.
static struct hit_tally take_hits(struct builder *builder, uint64_t end)
{
	struct hit_tally sum = { 0 };
	for (; builder->next_hit < builder->hits->count; builder->next_hit++) {
		const struct hit *hit = &builder->hits->items[builder->next_hit];
		const struct module *module = hit->location->module,
				    *own = builder->listing->module;
		if ((module != own && module_compare(module, own) != 0) ||
		    hit->location->offset >= end)
			break;
		hit_tally_add(&sum, hit->tally);
	}
	return sum;
}

// Appends " <function+0x12>", and makes the line lead there.
static void name_target(const struct builder *builder, uint64_t target, struct listing_line *line,
			GString *text)
{
	const struct listing *listing = builder->listing;
	uint64_t offset = listing->offset + (target - listing->address);
	// In another segment, the offset may be that of something else.
	struct code_place place;
	if (!symcache_place(builder->annotator->cache, listing->module, offset, &place) ||
	    place.address != target)
		return;
	const struct site_names *names = names_at(builder->annotator, listing->module, offset);
	if (!real_name(names))
		return;
	line->has_target = true;
	line->target_offset = offset;
	g_string_append_printf(text, " <%s", real_name(names));
	if (offset != names->symbol_offset)
		g_string_append_printf(text, "+0x%" PRIx64, offset - names->symbol_offset);
	g_string_append_c(text, '>');
}

static void prepend_bytes(GString *text, const uint8_t *code, size_t size)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	for (size_t i = 0; i < MAX(size, BYTES_COLUMN); i++)
		if (i < size)
			g_string_append_printf(bytes, "%02x ", code[i]);
		else
			g_string_append(bytes, "   ");
	g_string_prepend(text, bytes->str);
}

static void append_data_type(const struct builder *builder, uint64_t offset, GString *text)
{
	struct data_access access = site_data_access(
		symcache_site(builder->annotator->cache, builder->listing->module, offset, false));
	if (access.type == &unknown_data_type || access.is_of_previous)
		return;
	struct buffer note = { 0 };
	buffer_printf(&note, "    # data-type: %s", access.type->name);
	if (access.type->member_count > 1) {
		buffer_printf(&note, " +%#" PRIx64 " (", access.offset);
		data_access_append_member(&note, access);
		buffer_append_string(&note, ")");
	}
	g_string_append(text, buffer_as_string(&note));
	buffer_deinit(&note);
}

static void add_instruction(struct builder *builder, const uint8_t *code, uint64_t position,
			    const struct disassembly *instruction)
{
	struct listing *listing = builder->listing;
	struct listing_line line = {
		.kind = LINE_INSTRUCTION,
		.address = listing->address + position,
		.offset = listing->offset + position,
	};
	line.tally = take_hits(builder, line.offset + instruction->size);
	line.origin = names_at(builder->annotator, listing->module, line.offset);
	g_autoptr(GString) text = g_string_new(instruction->text);
	if (instruction->has_target) {
		g_string_append_printf(text, "%" PRIx64, instruction->target);
		name_target(builder, instruction->target, &line, text);
	}
	if (builder->annotator->shows_types)
		append_data_type(builder, line.offset, text);
	if (builder->annotator->shows_bytes)
		prepend_bytes(text, code + position, instruction->size);
	line.text = arena_strdup(&listing->texts, text->str);

	add_source_line(builder, &line);
	if (builder->last_source != SIZE_MAX)
		hit_tally_add(
			&g_array_index(listing->lines, struct listing_line, builder->last_source)
				 .tally,
			line.tally);
	hit_tally_add(&listing->tally, line.tally);
	g_array_append_val(listing->lines, line);
}

static int by_origin(const void *a, const void *b)
{
	const struct listing_line *left = a, *right = b;
	return compare_origins(left->origin, right->origin);
}

static int by_heat(const void *a, const void *b)
{
	const struct listing_line *left = a, *right = b;
	return COMPARE(right->tally.period, left->tally.period) ?: by_origin(a, b);
}

// GLib's sort is stable, so each line of the summary keeps the address of its hottest part.
static GArray *summarize(const GArray *lines)
{
	GArray *summary = g_array_new(FALSE, FALSE, sizeof(struct listing_line));
	for (unsigned i = 0; i < lines->len; i++) {
		const struct listing_line *line = &g_array_index(lines, struct listing_line, i);
		if (line->kind == LINE_SOURCE && (line->tally.samples || line->tally.period))
			g_array_append_val(summary, *line);
	}
	g_array_sort(summary, by_heat);
	g_array_sort(summary, by_origin);
	struct listing_line *items = (struct listing_line *)summary->data;
	unsigned kept = 0;
	for (unsigned i = 0; i < summary->len; i++) {
		if (kept && by_origin(&items[kept - 1], &items[i]) == 0)
			hit_tally_add(&items[kept - 1].tally, items[i].tally);
		else
			items[kept++] = items[i];
	}
	g_array_set_size(summary, kept);
	g_array_sort(summary, by_heat);
	return summary;
}

static struct error *no_code(const struct module *module)
{
	if (module->kind == MODULE_KERNEL)
		return error_format("the kernel's code was not found%s",
				    advice_text(ADVICE_FIND_KERNEL_CODE));
	if (module->kind == MODULE_FILE || module->kind == MODULE_VDSO)
		return error_format("the recorded build of %s was not found%s", module->path,
				    advice_text(ADVICE_FIND_BINARY));
	return error_format("the code of %s is in no file", module->short_name);
}

static struct error *disassemble(struct builder *builder, uint16_t elf_machine)
{
	const struct listing *listing = builder->listing;
	if (listing->size > LARGEST_FUNCTION)
		return error_format("it is larger than %d MB", LARGEST_FUNCTION >> 20);
	g_autofree uint8_t *code = g_malloc(listing->size);
	if (!symcache_instructions(builder->annotator->cache, listing->module, listing->offset,
				   code, listing->size))
		return no_code(listing->module);
	SCOPED(disassembler_destroy) struct disassembler *disassembler = NULL;
	struct error *err =
		disassembler_create(elf_machine, builder->annotator->syntax, &disassembler);
	if (err)
		return err;
	struct disassembly instruction;
	for (uint64_t at = 0; at < listing->size; at += instruction.size) {
		disassembler->decode(disassembler, code + at, listing->size - at,
				     listing->address + at, &instruction);
		add_instruction(builder, code, at, &instruction);
	}
	return NULL;
}

// The profile's name for the function, if that has a tag.
static const char *tagged_name(const struct hits *hits, const struct module *module,
			       const struct site_names *names)
{
	size_t first = hits_search(hits, module, names->symbol_offset);
	if (first == hits->count)
		return NULL;
	const struct profile_location *at = hits->items[first].location;
	const struct profile_function *function =
		&hits->profile->functions[at->frames[at->frame_count - 1].function];
	bool is_inside =
		at->module == module && at->offset - names->symbol_offset < names->symbol_size;
	return is_inside && function->plain_name && !function->is_inlined ? function->name : NULL;
}

struct error *listing_create(const struct annotator *annotator, const struct hits *hits,
			     const struct module *module, uint64_t offset, struct listing **ret)
{
	struct code_place place;
	if (!symcache_place(annotator->cache, module, offset, &place))
		return no_code(module);
	const struct site_names *names = names_at(annotator, module, offset);
	if (!real_name(names) || !names->symbol_size)
		return error_format("%s has no symbol that says where it starts and ends",
				    module->path);

	SCOPED(listing_destroy) struct listing *listing = g_new(struct listing, 1);
	*listing = (struct listing){
		.name = tagged_name(hits, module, names) ?: real_name(names),
		.module = module,
		.event = hits->event,
		.address = place.address - (offset - names->symbol_offset),
		.offset = names->symbol_offset,
		.size = names->symbol_size,
		.lines = g_array_new(FALSE, FALSE, sizeof(struct listing_line)),
	};
	struct builder builder = {
		.annotator = annotator,
		.hits = hits,
		.listing = listing,
		.binary_modified = place.modified,
		.next_hit = hits_search(hits, module, listing->offset),
		.last_source = SIZE_MAX,
	};
	struct error *err = disassemble(&builder, place.elf_machine);
	if (err)
		return err;
	listing->summary = summarize(listing->lines);
	*ret = TAKE(listing);
	return NULL;
}

void listing_destroy(struct listing *listing)
{
	g_array_unref(listing->lines);
	g_clear_pointer(&listing->summary, g_array_unref);
	arena_deinit(&listing->texts);
	g_free(listing);
}

const struct listing_line *listing_summary_line(const struct listing *listing,
						const struct site_names *origin)
{
	for (unsigned i = 0; i < listing->summary->len; i++) {
		const struct listing_line *line =
			&g_array_index(listing->summary, struct listing_line, i);
		if (compare_origins(line->origin, origin) == 0)
			return line;
	}
	return NULL;
}
