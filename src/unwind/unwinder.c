#include "unwind/unwinder.h"

#include "base/pages.h"
#include "base/prefetch.h"
#include "ingest/header/chain_traits.h"
#include "unwind/chains/converted_chain.h"
#include "unwind/chains/leaf_caller.h"
#include "unwind/chains/recorded_chain.h"
#include "unwind/chains/sampled_leaf.h"
#include "unwind/look_ahead.h"
#include "unwind/sites/contexts.h"
#include "unwind/stitch/stitches.h"

#define MOST_PREFETCHED_BYTES 16384
#define ROOT_SLOTS 256
#define MOST_ADDED_FRAMES 8 // Gaps and the like, beyond the limits on reading and walking.

#define TRACEPOINT_SLOTS 64

struct unwinder {
	// A tracepoint fires at one place, or at a few. By its event, the last of them.
	struct last_leaf {
		uint64_t address, space;
		const struct site *site;
		uint32_t id;
	} last_leaves[TRACEPOINT_SLOTS];
	struct last_leaf walked_leaf; // Where the last early walk began.
	struct site_cache cache;
	struct frames frames;
	struct function_table functions;
	struct hidden_callers hidden_callers;
	struct known_callers known_callers;
	struct chain_roots chain_roots;
	struct map_checks *map_checks;
	struct unwind_options options;
	const struct arch *arches[PERF_SAMPLE_REGS_ABI_64 + 1];
	struct chain_traits chains;
	uint64_t ends[STACK_END_COUNT], stacks, general_stacks;
	// The stack pointer of a thread's outermost frame, by its id. Only a hint.
	uint64_t roots[ROOT_SLOTS];
	struct look_ahead *ahead; // NULL until a stack copy comes.
	struct arena arena;
};

struct unwinder *unwinder_create(const struct recording *recording, struct symcache *cache,
				 const struct unwind_options *options)
{
	struct unwinder *unwinder = pages_alloc_zeroed(sizeof(*unwinder));
	site_cache_init(&unwinder->cache, cache);
	function_table_init(&unwinder->functions, &unwinder->cache);
	hidden_callers_init(&unwinder->hidden_callers, &unwinder->functions);
	unwinder->map_checks = recording->map_checks;
	unwinder->options = *options;
	unwinder->chains = recording_chain_traits(recording);
	for (size_t abi = 0; abi < G_N_ELEMENTS(unwinder->arches); abi++)
		unwinder->arches[abi] = arch_of_task(recording->elf_machine, abi);
	// The recorded chain is read whole, and cut once it has been mended.
	size_t room = MOST_RECORDED_FRAMES + MOST_ADDED_FRAMES + (size_t)options->max_stack;
	unwinder->frames = (struct frames){
		.addresses = ARENA_NEW(&unwinder->arena, uint64_t, room),
		.sites = ARENA_NEW(&unwinder->arena, const struct site *, room),
		.site_ids = ARENA_NEW(&unwinder->arena, uint32_t, room),
		.is_interrupted = ARENA_NEW(&unwinder->arena, bool, room),
		.stack_pointers = ARENA_NEW(&unwinder->arena, uint64_t, room),
	};
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	hidden_callers_deinit(&unwinder->hidden_callers);
	function_table_deinit(&unwinder->functions);
	site_cache_deinit(&unwinder->cache);
	arena_deinit(&unwinder->arena);
	g_free(unwinder->chain_roots.answers.items);
	g_free(unwinder->ahead);
	g_free(unwinder);
}

const struct known_callers *unwinder_known_callers(const struct unwinder *unwinder)
{
	return &unwinder->known_callers;
}

const struct site *unwinder_site(struct unwinder *unwinder, const struct task_view *task,
				 unsigned cpumode, uint64_t address)
{
	struct code_context context = context_of_cpumode(task, cpumode);
	unwinder->cache.lookups++;
	return site_cache_find(&unwinder->cache, &context, address, false)->site;
}

__attribute__((noinline)) static const struct site *find_leaf(struct unwinder *unwinder,
							      const struct chunk_item *item,
							      const struct sample *sample,
							      uint32_t *id)
{
	struct code_context context = context_of_cpumode(item->task, sample->cpumode);
	const struct cached_site *leaf =
		site_cache_find(&unwinder->cache, &context, sample->ip, false);
	*id = leaf->id;
	return leaf->site;
}

const struct site *unwinder_leaf(struct unwinder *unwinder, const struct chunk_item *item,
				 const struct sample *sample, uint32_t *id)
{
	unwinder->cache.lookups++;
	const struct last_leaf *walked = &unwinder->walked_leaf;
	if (walked->site && walked->address == sample->ip &&
	    sample->cpumode == PERF_RECORD_MISC_USER &&
	    walked->space == address_space_serial(item->task->user)) {
		*id = walked->id;
		return walked->site;
	}
	if (!item->layout->trace_format || sample->cpumode != PERF_RECORD_MISC_KERNEL)
		return find_leaf(unwinder, item, sample, id);
	struct last_leaf *last = &unwinder->last_leaves[item->layout->index % TRACEPOINT_SLOTS];
	uint64_t space = address_space_serial(item->task->kernel);
	if (last->address != sample->ip || last->space != space || !last->site) {
		*last = (struct last_leaf){ .address = sample->ip, .space = space };
		last->site = find_leaf(unwinder, item, sample, &last->id);
	}
	*id = last->id;
	return last->site;
}

// Its `arch` is NULL if we do not know the CPU.
static struct walk walk_of(struct unwinder *unwinder, const struct chunk_item *item,
			   const struct sample *sample, struct code_context *context)
{
	bool abi_is_known = sample->register_abi < G_N_ELEMENTS(unwinder->arches);
	*context = context_of_cpumode(item->task, PERF_RECORD_MISC_USER);
	return (struct walk){
		.arch = abi_is_known ? unwinder->arches[sample->register_abi] : NULL,
		.cache = &unwinder->cache,
		.context = context,
		.register_mask = item->layout->attr.sample_regs_user,
		.registers = sample->registers,
		.copy = { .bytes = sample->stack, .is_full = sample->stack_is_full },
		.limit = unwinder->frames.depth + unwinder->options.max_stack,
	};
}

static bool has_link_register(const struct unwinder *unwinder, const struct sample *sample)
{
	const struct arch *arch =
		sample->registers && sample->register_abi < G_N_ELEMENTS(unwinder->arches)
			? unwinder->arches[sample->register_abi]
			: NULL;
	return arch && arch->link != NO_REGISTER;
}

static void insert_caller_from_link(struct unwinder *unwinder, const struct chunk_item *item,
				    const struct sample *sample)
{
	struct code_context context;
	struct walk walk = walk_of(unwinder, item, sample, &context);
	walk.limit = unwinder->frames.depth + 1;
	leaf_caller_insert(&walk, &unwinder->frames);
}

// Each return address tells where the next one is, so a walk would wait for memory at every frame.
// To fetch the whole copy at once takes less time than a few of those waits.
// Above the root lie the environment or the thread's own variables, which are half of many copies.
static void prefetch_copy(struct bytes copy, uint64_t root_offset)
{
	size_t size = MIN(MIN(copy.size, root_offset), MOST_PREFETCHED_BYTES);
	for (size_t at = 0; at < size; at += CACHE_LINE)
		prefetch(copy.data + at);
}

static bool is_in_exec(const struct walk *walk, const struct chunk_item *item,
		       const struct sample *sample)
{
	if (!cpumode_is_kernel(sample->cpumode))
		return false;
	// A recording that begins with an exec never learns of the old program's mappings.
	return context_enter_exec(walk->context, item->task, sample->cpumode, walk->pc) ||
	       (!sample->stack.size && !site_cache_is_mapped(walk->cache, walk->context, walk->pc));
}

// It may be any word of the stack, even a secret, and would outlive the copy in all that we write.
static void blank_unmapped_caller(const struct walk *walk, uint32_t first, struct frames *frames)
{
	uint32_t last = frames->depth - 1;
	if (last == first || frames->sites[last]->module->kind != MODULE_UNKNOWN)
		return;
	frames->depth = last;
	frames_push(frames, 0, site_cache_find(walk->cache, walk->context, 0, false), false);
}

__attribute__((noinline)) static enum stack_end
walk_alone(struct unwinder *unwinder, const struct chunk_item *item, const struct sample *sample)
{
	struct frames *frames = &unwinder->frames;
	struct code_context context;
	struct walk walk = walk_of(unwinder, item, sample, &context);
	const struct arch *arch = walk.arch;
	if (!arch || !walk_sampled_register(&walk, arch->pc_bit, &walk.pc) ||
	    !walk_sampled_register(&walk, arch->register_bits[arch->sp], &walk.copy.start))
		return STACK_UNSUPPORTED_CPU;
	if (!unwinder->options.max_stack)
		return STACK_AT_LIMIT;
	uint64_t *root = &unwinder->roots[(uint32_t)sample->origin.tid % ROOT_SLOTS];
	prefetch_copy(sample->stack, *root - walk.copy.start);
	if (is_in_exec(&walk, item, sample)) {
		frames->stack_pointers[frames->depth] = walk.copy.start;
		frames_push(frames, walk.pc, site_cache_find(walk.cache, &context, walk.pc, false),
			    true);
		return STACK_IN_EXEC;
	}
	uint32_t first = frames->depth;
	enum stack_end end;
	if (!walk_fast(&walk, frames, &end)) {
		unwinder->general_stacks++;
		end = walk_general(&walk, frames);
	}
	if (end == STACK_COMPLETE)
		*root = frames->stack_pointers[frames->depth - 1];
	if (end == STACK_UNMAPPED || end == STACK_ON_OTHER_STACK)
		blank_unmapped_caller(&walk, first, frames);
	return end;
}

static bool take_early_walk(struct unwinder *unwinder, const struct chunk_item *item,
			    enum stack_end *end)
{
	if (!unwinder->options.max_stack)
		return false;
	if (G_UNLIKELY(!unwinder->ahead))
		unwinder->ahead = look_ahead_create(
			&unwinder->cache, unwinder->arches,
			(struct early_limits){ unwinder->options.max_stack,
					       unwinder->options.gets_every_sample });
	const struct early_walk *walk = look_ahead_take(unwinder->ahead, item);
	if (!walk)
		return false;
	const struct early_frame *first = walk->frames;
	unwinder->walked_leaf = (struct last_leaf){ first->address, walk->space_serial, first->site,
						    first->site_id };
	early_walk_push_frames(walk, &unwinder->frames);
	*end = walk->end;
	return true;
}

static enum stack_end unwind_user_stack(struct unwinder *unwinder, const struct chunk_item *item,
					const struct sample *sample)
{
	struct frames *frames = &unwinder->frames;
	uint32_t limit = frames->depth + unwinder->options.max_stack;
	enum stack_end end;
	if (!take_early_walk(unwinder, item, &end))
		end = walk_alone(unwinder, item, sample);
	frames->seen_depth = frames->depth;
	const struct stitches *stitches = unwinder->options.stitches;
	bool is_stitched = stitches && stack_end_lacks_copy(end) &&
			   stitches_complete(stitches, &sample->origin, limit, frames);
	return is_stitched ? STACK_STITCHED : end;
}

static bool lbr_is_full(const struct unwinder *unwinder, const struct event *event,
			const struct sample *sample)
{
	return sample->chain_holds_calls && (sample->branch_count >= unwinder->chains.lbr_size ||
					     sample->branch_count == event->attr.sample_max_stack);
}

// Returns whether it has user frames.
static bool read_recorded_chain(struct unwinder *unwinder, const struct chunk_item *item,
				const struct sample *sample, uint64_t length, enum stack_end *end)
{
	const struct chain_reading reading = {
		.cache = &unwinder->cache,
		.hidden = &unwinder->hidden_callers,
		.known = &unwinder->known_callers,
		.roots = &unwinder->chain_roots,
		.map_checks = unwinder->map_checks,
		.task = item->task,
		.sample = sample,
		.length = length,
		.has_link = has_link_register(unwinder, sample),
		.is_converted = unwinder->chains.are_converted,
		.is_whole =
			unwinder->chains.are_converted || unwinder->options.keeps_recorded_chain,
	};
	bool has_user_frames;
	*end = recorded_chain_read(&reading, item->layout, &unwinder->frames, &has_user_frames);
	if (*end == STACK_SWITCHING)
		return has_user_frames;
	if (has_user_frames && reading.has_link && !sample->chain_holds_calls)
		insert_caller_from_link(unwinder, item, sample);
	if (lbr_is_full(unwinder, item->layout, sample))
		*end = STACK_LBR_FULL;
	return has_user_frames;
}

static void start_at_sampled_address(struct unwinder *unwinder, const struct chunk_item *item,
				     const struct sample *sample)
{
	struct frames *frames = &unwinder->frames;
	if (G_LIKELY(!frames->depth || frames->addresses[0] == sample->ip) || !sample->ip ||
	    unwinder->options.keeps_first_frame)
		return;
	struct code_context context = context_of_cpumode(item->task, sample->cpumode);
	sampled_leaf_join(&unwinder->functions,
			  *site_cache_find(&unwinder->cache, &context, sample->ip, false),
			  sample->ip, frames);
}

static enum stack_end cut_recorded_frames(struct unwinder *unwinder, enum stack_end end)
{
	struct frames *frames = &unwinder->frames;
	uint32_t limit = unwinder->options.max_stack;
	if (frames->depth > frames->recorded_depth) {
		frames_replace(frames, limit, frames->recorded_depth, 0,
			       site_cache_gap(&unwinder->cache));
		return end;
	}
	frames->depth = frames->recorded_depth = frames->seen_depth = limit;
	return STACK_AT_LIMIT;
}

void unwinder_count_stacks(struct unwinder *unwinder, uint32_t depth, enum stack_end end,
			   uint64_t count)
{
	unwinder->ends[end] += count;
	unwinder->stacks += depth || end != STACK_RECORDED ? count : 0;
}

struct stack unwinder_stack(struct unwinder *unwinder, const struct chunk_item *item,
			    const struct sample *sample)
{
	struct frames *frames = &unwinder->frames;
	frames->depth = 0;
	enum stack_end end = STACK_RECORDED;
	uint64_t recorded_length = converted_chain_start(sample);
	bool has_user_frames = recorded_length &&
			       read_recorded_chain(unwinder, item, sample, recorded_length, &end);
	// The registers of a guest's sample are those of the host thread that runs it.
	bool is_converted = recorded_length < sample->chain_length;
	bool is_unwound = !is_converted && sample->registers &&
			  event_has_stack_copies(item->layout) && !has_user_frames &&
			  !cpumode_is_guest(sample->cpumode);
	if (end == STACK_CHAIN_FULL && (is_converted || is_unwound))
		frames_push_gap(frames, &unwinder->cache);
	frames->recorded_depth = frames->depth;
	if (is_converted)
		end = converted_chain_read(&unwinder->cache, &unwinder->known_callers, item->task,
					   sample, unwinder->options.max_stack, frames);
	else if (is_unwound)
		end = unwind_user_stack(unwinder, item, sample);
	if (end != STACK_STITCHED)
		frames->seen_depth = frames->depth;
	start_at_sampled_address(unwinder, item, sample);
	if (G_UNLIKELY(frames->recorded_depth > unwinder->options.max_stack))
		end = cut_recorded_frames(unwinder, end);
	unwinder_count_stacks(unwinder, frames->depth, end, 1);
	unwinder->cache.lookups += frames->depth;
	return (struct stack){
		.depth = frames->depth,
		.recorded_depth = frames->recorded_depth,
		.seen_depth = frames->seen_depth,
		.addresses = frames->addresses,
		.sites = frames->sites,
		.site_ids = frames->site_ids,
		.is_interrupted = frames->is_interrupted,
		.stack_pointers = is_unwound ? frames->stack_pointers : NULL,
		.end = end,
	};
}

void unwinder_add_counts(const struct unwinder *unwinder, struct unwind_counts *sum)
{
	for (size_t end = 0; end < STACK_END_COUNT; end++)
		sum->ends[end] += unwinder->ends[end];
	sum->stacks += unwinder->stacks;
	sum->general_stacks += unwinder->general_stacks;
	sum->site_lookups += unwinder->cache.lookups;
	sum->site_misses += unwinder->cache.count;
	sum->mapping_misses += unwinder->cache.mapping_misses;
}
