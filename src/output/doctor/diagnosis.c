#include "output/doctor/diagnosis.h"

#include "workers/sample_pass.h"

// A sample counts once for each cause, however many of its frames have it.
struct cost {
	uint64_t samples[CAUSE_COUNT];
	uint64_t last_sample[CAUSE_COUNT];
};

struct site_health {
	struct cost *cost; // Its module's; NULL until the site has been examined.
	enum cause cause;
};

// One worker's share.
struct examiner {
	uint64_t samples, ends[STACK_END_COUNT];
	struct cost total;
	GHashTable *costs;		  // By a module of each file.
	VECTOR(struct site_health) sites; // By id.
	struct stack_needs needs;
};

struct examination {
	struct symcache *cache;
	struct examiner sum;
};

static enum cause cause_of_unnamed(struct symcache *cache, const struct module *module)
{
	enum file_state state = symcache_module_file(cache, module).state;
	switch (module->kind) {
	case MODULE_UNKNOWN:
		if (module->in_guest)
			return CAUSE_NO_KERNEL_SYMBOLS;
		return module->in_kernel ? CAUSE_KERNEL_HIDDEN : CAUSE_UNMAPPED;
	case MODULE_KERNEL:
	case MODULE_KERNEL_MODULE:
		return module->address || module->in_guest ? CAUSE_NO_KERNEL_SYMBOLS
							   : CAUSE_KERNEL_HIDDEN;
	case MODULE_ANONYMOUS:
	case MODULE_FUNCTION:
		return CAUSE_NO_JIT_NAMES;
	case MODULE_FILE:
	case MODULE_VDSO:
		break;
	}
	if (state == FILE_MISSING || state == FILE_OF_OTHER_BUILD)
		return state == FILE_MISSING ? CAUSE_FILE_MISSING : CAUSE_BUILD_ID_DIFFERS;
	// With all symbols, what has none is padding or a stub, and nothing would name it.
	return symcache_module_debug_data(cache, module).has_all_symbols ? CAUSE_NONE
									 : CAUSE_STRIPPED;
}

static enum cause cause_of_site(struct symcache *cache, const struct site *site)
{
	const struct site_names *names = symcache_names(cache, site);
	if (!names->frames[names->frame_count - 1].name)
		return cause_of_unnamed(cache, site->module);
	bool lacks_dwarf = site->module->kind == MODULE_FILE &&
			   !symcache_module_debug_data(cache, site->module).has_dwarf;
	return lacks_dwarf ? CAUSE_NO_DEBUG_INFO : CAUSE_NONE;
}

static guint hash_path(const void *module)
{
	return g_str_hash(((const struct module *)module)->path);
}

// Each function of a jitdump is a module of its own.
static gboolean are_one_file(const void *left, const void *right)
{
	const struct module *a = left, *b = right;
	return a == b || (a->kind == MODULE_FUNCTION && b->kind == MODULE_FUNCTION &&
			  strcmp(a->path, b->path) == 0);
}

static struct cost *cost_of(GHashTable *costs, const struct module *module)
{
	struct cost *cost = g_hash_table_lookup(costs, module);
	if (!cost) {
		cost = g_new0(struct cost, 1);
		g_hash_table_insert(costs, (void *)module, cost);
	}
	return cost;
}

static struct site_health health_of(struct examiner *examiner, struct symcache *cache,
				    const struct site *site)
{
	struct site_health *health = VECTOR_REACH(&examiner->sites, site->id);
	if (!health->cost)
		*health = (struct site_health){ cost_of(examiner->costs, site->module),
						cause_of_site(cache, site) };
	return *health;
}

// `culprit` may be NULL.
static void charge(struct examiner *examiner, enum cause cause, struct cost *culprit)
{
	struct cost *costs[] = { &examiner->total, culprit };
	for (size_t i = 0; cause && i < G_N_ELEMENTS(costs) && costs[i]; i++) {
		costs[i]->samples[cause] += costs[i]->last_sample[cause] != examiner->samples;
		costs[i]->last_sample[cause] = examiner->samples;
	}
}

static void charge_for_end(struct examiner *examiner, enum stack_end end, struct cost *last_module)
{
	static const struct {
		enum cause cause;
		bool is_the_modules_fault;
	} causes[STACK_END_COUNT] = {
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
	examiner->ends[end]++;
	charge(examiner, causes[end].cause, causes[end].is_the_modules_fault ? last_module : NULL);
}

static void examine(const void *context, void *state, const struct chunk_item *item,
		    const struct sifted *sifted)
{
	struct symcache *cache = ((const struct examination *)context)->cache;
	struct examiner *examiner = state;
	const struct stack *stack = &sifted->stack;
	examiner->samples++;
	struct site_health health = health_of(examiner, cache, sifted->leaf);
	charge(examiner, health.cause, health.cost);
	for (uint32_t i = 0; i < stack->depth; i++) {
		if (stack->sites[i]->module == module_gap()) {
			charge(examiner, CAUSE_GAP, health.cost);
			continue;
		}
		health = health_of(examiner, cache, stack->sites[i]);
		if (health.cause == CAUSE_UNMAPPED && i > 0 && i < stack->recorded_depth)
			charge(examiner, CAUSE_BROKEN_CHAIN, NULL);
		// Or it would count for every stack that passes through the C library's start-up.
		else if (health.cause != CAUSE_NO_DEBUG_INFO)
			charge(examiner, health.cause, health.cost);
	}
	charge_for_end(examiner, stack->end, health.cost);
	if (!event_has_stacks(item->layout))
		charge(examiner, CAUSE_NO_CALL_GRAPH, NULL);
	stack_needs_note(&examiner->needs, &sifted->sample, stack);
}

static void examiner_init(void *context G_GNUC_UNUSED, void *state)
{
	struct examiner *examiner = state;
	examiner->costs = g_hash_table_new_full(hash_path, are_one_file, NULL, g_free);
	stack_needs_init(&examiner->needs);
}

static void examiner_deinit(struct examiner *examiner)
{
	g_hash_table_unref(examiner->costs);
	g_free(examiner->sites.items);
	stack_needs_deinit(&examiner->needs);
}

static void add_cost(struct cost *sum, const struct cost *cost)
{
	for (size_t i = 0; i < CAUSE_COUNT; i++)
		sum->samples[i] += cost->samples[i];
}

static void collect_examiner(void *context, void *state)
{
	struct examiner *sum = &((struct examination *)context)->sum, *examiner = state;
	sum->samples += examiner->samples;
	for (size_t end = 0; end < STACK_END_COUNT; end++)
		sum->ends[end] += examiner->ends[end];
	add_cost(&sum->total, &examiner->total);
	GHashTableIter modules;
	g_hash_table_iter_init(&modules, examiner->costs);
	for (void *module, *cost; g_hash_table_iter_next(&modules, &module, &cost);)
		add_cost(cost_of(sum->costs, module), cost);
	stack_needs_add(&sum->needs, &examiner->needs);
	examiner_deinit(examiner);
}

static int compare_culprits(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;
	return COMPARE(b->samples, a->samples) ?: module_compare(a->module, b->module);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	return COMPARE(b->samples, a->samples) ?: COMPARE(a->cause, b->cause);
}

static GArray *culprits_of(const struct examiner *sum, struct symcache *cache, enum cause cause)
{
	GArray *culprits = g_array_new(FALSE, FALSE, sizeof(struct culprit));
	GHashTableIter modules;
	g_hash_table_iter_init(&modules, sum->costs);
	for (void *key, *cost; g_hash_table_iter_next(&modules, &key, &cost);) {
		struct culprit culprit = { key, .samples = ((struct cost *)cost)->samples[cause] };
		if (!culprit.samples || culprit.module->kind == MODULE_UNKNOWN)
			continue;
		culprit.file = symcache_module_file(cache, culprit.module);
		culprit.build_id = symcache_build_id(cache, culprit.module);
		g_array_append_val(culprits, culprit);
	}
	g_array_sort(culprits, compare_culprits);
	return culprits;
}

static struct diagnosis *conclude(const struct examiner *sum, struct symcache *cache)
{
	struct diagnosis *diagnosis = g_new0(struct diagnosis, 1);
	diagnosis->samples = sum->samples;
	memcpy(diagnosis->ends, sum->ends, sizeof(sum->ends));
	diagnosis->stack_advice = stack_needs_advise(&sum->needs);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (sum->total.samples[cause])
			diagnosis->findings[diagnosis->finding_count++] =
				(struct finding){ cause, sum->total.samples[cause],
						  culprits_of(sum, cache, cause) };
	qsort(diagnosis->findings, diagnosis->finding_count, sizeof(struct finding),
	      compare_findings);
	return diagnosis;
}

struct error *diagnosis_create(struct recording *recording, struct symcache *cache,
			       const struct selection_options *options, struct progress *progress,
			       struct diagnosis **ret)
{
	SCOPED(selection_destroy) struct selection *selection = NULL;
	struct error *err = selection_create(recording, cache, options, &selection);
	if (err)
		return err;
	struct examination examination = { .cache = cache };
	examiner_init(NULL, &examination.sum);
	const struct sample_pass pass = {
		.context = &examination,
		.selection = selection,
		.wants_stacks = true,
		.state_size = sizeof(struct examiner),
		.begin = examiner_init,
		.visit = examine,
		.collect = collect_examiner,
	};
	err = sample_pass_run(&pass, recording, progress);
	if (!err) {
		*ret = conclude(&examination.sum, cache);
		(*ret)->max_stack = options->unwind.max_stack;
	}
	examiner_deinit(&examination.sum);
	return err;
}

void diagnosis_destroy(struct diagnosis *diagnosis)
{
	for (size_t i = 0; i < diagnosis->finding_count; i++)
		g_array_unref(diagnosis->findings[i].culprits);
	g_free(diagnosis);
}
