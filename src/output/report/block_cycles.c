#include "output/report/block_cycles.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/containers/hash_index.h"
#include "base/text.h"
#include "ingest/format/branch_flags.h"
#include "output/text/number_text.h"
#include "unwind/branch_history.h"

#define RANGE_WIDTH 70
#define MODULE_WIDTH 20

// From a branch's target up to and with the next branch that was taken.
struct block {
	const struct site *first, *last;
	uint32_t event;
	uint64_t cycles, runs;
};

struct block_table {
	struct hash_index index;
	VECTOR(struct block) all;
};

struct event_sum {
	uint64_t samples, branches, cycles;
};

// The sum, and each worker's state.
struct block_tally {
	struct unwinder *unwinder;
	struct block_table blocks;
	struct event_sum *events;
};

struct block_pass {
	const struct recording *recording;
	struct symcache *cache;
	const struct report_options *options;
	struct block_tally sum;
};

struct block_probe {
	const struct block *known, *wanted;
};

static bool is_block(const void *key, uint32_t item)
{
	const struct block_probe *probe = key;
	const struct block *a = &probe->known[item], *b = probe->wanted;
	return a->first == b->first && a->last == b->last && a->event == b->event;
}

static void add_block(struct block_table *table, const struct block *block)
{
	uint32_t hash = hash_u64((uint64_t)block->first->id << 32 | block->last->id);
	uint32_t at = hash_index_find(&table->index, hash, is_block,
				      &(struct block_probe){ table->all.items, block });
	if (at == HASH_INDEX_ABSENT) {
		hash_index_add(&table->index, hash);
		*VECTOR_PUSH(&table->all) = *block;
		return;
	}
	table->all.items[at].cycles += block->cycles;
	table->all.items[at].runs += block->runs;
}

static void tally_init(void *context, void *state)
{
	const struct block_pass *pass = context;
	struct block_tally *tally = state;
	tally->unwinder = unwinder_create(pass->recording, pass->cache,
					  &(struct unwind_options){ .max_stack = 1 });
	tally->events = g_new0(struct event_sum, pass->recording->events.all.count);
	hash_index_init(&tally->blocks.index, 0);
}

static void tally_deinit(struct block_tally *tally)
{
	unwinder_destroy(tally->unwinder);
	hash_index_deinit(&tally->blocks.index);
	g_free(tally->blocks.all.items);
	g_free(tally->events);
}

static void count_blocks(const void *context G_GNUC_UNUSED, void *state,
			 const struct chunk_item *item, const struct selected_sample *found)
{
	struct block_tally *tally = state;
	const struct sample *sample = &found->sample;
	struct event_sum *sum = &tally->events[item->event->index];
	sum->samples++;
	sum->branches += sample->branch_count;
	for (uint64_t i = 0; event_has_last_branches(item->layout) && i < sample->branch_count;
	     i++) {
		const struct branch *end = &sample->branches[i];
		uint16_t cycles = branch_cycles(end->flags);
		sum->cycles += cycles;
		if (!cycles || i + 1 == sample->branch_count || !end[1].to || end[1].to > end->from)
			continue;
		add_block(&tally->blocks,
			  &(struct block){
				  branch_end_site(tally->unwinder, item->task, sample, end[1].to),
				  branch_end_site(tally->unwinder, item->task, sample, end->from),
				  item->event->index, cycles, 1 });
	}
}

static void collect(void *context, void *state)
{
	struct block_pass *pass = context;
	struct block_tally *tally = state;
	for (size_t i = 0; i < tally->blocks.all.count; i++)
		add_block(&pass->sum.blocks, &tally->blocks.all.items[i]);
	for (size_t i = 0; i < pass->recording->events.all.count; i++) {
		pass->sum.events[i].samples += tally->events[i].samples;
		pass->sum.events[i].branches += tally->events[i].branches;
		pass->sum.events[i].cycles += tally->events[i].cycles;
	}
	tally_deinit(tally);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct block *a = left, *b = right;
	return COMPARE(b->cycles, a->cycles) ?: module_compare(a->first->module, b->first->module) ?:
		COMPARE(a->first->offset, b->first->offset) ?: COMPARE(a->last->offset, b->last->offset);
}

// Where the CPU has skipped branches, as those of an interrupt, the ends are of different code.
static bool is_straight(const struct block_pass *pass, const struct block *block)
{
	return block->first->module == block->last->module &&
	       symcache_function_extent(pass->cache, block->first).offset ==
		       symcache_function_extent(pass->cache, block->last).offset;
}

static void append_end(struct buffer *out, const struct block_pass *pass, const struct site *site)
{
	const struct site_names *names = symcache_names(pass->cache, site);
	if (names->frames->file) {
		text_append_printable(
			out, source_file_name(names->frames->file, &pass->options->query.settings));
		buffer_printf(out, ":%" PRIu32, names->frames->line);
	} else if (site_names_symbol(names)) {
		text_append_printable(out, site_names_symbol(names));
		buffer_printf(out, "+%" PRIu64, site->offset - names->symbol_offset);
	} else {
		buffer_printf(out, "%#" PRIx64, site->offset);
	}
}

static void append_cycles(struct buffer *out, uint64_t cycles, uint64_t whole, int share_width,
			  int width)
{
	buffer_printf(out, "  %*.2f%%  ", share_width - 1, percent_of(cycles, whole));
	if (cycles < 1000)
		buffer_printf(out, "%*" PRIu64, width, cycles);
	else if (cycles < 1000000)
		buffer_printf(out, "%*.1fK", width - 1, (double)cycles / 1e3);
	else
		buffer_printf(out, "%*.1fM", width - 1, (double)cycles / 1e6);
}

static void append_to_the_right(struct buffer *out, const char *text, size_t width)
{
	buffer_append_string(out, "  ");
	append_padding(out, ' ', width, (size_t)text_columns(text));
	buffer_append_string(out, text);
}

// `sum_of_means` is that of all the event's blocks.
static void append_row(struct buffer *out, const struct block_pass *pass, const struct block *block,
		       uint64_t sum_of_means)
{
	append_cycles(out, block->cycles, pass->sum.events[block->event].cycles, 15, 14);
	append_cycles(out, block->cycles / block->runs, sum_of_means, 11, 10);
	struct buffer range = { 0 };
	buffer_append_string(&range, "[");
	append_end(&range, pass, block->first);
	buffer_append_string(&range, " -> ");
	append_end(&range, pass, block->last);
	buffer_append_string(&range, "]");
	append_to_the_right(out, buffer_as_string(&range), RANGE_WIDTH);
	buffer_deinit(&range);
	g_autofree char *module = text_printable(block->first->module->short_name);
	append_to_the_right(out, module, MODULE_WIDTH);
	buffer_append_string(out, "\n");
}

static void append_heading(struct buffer *out, const struct event *event,
			   const struct event_sum *sum)
{
	buffer_printf(out, "# Samples: %" PRIu64 " of event '", sum->samples);
	text_append_printable(out, event->name);
	buffer_printf(out, "'\n# Event count (approx.): %" PRIu64 "\n#\n", sum->branches);
	buffer_printf(out,
		      "# Sampled Cycles%%  Sampled Cycles  Avg Cycles%%  Avg Cycles  %*s  %*s\n",
		      RANGE_WIDTH, "[Program Block Range]", MODULE_WIDTH, "Shared Object");
	buffer_append_string(out, "# ...............  ..............  ...........  ..........  ");
	append_repeated(out, '.', RANGE_WIDTH);
	buffer_append_string(out, "  ");
	append_repeated(out, '.', MODULE_WIDTH);
	buffer_append_string(out, "\n#\n");
}

static void append_table(struct buffer *out, const struct block_pass *pass, uint32_t event)
{
	const struct event_sum *sum = &pass->sum.events[event];
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	uint64_t sum_of_means = 0;
	for (size_t i = 0; i < pass->sum.blocks.all.count; i++) {
		struct block *block = &pass->sum.blocks.all.items[i];
		if (block->event != event || !is_straight(pass, block))
			continue;
		sum_of_means += block->cycles / block->runs;
		if (percent_of(block->cycles, sum->cycles) >= pass->options->outline.least_percent)
			g_ptr_array_add(rows, block);
	}
	if (!pass->options->is_quiet)
		append_heading(out, &pass->recording->events.all.items[event], sum);
	for (unsigned i = 0; i < rows->len; i++)
		append_row(out, pass, rows->pdata[i], sum_of_means);
	buffer_append_string(out, "\n");
}

static struct error *append_tables(struct buffer *out, struct block_pass *pass)
{
	struct block_table *blocks = &pass->sum.blocks;
	if (!blocks->all.count)
		return error_format("%s has no branches with cycles; record with `perf record -b`, "
				    "on a CPU that times them",
				    pass->recording->name);
	qsort(blocks->all.items, blocks->all.count, sizeof(struct block), heaviest_first);
	for (uint32_t event = 0; event < pass->recording->events.all.count; event++)
		if (pass->sum.events[event].cycles)
			append_table(out, pass, event);
	return NULL;
}

struct error *block_cycles_append(struct recording *recording, struct symcache *cache,
				  const struct selection_options *selection,
				  const struct report_options *options, struct progress *progress,
				  struct buffer *out)
{
	SCOPED(selection_destroy) struct selection *selected = NULL;
	struct error *err = selection_create(recording, cache, selection, &selected);
	if (err)
		return err;
	struct block_pass blocks = { recording, cache, .options = options };
	tally_init(&blocks, &blocks.sum);
	const struct sample_pass pass = {
		.context = &blocks,
		.selection = selected,
		.state_size = sizeof(struct block_tally),
		.begin = tally_init,
		.visit = count_blocks,
		.collect = collect,
	};
	err = sample_pass_run(&pass, recording, progress) ?: append_tables(out, &blocks);
	tally_deinit(&blocks.sum);
	return err;
}
