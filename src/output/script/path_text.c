#include "output/script/path_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "ingest/format/branch_flags.h"
#include "output/script/script_fields.h"
#include "output/text/number_text.h"
#include "unwind/branch_history.h"

#define LONGEST_BLOCK 16384 // In bytes. Beyond it, branches must be missing.
#define BLIND_REACH 128	    // How far to go if the sample lies before the last target.
#define BRANCH_TEXT_WIDTH 30

struct walk {
	struct buffer *out;
	const struct path_style *style;
	const struct task_view *task;
	const struct sample *sample;
	uint64_t cycles;
	// The function that was named last.
	const struct module *module;
	uint64_t function;
	// Where it stands.
	uint64_t address;
	const struct site *site;
	const struct sampled_instruction *instruction;
};

// False if the code there is not at hand.
static bool go_to(struct walk *walk, uint64_t address)
{
	walk->address = address;
	walk->site = branch_end_site(walk->style->unwinder, walk->task, walk->sample, address);
	walk->instruction = instruction_texts_get(walk->style->texts, walk->site);
	return walk->instruction->size;
}

static bool go_on(struct walk *walk)
{
	return go_to(walk, walk->address + walk->instruction->size);
}

static void append_source_line(const struct walk *walk, const char *before)
{
	const struct source_frame *frame =
		symcache_names(walk->style->texts->cache, walk->site)->frames;
	if (!frame->file)
		return;
	buffer_append_string(walk->out, before);
	text_append_printable(walk->out,
			      walk->style->full_source_path ? frame->file : basename(frame->file));
	buffer_printf(walk->out, ":%" PRIu32, frame->line);
}

static void name_new_function(struct walk *walk)
{
	const struct site *site = walk->site;
	const struct site_names *names = symcache_names(walk->style->texts->cache, site);
	if (!site_names_symbol(names) ||
	    (site->module == walk->module && names->symbol_offset == walk->function))
		return;
	walk->module = site->module;
	walk->function = names->symbol_offset;
	buffer_append_string(walk->out, "\t");
	text_append_printable(walk->out, site_names_symbol(names));
	if (site->offset != names->symbol_offset)
		buffer_printf(walk->out, "+%" PRIu64, site->offset - names->symbol_offset);
	buffer_append_string(walk->out, ":");
	if (walk->style->fields & FIELD_SRCLINE)
		append_source_line(walk, "\t");
	buffer_append_string(walk->out, "\n");
}

static void start_line(struct walk *walk, size_t width)
{
	struct buffer *out = walk->out;
	name_new_function(walk);
	buffer_printf(out, "\t%016" PRIx64 "\t", walk->address);
	size_t start = out->size;
	if (walk->style->fields & FIELD_BRSTACKDISASM) {
		instruction_append_assembly(out, walk->instruction, walk->address);
	} else {
		instruction_append_bytes(out, walk->instruction);
		buffer_append_string(out, " ");
	}
	append_padding(out, ' ', width, out->size - start);
	if (walk->style->fields & FIELD_BRSTACKINSNLEN)
		buffer_printf(out, "\tilen: %u", walk->instruction->size);
}

static void append_instruction(struct walk *walk)
{
	start_line(walk, 0);
	buffer_append_string(walk->out, "\n");
}

// `count` is that of the instructions since the branch before it, or 0 if that is unknown.
static void append_branch(struct walk *walk, uint64_t flags, unsigned count)
{
	struct buffer *out = walk->out;
	start_line(walk, BRANCH_TEXT_WIDTH);
	if (walk->style->fields & FIELD_SRCLINE) {
		buffer_append_string(out, "\t");
		append_source_line(walk, " srcline: ");
	}
	buffer_printf(out, "\t#%s%s%s%s", flags & BRANCH_PREDICTED ? " PRED" : "",
		      flags & BRANCH_MISPREDICTED ? " MISPRED" : "",
		      flags & BRANCH_IN_TRANSACTION ? " INTX" : "",
		      flags & BRANCH_ABORTS ? " ABORT" : "");
	uint16_t cycles = branch_cycles(flags);
	walk->cycles += cycles;
	if (cycles)
		buffer_printf(out, " %u cycles [%" PRIu64 "]", cycles, walk->cycles);
	if (cycles && count)
		buffer_printf(out, " %.2f IPC", (double)count / cycles);
	buffer_append_string(out, "\n");
}

static void append_block(struct walk *walk, uint64_t start, const struct branch *end)
{
	if (end->from - start > LONGEST_BLOCK || !go_to(walk, start))
		return;
	unsigned count = 1;
	for (bool has_code = true; has_code && walk->address < end->from;
	     has_code = go_on(walk), count++)
		append_instruction(walk);
	if (walk->address == end->from && walk->instruction->size)
		append_branch(walk, end->flags, count);
	else
		buffer_append_string(walk->out, "\tmismatch of LBR data and executable\n");
}

// The CPU may not have noted the last few branches yet.
static void append_last_block(struct walk *walk, uint64_t start)
{
	uint64_t ip = walk->sample->ip, length = ip < start ? BLIND_REACH : ip - start;
	if (length > LONGEST_BLOCK || !go_to(walk, start)) {
		if (go_to(walk, ip))
			append_instruction(walk);
		return;
	}
	do {
		append_instruction(walk);
		if (walk->instruction->always_leaves && walk->address != ip) {
			buffer_append_string(walk->out, "\t... not reaching sample ...\n");
			return;
		}
	} while (go_on(walk) && walk->address - start <= length);
}

void path_text_append(struct buffer *out, const struct path_style *style,
		      const struct task_view *task, const struct sample *sample)
{
	if (!sample->branch_count)
		return;
	struct walk walk = { out, style, task, .sample = sample };
	const struct branch *latest = sample->branches;
	const struct branch *at =
		latest + MIN(sample->branch_count - 1, style->most_blocks ?: UINT32_MAX);
	buffer_append_string(out, "\n");
	if (go_to(&walk, at->from))
		append_branch(&walk, at->flags, 0);
	for (; at > latest; at--)
		append_block(&walk, at->to, at - 1);
	if (latest->from != sample->ip && !(latest->flags & BRANCH_ABORTS))
		append_last_block(&walk, latest->to);
}
