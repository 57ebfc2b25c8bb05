#include "output/doctor/diagnosis.h"

#include "output/doctor/examiner.h"
#include "workers/sample_pass.h"

struct examination {
	struct examiner sum;
	struct record_counts counts;
};

static void begin(void *examination, void *examiner)
{
	examiner_init(examiner, ((struct examination *)examination)->sum.cache);
}

static void visit(const void *examination G_GNUC_UNUSED, void *examiner,
		  const struct chunk_item *item, const struct selected_sample *selected)
{
	examiner_note(examiner, item, selected);
}

static void collect(void *examination, void *examiner)
{
	examiner_add(&((struct examination *)examination)->sum, examiner);
	examiner_deinit(examiner);
}

static void finish(void *examination, const struct ingest *ingest)
{
	((struct examination *)examination)->counts = *ingest_counts(ingest);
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

// From each file's cost to the first of its modules that have the cause.
static GHashTable *choose_suspects(const struct examiner *sum, enum cause cause)
{
	GHashTable *chosen = g_hash_table_new(NULL, NULL);
	GHashTableIter each;
	g_hash_table_iter_init(&each, sum->suspects);
	for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
		struct suspect *suspect = value;
		if (!(suspect->causes & cause_bit(cause)) ||
		    suspect->module->kind == MODULE_UNKNOWN)
			continue;
		const struct suspect *rival = g_hash_table_lookup(chosen, suspect->cost);
		if (!rival || module_compare(suspect->module, rival->module) < 0)
			g_hash_table_insert(chosen, suspect->cost, suspect);
	}
	return chosen;
}

static GArray *culprits_of(const struct examiner *sum, enum cause cause)
{
	GArray *culprits = g_array_new(FALSE, FALSE, sizeof(struct culprit));
	g_autoptr(GHashTable) chosen = choose_suspects(sum, cause);
	GHashTableIter each;
	g_hash_table_iter_init(&each, chosen);
	for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
		const struct suspect *suspect = value;
		struct culprit culprit = {
			.module = suspect->module,
			.file = symcache_module_file(sum->cache, suspect->module),
			.build_id = symcache_build_id(sum->cache, suspect->module),
			.debug_file = suspect->debug_file,
			.samples = suspect->cost->samples[cause],
		};
		g_array_append_val(culprits, culprit);
	}
	g_array_sort(culprits, compare_culprits);
	return culprits;
}

static unsigned runtimes_with(const struct examiner *sum, enum cause cause)
{
	unsigned runtimes = 0;
	GHashTableIter each;
	g_hash_table_iter_init(&each, sum->processes);
	for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
		const struct examined_process *process = value;
		runtimes |= process->causes & cause_bit(cause) ? process->runtimes : 0;
	}
	return runtimes;
}

static struct diagnosis *conclude(struct examiner *sum, const struct record_counts *counts)
{
	struct diagnosis *diagnosis = g_new0(struct diagnosis, 1);
	examiner_finish(sum);
	diagnosis->samples = sum->samples;
	diagnosis->counts = *counts;
	memcpy(diagnosis->ends, sum->ends, sizeof(sum->ends));
	diagnosis->stack_advice = stack_needs_advise(&sum->needs);
	// Newer kernels tell of one loss in both ways.
	sum->total.samples[CAUSE_LOST] = MAX(counts->lost_samples, counts->lost_records);
	sum->total.samples[CAUSE_UNREADABLE] = counts->of_unknown_event + counts->of_unknown_layout;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (sum->total.samples[cause])
			diagnosis->findings[diagnosis->finding_count++] =
				(struct finding){ cause, sum->total.samples[cause],
						  runtimes_with(sum, cause),
						  culprits_of(sum, cause) };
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
	struct examination examination = { 0 };
	examiner_init(&examination.sum, cache);
	const struct sample_pass pass = {
		.context = &examination,
		.selection = selection,
		.wants_stacks = true,
		.state_size = sizeof(struct examiner),
		.begin = begin,
		.visit = visit,
		.collect = collect,
		.finish = finish,
	};
	err = sample_pass_run(&pass, recording, progress);
	if (!err) {
		*ret = conclude(&examination.sum, &examination.counts);
		(*ret)->is_damaged = warnings_tell_of_damage(recording->run->warnings);
		(*ret)->recording = recording;
		(*ret)->selection = options;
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
