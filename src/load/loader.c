#include "load/loader.h"

#include "ingest/open_recording.h"
#include "load/inputs.h"
#include "workers/perf_maps/perf_map_pass.h"

// Up to this size, it costs next to nothing to have all records wait for the end.
#define SMALL_RECORDING ((uint64_t)8 << 20)

struct kept_object {
	void *object;
	GDestroyNotify destroy;
};

struct loader *loader_create(struct run *run, const struct request *request,
			     const struct load_hooks *hooks)
{
	struct loader *loader = g_new(struct loader, 1);
	*loader = (struct loader){
		.run = run,
		.request = request,
		.hooks = hooks ? *hooks : (struct load_hooks){ 0 },
		.kept = g_array_new(FALSE, FALSE, sizeof(struct kept_object)),
	};
	return loader;
}

void loader_destroy(struct loader *loader)
{
	for (unsigned i = loader->kept->len; i-- > 0;) {
		struct kept_object *kept = &g_array_index(loader->kept, struct kept_object, i);
		kept->destroy(kept->object);
	}
	g_array_unref(loader->kept);
	g_free(loader);
}

void *loader_keep(struct loader *loader, void *object, GDestroyNotify destroy)
{
	struct kept_object kept = { object, destroy };
	g_array_append_val(loader->kept, kept);
	return object;
}

static unsigned with_filter_needs(const struct loader *loader, unsigned detail)
{
	return detail | (filter_reads_frames(loader->request->filter) ? DETAIL_INLINES : 0);
}

struct symcache_options loader_symcache_options(const struct loader *loader, unsigned detail)
{
	struct symcache_options options = loader->request->symbols;
	options.inlines &= (with_filter_needs(loader, detail) & DETAIL_INLINES) != 0;
	options.lines = detail & DETAIL_LINES;
	return options;
}

struct symcache *loader_symcache(struct loader *loader, unsigned detail)
{
	detail = with_filter_needs(loader, detail);
	if (!loader->symcaches[detail]) {
		struct symcache_options options = loader_symcache_options(loader, detail);
		loader->symcaches[detail] =
			loader_keep(loader, symcache_create(loader->run, &options),
				    (GDestroyNotify)symcache_destroy);
	}
	return loader->symcaches[detail];
}

void loader_flush_warnings(const struct loader *loader)
{
	for (size_t i = 0; i < G_N_ELEMENTS(loader->symcaches); i++)
		if (loader->symcaches[i])
			symcache_flush_warnings(loader->symcaches[i]);
}

struct error *loader_prepare_recording(const struct loader *loader, struct recording *recording)
{
	const struct request *request = loader->request;
	bool is_small = recording->total_size && recording->total_size <= SMALL_RECORDING &&
			!recording->is_compressed;
	recording->lateness =
		request->ignores_rounds || is_small ? LATENESS_AWAITED : LATENESS_CHECKED;
	recording->has_given_kernel = request->symbols.kallsyms || request->symbols.vmlinux;
	perf_map_pass_offer(recording, &request->symbols);
	return recording_use_files(recording, request->symbols.symfs, request->guest_modules);
}

struct error *loader_open_recording(const struct loader *loader, const char *path,
				    struct recording **ret)
{
	const struct load_hooks *hooks = &loader->hooks;
	struct error *err =
		hooks->vet_recording ? hooks->vet_recording(hooks->context, path) : NULL;
	if (err)
		return err;
	SCOPED(recording_destroy) struct recording *recording = NULL;
	err = recording_open(loader->run, path, &recording);
	if (err && input_is_surely_saved(path)) {
		error_destroy(err);
		return error_format("%s is a saved profile, which has no records or header; this "
				    "needs the recording",
				    path);
	}
	err = err ?: loader_prepare_recording(loader, recording);
	if (!err && hooks->on_input)
		hooks->on_input(path, recording);
	timings_end_pass(loader->run->timings, "open");
	if (!err)
		*ret = TAKE(recording);
	return err;
}
