#include "output/doctor/examiner.h"

#include "base/code/frame_kind.h"
#include "output/doctor/runtimes.h"
#include "output/doctor/site_health.h"

struct examined_site {
	struct suspect *suspect; // NULL until it has been examined.
	enum cause cause;
	bool may_end_chain, interprets_python, is_generated;
};

static guint hash_path(const void *module)
{
	return g_str_hash(((const struct module *)module)->path);
}

static gboolean are_one_file(const void *left, const void *right)
{
	const struct module *a = left, *b = right;
	return strcmp(a->path, b->path) == 0 &&
	       memcmp(&a->build_id, &b->build_id, sizeof(a->build_id)) == 0;
}

// A new entry is `size` zeros.
static void *entry_in(GHashTable *table, const void *key, size_t size)
{
	void *entry = g_hash_table_lookup(table, key);
	if (!entry) {
		entry = g_malloc0(size);
		g_hash_table_insert(table, (void *)key, entry);
	}
	return entry;
}

static struct suspect *suspect_of(struct examiner *examiner, const struct module *module)
{
	struct suspect *suspect = entry_in(examiner->suspects, module, sizeof(*suspect));
	if (!suspect->module)
		*suspect = (struct suspect){
			.module = module,
			.cost = entry_in(examiner->costs, module, sizeof(struct cost)),
			.runtimes = runtimes_of_module(examiner->cache, module),
		};
	return suspect;
}

// Either may be NULL.
static const char *first_by_name(const char *a, const char *b)
{
	return !a || (b && strcmp(b, a) < 0) ? b : a;
}

static struct examined_site examine_site(struct examiner *examiner, const struct site *site)
{
	struct examined_site *known = VECTOR_REACH(&examiner->sites, site->id);
	if (!known->suspect) {
		struct site_health health = site_health_of(examiner->cache, site);
		struct suspect *suspect = suspect_of(examiner, site->module);
		suspect->debug_file = first_by_name(suspect->debug_file, health.debug_file);
		*known = (struct examined_site){ suspect, health.cause, health.may_end_chain,
						 health.interprets_python,
						 frame_kind_of(site->module) == FRAME_GENERATED };
	}
	struct examined_process *process = examiner->process;
	process->runtimes |= known->suspect->runtimes;
	process->has_generated_code |= known->is_generated;
	if (known->interprets_python && process->last_sample_in_python != examiner->samples) {
		process->last_sample_in_python = examiner->samples;
		process->samples_in_python++;
	}
	return *known;
}

// If the kernel has mappings, nothing is hidden: the code lies outside them, as that which ran at
// boot does.
static enum cause cause_in_task(enum cause cause, const struct site *site,
				const struct task_view *task)
{
	bool is_outside = site->module->kind == MODULE_UNKNOWN && task->kernel;
	return cause == CAUSE_KERNEL_HIDDEN && is_outside ? CAUSE_OUTSIDE_KERNEL : cause;
}

static void count_once(struct cost *cost, enum cause cause, uint64_t sample)
{
	cost->samples[cause] += cost->last_sample[cause] != sample;
	cost->last_sample[cause] = sample;
}

// `culprit` may be NULL.
static void charge(struct examiner *examiner, enum cause cause, struct suspect *culprit)
{
	if (!cause)
		return;
	count_once(&examiner->total, cause, examiner->samples);
	examiner->process->causes |= cause_bit(cause);
	if (culprit) {
		count_once(culprit->cost, cause, examiner->samples);
		culprit->causes |= cause_bit(cause);
	}
}

static void charge_for_end(struct examiner *examiner, enum stack_end end, struct examined_site last)
{
	static const struct {
		enum cause cause;
		bool is_the_modules_fault;
	} causes[STACK_END_COUNT] = {
		[STACK_IN_EXEC] = { CAUSE_IN_EXEC, false },
		[STACK_AT_LIMIT] = { CAUSE_DEPTH_LIMIT, false },
		[STACK_CHAIN_FULL] = { CAUSE_CHAIN_FULL, false },
		[STACK_LBR_FULL] = { CAUSE_LBR_FULL, false },
		[STACK_COPY_TOO_SMALL] = { CAUSE_COPY_TOO_SMALL, false },
		[STACK_NOT_COPIED] = { CAUSE_NOT_COPIED, false },
		[STACK_ON_OTHER_STACK] = { CAUSE_ON_OTHER_STACK, false },
		[STACK_SWITCHING] = { CAUSE_SWITCHING, false },
		[STACK_UNMAPPED] = { CAUSE_UNMAPPED, false },
		[STACK_FILE_MISSING] = { CAUSE_FILE_MISSING, true },
		[STACK_BUILD_ID_DIFFERS] = { CAUSE_BUILD_ID_DIFFERS, true },
		[STACK_NO_UNWIND_DATA] = { CAUSE_NO_UNWIND_DATA, true },
		[STACK_BAD_UNWIND_DATA] = { CAUSE_BAD_UNWIND_DATA, true },
		[STACK_UNSUPPORTED_CPU] = { CAUSE_UNSUPPORTED_CPU, false },
	};
	// A broken chain may run on through data, where a higher limit would not help.
	if (end == STACK_CHAIN_FULL && last.cause == CAUSE_UNMAPPED)
		return;
	bool is_unreadable = end == STACK_FILE_MISSING && last.cause == CAUSE_FILE_UNREADABLE;
	charge(examiner, is_unreadable ? last.cause : causes[end].cause,
	       causes[end].is_the_modules_fault ? last.suspect : NULL);
}

// The kernel does not say why a chain ends, so its last frame must.
static void charge_for_recorded_end(struct examiner *examiner, const struct chunk_item *item,
				    const struct stack *stack, struct examined_site last)
{
	const struct module *module = last.suspect->module;
	bool is_process = item->task->user; // And not one of the kernel's own threads.
	if (!event_has_stacks(item->layout) || (!stack->depth && !is_process))
		charge(examiner, CAUSE_NO_CALL_GRAPH, NULL);
	else if (!stack->depth || module->in_kernel)
		charge(examiner, is_process ? CAUSE_NO_USER_FRAMES : CAUSE_NONE, NULL);
	else if (!last.may_end_chain && module->kind != MODULE_UNKNOWN)
		charge(examiner, CAUSE_SHORT_CHAIN, last.suspect);
}

static void enter_process(struct examiner *examiner, int32_t pid, const struct thread_name *name)
{
	struct examined_process *process =
		entry_in(examiner->processes, GINT_TO_POINTER(pid), sizeof(*process));
	if (process != examiner->process || name != examiner->name)
		process->runtimes |= runtimes_of_name(name->text);
	examiner->process = process;
	examiner->name = name;
}

void examiner_note(struct examiner *examiner, const struct chunk_item *item,
		   const struct selected_sample *selected)
{
	const struct stack *stack = &selected->stack;
	examiner->samples++;
	enter_process(examiner, selected->sample.origin.pid, item->task->name);
	struct examined_site site = examine_site(examiner, selected->leaf);
	charge(examiner, cause_in_task(site.cause, selected->leaf, item->task), site.suspect);
	for (uint32_t i = 0; i < stack->depth; i++) {
		struct suspect *callee = site.suspect;
		if (stack->sites[i]->module == module_gap()) {
			// Above a file that cannot be used, it is part of that finding.
			if (site.cause != CAUSE_FILE_MISSING &&
			    site.cause != CAUSE_FILE_UNREADABLE &&
			    site.cause != CAUSE_BUILD_ID_DIFFERS)
				charge(examiner, CAUSE_GAP, callee);
			continue;
		}
		site = examine_site(examiner, stack->sites[i]);
		if (site.cause == CAUSE_UNMAPPED && i > 0 && i < stack->recorded_depth)
			charge(examiner, CAUSE_BROKEN_CHAIN,
			       callee->module->in_kernel ? NULL : callee);
		// Or they would count for every stack that passes through the C library's start-up.
		else if (site.cause != CAUSE_NO_DEBUG_INFO && site.cause != CAUSE_NO_UNIT)
			charge(examiner, cause_in_task(site.cause, stack->sites[i], item->task),
			       site.suspect);
	}
	// A recorded chain that is cut at a switch was not unwound.
	bool is_cut_chain = stack->end == STACK_SWITCHING && stack->depth == stack->recorded_depth;
	examiner->ends[is_cut_chain ? STACK_RECORDED : stack->end]++;
	charge_for_end(examiner, stack->end, site);
	if (stack->end == STACK_RECORDED || stack->end == STACK_CHAIN_SHORT)
		charge_for_recorded_end(examiner, item, stack, site);
	stack_needs_note(&examiner->needs, &selected->sample, stack);
}

void examiner_init(struct examiner *examiner, struct symcache *cache)
{
	*examiner = (struct examiner){ .cache = cache };
	examiner->costs = g_hash_table_new_full(hash_path, are_one_file, NULL, g_free);
	examiner->suspects = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	examiner->processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	stack_needs_init(&examiner->needs);
}

void examiner_deinit(struct examiner *examiner)
{
	g_hash_table_unref(examiner->costs);
	g_hash_table_unref(examiner->suspects);
	g_hash_table_unref(examiner->processes);
	g_free(examiner->sites.items);
	stack_needs_deinit(&examiner->needs);
}

static void add_cost(struct cost *sum, const struct cost *cost)
{
	for (size_t i = 0; i < CAUSE_COUNT; i++)
		sum->samples[i] += cost->samples[i];
}

static void add_suspect(struct suspect *sum, const struct suspect *suspect)
{
	sum->causes |= suspect->causes;
	sum->debug_file = first_by_name(sum->debug_file, suspect->debug_file);
}

static void add_process(struct examined_process *sum, const struct examined_process *process)
{
	sum->causes |= process->causes;
	sum->runtimes |= process->runtimes;
	sum->samples_in_python += process->samples_in_python;
	sum->has_generated_code |= process->has_generated_code;
}

void examiner_add(struct examiner *sum, const struct examiner *examiner)
{
	sum->samples += examiner->samples;
	for (size_t end = 0; end < STACK_END_COUNT; end++)
		sum->ends[end] += examiner->ends[end];
	add_cost(&sum->total, &examiner->total);
	GHashTableIter each;
	void *key, *value;
	for (g_hash_table_iter_init(&each, examiner->costs);
	     g_hash_table_iter_next(&each, &key, &value);)
		add_cost(entry_in(sum->costs, key, sizeof(struct cost)), value);
	for (g_hash_table_iter_init(&each, examiner->suspects);
	     g_hash_table_iter_next(&each, &key, &value);)
		add_suspect(suspect_of(sum, key), value);
	for (g_hash_table_iter_init(&each, examiner->processes);
	     g_hash_table_iter_next(&each, &key, &value);)
		add_process(entry_in(sum->processes, key, sizeof(struct examined_process)), value);
	stack_needs_add(&sum->needs, &examiner->needs);
}

void examiner_finish(struct examiner *sum)
{
	GHashTableIter each;
	g_hash_table_iter_init(&each, sum->processes);
	for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
		struct examined_process *process = value;
		if (!process->samples_in_python || process->has_generated_code)
			continue;
		sum->total.samples[CAUSE_NO_PYTHON_FUNCTIONS] += process->samples_in_python;
		process->causes |= cause_bit(CAUSE_NO_PYTHON_FUNCTIONS);
	}
}
