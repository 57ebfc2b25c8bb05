// A loader carries out one request. It holds what its loads share: the symbol caches, and the
// results, which borrow names from them.
// Threads: only the pool's creator.
// Ownership: what it hands out lives until loader_destroy(), unless a function says otherwise.
#pragma once

#include "load/request.h"
#include "workers/pipeline.h"

// How the caller follows a load. Each may be NULL.
struct load_hooks {
	// Gets every list, and then every path of a sum, before any is read. An error ends the
	// load.
	struct error *(*vet_input)(const void *context, const char *path);
	// An error stands for that of opening it.
	struct error *(*vet_recording)(const void *context, const char *path);
	// `recording` is NULL for a saved profile.
	void (*on_input)(const char *path, const struct recording *recording);
	// Around each pass through a recording. The first may return NULL.
	struct progress *(*start_progress)(void);
	void (*end_progress)(void);
	const void *context;
};

struct loader {
	struct run *run;
	const struct request *request;

	// For src/load alone.
	struct load_hooks hooks;
	struct symcache *symcaches[DETAIL_ALL + 1];
	GArray *kept;
	// Once a sum has mixed in saved profiles, later ones get kernel offsets too, to match it.
	bool has_mixed_in_saved;
};

// Borrows `run` and `request`. `hooks` may be NULL.
struct loader *loader_create(struct run *run, const struct request *request,
			     const struct load_hooks *hooks);
void loader_destroy(struct loader *loader);
DEFINE_SCOPED(struct loader, loader_destroy)

// Hands `object` over, and returns it. The last one given is the first destroyed.
void *loader_keep(struct loader *loader, void *object, GDestroyNotify destroy);

// `detail` is of enum name_detail. Equal details give the same cache.
struct symcache *loader_symcache(struct loader *loader, unsigned detail);
// Those that such a cache is made with.
struct symcache_options loader_symcache_options(const struct loader *loader, unsigned detail);
// Adds what the caches have to say to the run's warnings.
void loader_flush_warnings(const struct loader *loader);

// Gives an open recording all that the request says of it.
struct error *loader_prepare_recording(const struct loader *loader, struct recording *recording);
// Does that too, and ends the pass "open". The caller destroys the recording.
struct error *loader_open_recording(const struct loader *loader, const char *path,
				    struct recording **ret);
