#include "output/inject/live_conversion.h"

#include "base/pages.h"
#include "output/chunk_notes.h"
#include "output/hit_modules.h"
#include "output/inject/convert_sample.h"
#include "output/inject/perf_data_writer.h"
#include "unwind/chains/chain_roots.h"

#define HOST_PID (-1)
// Each flush writes the feature sections anew, so records are gathered.
#define MOST_UNWRITTEN_BYTES ((size_t)4 << 20)

struct converter {
	_Alignas(CACHE_LINE) struct selector *selector;
	struct symcache *cache;
	struct hit_modules hits;
	struct chain_roots roots;
	bool awaits_maps;
	struct conversion_counts counts;
	struct time_range times; // Of its current chunk's samples.
};

// While the pipeline runs, each worker has its converter, and the writing step all from `writer`
// on.
struct live_conversion {
	struct sink sink;
	struct symcache *cache;
	struct selection *selection;
	struct converter *converters;
	unsigned converter_count;

	struct perf_data_writer *writer;
	struct buffer unwritten;
	struct time_range times;
	GHashTable *modules;
};

#define NO_TIMES ((struct time_range){ UINT64_MAX, 0 })

static void widen(struct time_range *range, struct time_range other)
{
	*range =
		(struct time_range){ MIN(range->first, other.first), MAX(range->last, other.last) };
}

static bool may_get_further_later(const struct converter *converter, const struct stack *stack)
{
	if (!stack->stack_pointers) // It has no copy.
		return false;
	return stack->end == STACK_FILE_MISSING || stack->end == STACK_BUILD_ID_DIFFERS ||
	       (converter->awaits_maps && stack->end == STACK_NO_UNWIND_DATA && stack->depth &&
		stack->sites[stack->depth - 1]->module->kind == MODULE_ANONYMOUS);
}

static void count_stack(struct conversion_counts *counts, enum stack_end end)
{
	if (stack_end_is_recorded(end)) // As in the kernel's own threads.
		return;
	counts->stacks++;
	counts->complete_stacks += end == STACK_COMPLETE;
	counts->avoidable_cuts +=
		stack_end_is_incomplete(end) && end != STACK_NOT_COPIED && end != STACK_SWITCHING;
}

static void count_chain(struct converter *converter, const struct stack *stack)
{
	struct conversion_counts *counts = &converter->counts;
	struct symcache *cache = converter->cache;
	const struct site *last = stack->depth ? stack->sites[stack->depth - 1] : NULL;
	if (!last || last->module->in_kernel)
		return;
	bool is_whole = stack->end == STACK_RECORDED &&
			(chain_roots_include(&converter->roots, cache, last, last->id) ||
			 symcache_rule(cache, last).caller == CALLER_GONE);
	for (uint32_t i = 0; is_whole && i < stack->depth; i++)
		is_whole = !module_is_gap(stack->sites[i]->module);
	counts->stacks++;
	counts->complete_stacks += is_whole;
	counts->avoidable_cuts += stack->end == STACK_CHAIN_FULL || stack->end == STACK_CHAIN_SHORT;
}

static void add_unwound(struct converter *converter, const struct chunk_item *item,
			const struct selected_sample *found, struct buffer *out)
{
	count_stack(&converter->counts, found->stack.end);
	if (may_get_further_later(converter, &found->stack) ||
	    !event_has(item->layout, PERF_SAMPLE_CALLCHAIN)) {
		converter->counts.kept_copies++;
		trim_stack_copy(item, &found->sample, out);
	} else {
		empty_stack_copy(item, &found->sample, &found->stack, out);
	}
}

static void add_sample(struct converter *converter, const struct chunk_item *counter,
		       struct buffer *out)
{
	// The record as it was written, whichever of its counters have risen.
	struct chunk_item item = *counter;
	item.event = item.layout;
	item.settled = NULL;
	struct selected_sample found;
	if (!item.layout ||
	    selector_accept(converter->selector, &item, true, &found) != VERDICT_ADMITTED)
		return;
	converter->counts.samples++;
	hit_modules_add(&converter->hits, &found);
	uint64_t time = found.sample.origin.time;
	if (!time_is_made_up(time))
		widen(&converter->times, (struct time_range){ time, time });
	if (event_is_convertible(item.layout)) {
		add_unwound(converter, &item, &found, out);
		return;
	}
	if (event_has(item.layout, PERF_SAMPLE_CALLCHAIN))
		count_chain(converter, &found.stack);
	buffer_append(out, item.record, item.record->size);
}

static void consume(struct sink *sink, unsigned worker, const struct chunk *chunk,
		    struct buffer *out)
{
	const struct live_conversion *conversion = CONTAINER_OF(sink, struct live_conversion, sink);
	struct converter *converter = &conversion->converters[worker];
	converter->times = NO_TIMES;
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		if (item.is_repeat || perf_data_writer_replaces(item.record->type))
			continue;
		if (item.record->type == PERF_RECORD_SAMPLE)
			add_sample(converter, &item, out);
		else
			buffer_append(out, item.record, record_extent(item.record));
	}
	struct buffer notes = { 0 };
	buffer_append(&notes, &converter->times, sizeof(converter->times));
	buffer_append(&notes, converter->hits.fresh.items,
		      converter->hits.fresh.count * sizeof(const struct module *));
	converter->hits.fresh.count = 0;
	chunk_notes_attach(out, notes.data, notes.size);
	buffer_deinit(&notes);
}

static struct error *list_build_id(struct live_conversion *conversion, const struct module *module)
{
	if (!g_hash_table_add(conversion->modules, (void *)module) || module->in_guest)
		return NULL;
	// To read the kernel's symbols would keep perf waiting.
	const struct build_id_record entry = {
		.pid = HOST_PID,
		.cpumode = module->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.id = module->in_kernel ? module->build_id
					: symcache_build_id(conversion->cache, module),
		.path = module->path,
	};
	return perf_data_writer_add_build_id(conversion->writer, &entry);
}

static struct error *gather(struct sink *sink, const struct buffer *out)
{
	struct live_conversion *conversion = CONTAINER_OF(sink, struct live_conversion, sink);
	size_t size;
	struct cursor notes = chunk_notes_detach(out, &size);
	uint64_t first = cursor_u64(&notes), last = cursor_u64(&notes);
	widen(&conversion->times, (struct time_range){ first, last });
	struct error *err = NULL;
	while (!err && cursor_left(&notes)) {
		const struct module *module;
		memcpy(&module, cursor_take(&notes, 1, sizeof(module)), sizeof(module));
		err = list_build_id(conversion, module);
	}
	buffer_append(&conversion->unwritten, out->data, size);
	return err || conversion->unwritten.size < MOST_UNWRITTEN_BYTES
		       ? err
		       : live_conversion_flush(conversion);
}

struct error *live_conversion_flush(struct live_conversion *conversion)
{
	struct bytes records = { conversion->unwritten.data, conversion->unwritten.size };
	conversion->unwritten.size = 0;
	if (conversion->times.last)
		perf_data_writer_set_sample_times(conversion->writer, conversion->times);
	return records.size ? perf_data_writer_extend(conversion->writer, records) : NULL;
}

struct error *live_conversion_write_features(struct live_conversion *conversion)
{
	return perf_data_writer_extend(conversion->writer, (struct bytes){ 0 });
}

struct error *live_conversion_create(const struct recording *recording, struct symcache *cache,
				     const struct live_conversion_options *options,
				     struct live_conversion **ret)
{
	unsigned count = pool_size(recording->run->pool);
	SCOPED(live_conversion_destroy)
	struct live_conversion *conversion = g_new(struct live_conversion, 1);
	*conversion = (struct live_conversion){
		.sink = { .order = CHUNKS_IN_FILE_ORDER, .consume = consume, .write = gather },
		.cache = cache,
		.converters = pages_alloc_zeroed(count * sizeof(struct converter)),
		.converter_count = count,
		.times = NO_TIMES,
		.modules = g_hash_table_new(NULL, NULL),
	};
	struct selection_options selecting = options->selection;
	selecting.unwind.keeps_first_frame = true;
	struct error *err = selection_create(recording, cache, &selecting, &conversion->selection);
	for (unsigned i = 0; !err && i < count; i++)
		conversion->converters[i] = (struct converter){
			.selector = selector_create(conversion->selection, i),
			.cache = cache,
			.awaits_maps = options->awaits_maps,
		};
	struct perf_data_shape shape = { .is_pipe_layout = options->is_pipe };
	err = err ?: perf_data_writer_create(recording, shape, options->to, &conversion->writer);
	err = err ?: live_conversion_write_features(conversion);
	if (!err)
		*ret = TAKE(conversion);
	return err;
}

void live_conversion_destroy(struct live_conversion *conversion)
{
	for (unsigned i = 0; i < conversion->converter_count; i++) {
		hit_modules_deinit(&conversion->converters[i].hits);
		g_free(conversion->converters[i].roots.answers.items);
	}
	g_free(conversion->converters);
	g_clear_pointer(&conversion->selection, selection_destroy);
	g_clear_pointer(&conversion->writer, perf_data_writer_destroy);
	buffer_deinit(&conversion->unwritten);
	g_hash_table_unref(conversion->modules);
	g_free(conversion);
}

struct sink *live_conversion_sink(struct live_conversion *conversion)
{
	return &conversion->sink;
}

struct conversion_counts live_conversion_counts(const struct live_conversion *conversion)
{
	struct conversion_counts sum = { 0 };
	for (unsigned i = 0; i < conversion->converter_count; i++) {
		const struct conversion_counts *counts = &conversion->converters[i].counts;
		sum.samples += counts->samples;
		sum.kept_copies += counts->kept_copies;
		sum.stacks += counts->stacks;
		sum.complete_stacks += counts->complete_stacks;
		sum.avoidable_cuts += counts->avoidable_cuts;
	}
	return sum;
}

GHashTable *live_conversion_modules(const struct live_conversion *conversion)
{
	return conversion->modules;
}
