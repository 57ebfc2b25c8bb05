#include "load/views/pgo.h"

#include "load/each_recording.h"
#include "output/pgo/binary_match.h"

struct job {
	struct loader *loader;
	struct symcache *cache;	 // Tells which file ran, and serves the filter.
	struct program *program; // Unless it was named, NULL until all is counted.
	struct code_counts counts;
};

static bool is_of_program(const void *context, const struct module *module)
{
	const struct job *job = context;
	return binary_match(job->cache, job->program, module) == MATCH_SAME;
}

static struct error *add_recording(void *context, struct recording *recording,
				   struct progress *progress)
{
	struct job *job = context;
	const struct counting counting = { job->cache, request_selection(job->loader->request),
					   job->program ? is_of_program : NULL, job };
	return code_counts_add(&job->counts, recording, &counting, progress);
}

static struct error *open_program(struct job *job, const char *path, enum pgo_format format)
{
	const struct loader *loader = job->loader;
	const struct load_hooks *hooks = &loader->hooks;
	struct error *err = hooks->vet_input ? hooks->vet_input(hooks->context, path) : NULL;
	err = err ?: program_open(loader->run, &loader->request->symbols, path, &job->program);
	return err ?: pgo_check_binary(job->program, format);
}

static struct error *count(struct job *job, const struct pgo_request *request)
{
	enum pgo_format format = request->target.format;
	struct error *err = request->binary ? open_program(job, request->binary, format) : NULL;
	const struct recording_visitor visitor = { job, .add = add_recording };
	err = err ?: load_each_recording(job->loader, &visitor);
	if (err)
		return err;
	if (!job->counts.all->len)
		return error_format(
			filter_is_empty(job->loader->request->filter)
				? "the recording has no samples of running code; record "
				  "an event such as cycles or cpu-clock"
				: "no sample passes the filters");
	if (request->binary)
		return NULL;
	const char *path;
	return binary_that_dominates(job->cache, &job->counts, &path)
		       ?: open_program(job, path, format);
}

static struct error *convert(const struct job *job, struct pgo_target target, struct buffer *out,
			     char **summary)
{
	const struct run *run = job->loader->run;
	SCOPED(code_profile_destroy) struct code_profile *code = NULL;
	struct error *err =
		binary_check_samples(job->cache, job->program, &job->counts, run->warnings);
	err = err ?: code_profile_create(run, job->cache, job->program, &job->counts, &code);
	err = err ?: pgo_export(run, code, target, out, summary);
	timings_end_pass(run->timings, "convert");
	return err;
}

static void warn_of_idle_filters(const struct loader *loader)
{
	static const enum filter_key keys[] = { FILTER_HIDE, FILTER_ONLY };
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (filter_has(loader->request->filter, keys[i]))
			warnings_add(loader->run->warnings, WARNING_NOTICE,
				     "%s changes nothing here, as this format has no stacks",
				     filter_key_name(keys[i]));
}

struct error *pgo_write(struct loader *loader, const struct pgo_request *request,
			struct buffer *out, char **summary)
{
	struct job job = { loader, .cache = loader_symcache(loader, 0) };
	code_counts_init(&job.counts);
	warn_of_idle_filters(loader);
	struct error *err = count(&job, request) ?: convert(&job, request->target, out, summary);
	code_counts_deinit(&job.counts);
	g_clear_pointer(&job.program, program_close);
	return err;
}
