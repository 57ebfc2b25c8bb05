#include "output/script/frame_text.h"

#include <inttypes.h>

#include "base/run/filter_rule.h"
#include "base/text.h"
#include "output/script/script_fields.h"
#include "output/text/number_text.h"
#include "symcache/common/shared_table.h"

struct frame_texts {
	struct symcache *cache;
	struct frame_style style;
	struct shared_table *table; // By site, and by whether it stands alone. The cache's.
};

// One allocation, with the text after the offsets.
struct frame_text {
	struct shared_entry entry;
	// The one in the text. Another process may have the same site at another.
	uint64_t address;
	const uint8_t *text;
	uint32_t size, size_without_source_line;
	uint32_t address_count;
	bool ends_stack;
	uint32_t address_offsets[];
};

struct draft {
	struct buffer text;
	size_t size_without_source_line;
	bool ends_stack;
	VECTOR(uint32_t) address_offsets;
};

struct frame_texts *frame_texts_create(struct symcache *cache, const struct frame_style *style)
{
	struct frame_texts *texts = g_new(struct frame_texts, 1);
	*texts = (struct frame_texts){ cache, *style, symcache_add_table(cache) };
	return texts;
}

void frame_texts_destroy(struct frame_texts *texts)
{
	g_free(texts);
}

void frame_printer_deinit(struct frame_printer *printer)
{
	g_free(printer->in_stacks.items);
	g_free(printer->alone.items);
}

static const char *kernel_path(struct symcache *cache, const struct site *site)
{
	bool has_vmlinux =
		site->module->kind == MODULE_KERNEL &&
		symcache_place(cache, site->module, site->offset, &(struct code_place){ 0 });
	return (has_vmlinux ? symcache_module_file(cache, site->module).path : NULL)
		       ?: site->module->path;
}

static void append_module(struct buffer *out, const struct frame_texts *texts,
			  const struct site *site)
{
	unsigned fields = texts->style.fields;
	const struct module *module = site->module;
	buffer_append_string(out, " (");
	text_append_printable(out, texts->style.shows_kernel_paths ? kernel_path(texts->cache, site)
								   : module_label(module));
	if ((fields & FIELD_DSOFF) && (module->kind == MODULE_FILE || module->kind == MODULE_VDSO))
		buffer_printf(out, "+0x%" PRIx64, site->offset);
	buffer_append_string(out, ")");
}

static void append_source_line(struct buffer *out, const struct frame_style *style,
			       const struct site *site, const struct source_frame *frame)
{
	if (site->module->kind == MODULE_UNKNOWN)
		return;
	buffer_append_string(out, "\n  ");
	if (!frame->file) {
		text_append_printable(out, site->module->short_name);
		buffer_printf(out, "[%" PRIx64 "]", site->offset);
		return;
	}
	text_append_printable(out, style->full_source_path ? frame->file : basename(frame->file));
	buffer_printf(out, ":%" PRIu32, frame->line);
}

struct function_line {
	const struct site *site;
	uint64_t address, offset_in_symbol;
	struct source_frame frame;
	bool is_inlined;
};

static void draft_function(struct draft *draft, const struct frame_texts *texts,
			   const struct function_line *line)
{
	const struct frame_style *style = &texts->style;
	struct buffer *out = &draft->text;
	*VECTOR_PUSH(&draft->address_offsets) = (uint32_t)out->size;
	address_text(line->address, buffer_reserve(out, ADDRESS_WIDTH));
	out->size += ADDRESS_WIDTH;
	if (style->fields & FIELD_SYM) {
		buffer_append_string(out, " ");
		text_append_printable(out, line->frame.name ?: "[unknown]");
		if (line->frame.name && (style->fields & FIELD_SYMOFF))
			buffer_printf(out, "+0x%" PRIx64, line->offset_in_symbol);
	}
	if ((style->fields & FIELD_DSO) && !line->is_inlined)
		append_module(out, texts, line->site);
	draft->size_without_source_line = out->size;
	if (style->fields & FIELD_SRCLINE)
		append_source_line(out, style, line->site, &line->frame);
	if (line->is_inlined)
		buffer_append_string(out, " (inlined)");
}

static void draft_site(struct draft *draft, const struct frame_texts *texts,
		       const struct site *site, uint64_t address, bool is_alone)
{
	const struct site_names *names = symcache_names(texts->cache, site);
	const struct source_frame *real = &names->frames[names->frame_count - 1];
	struct function_line line = { site, address, site->offset - names->symbol_offset,
				      names->frames[0], false };
	if (is_alone) {
		line.frame.name = site_names_symbol(names);
		draft_function(draft, texts, &line);
		return;
	}
	const struct filter *last_frames = texts->style.last_frames;
	for (const struct source_frame *frame = names->frames; frame <= real && !draft->ends_stack;
	     frame++) {
		draft->ends_stack = last_frames && filter_admits_function(last_frames, frame->name,
									  frame->declaration);
		if (!filter_shows_frame(texts->style.filter, site->module, frame->name))
			continue;
		line.frame = *frame;
		line.is_inlined = frame != real;
		if (!line.is_inlined)
			line.frame.name = site_names_symbol(names);
		buffer_append_string(&draft->text, "\t");
		draft_function(draft, texts, &line);
		buffer_append_string(&draft->text, "\n");
	}
}

static const struct frame_text *shared_text(struct frame_texts *texts, const struct site *site,
					    uint64_t address, bool is_alone)
{
	struct shared_key key = { .object = site, .flag = is_alone };
	const struct frame_text *known = shared_table_find(texts->table, key);
	if (known)
		return known;
	struct draft draft = { 0 };
	draft_site(&draft, texts, site, address, is_alone);

	size_t count = draft.address_offsets.count;
	struct frame_text *text =
		g_malloc(sizeof(*text) + count * sizeof(uint32_t) + draft.text.size);
	uint8_t *bytes = (uint8_t *)(text->address_offsets + count);
	*text = (struct frame_text){
		.address = address,
		.text = bytes,
		.size = (uint32_t)draft.text.size,
		.size_without_source_line = (uint32_t)draft.size_without_source_line,
		.address_count = (uint32_t)count,
		.ends_stack = draft.ends_stack,
	};
	if (count) {
		memcpy(text->address_offsets, draft.address_offsets.items,
		       count * sizeof(uint32_t));
		memcpy(bytes, draft.text.data, draft.text.size);
	}
	buffer_deinit(&draft.text);
	g_free(draft.address_offsets.items);
	return shared_table_add(texts->table, key, &text->entry);
}

static inline void copy_text(const struct frame_text *text, size_t size, uint64_t address,
			     struct buffer *out)
{
	uint8_t *copy = memcpy(buffer_reserve(out, size), text->text, size);
	out->size += size;
	if (address == text->address)
		return;
	uint8_t digits[ADDRESS_WIDTH];
	address_text(address, digits);
	for (uint32_t i = 0; i < text->address_count; i++)
		memcpy(copy + text->address_offsets[i], digits, ADDRESS_WIDTH);
}

void frame_printer_stack(struct frame_printer *printer, const struct stack *stack,
			 struct buffer *out)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame_text **slot =
			VECTOR_REACH(&printer->in_stacks, stack->site_ids[i]);
		if (G_UNLIKELY(!*slot))
			*slot = shared_text(printer->texts, stack->sites[i], stack->addresses[i],
					    false);
		copy_text(*slot, (*slot)->size, stack->addresses[i], out);
		if (G_UNLIKELY((*slot)->ends_stack))
			break;
	}
}

void frame_printer_address(struct frame_printer *printer, const struct site *site, uint64_t address,
			   bool with_source_line, struct buffer *out)
{
	const struct frame_text **slot = VECTOR_REACH(&printer->alone, site->id);
	if (G_UNLIKELY(!*slot))
		*slot = shared_text(printer->texts, site, address, true);
	copy_text(*slot, with_source_line ? (*slot)->size : (*slot)->size_without_source_line,
		  address, out);
}
