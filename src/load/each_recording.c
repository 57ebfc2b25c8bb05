#include "load/each_recording.h"

#include "ingest/open_recording.h"
#include "load/inputs.h"
#include "load/load.h"
#include "load/load_part.h"
#include "profile/sum/ledger.h"

static struct error *add_recording(struct loader *loader, const char *path,
				   const struct recording_visitor *visitor, struct ledger *ledger)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = loader_open_recording(loader, path, &recording);
	if (err)
		return err;
	recording_may_wait_for_end(recording);
	const struct load_hooks *hooks = &loader->hooks;
	uint64_t source = recording_fingerprint(recording);
	err = visitor->add(visitor->context, recording,
			   hooks->start_progress ? hooks->start_progress() : NULL);
	if (hooks->end_progress)
		hooks->end_progress();
	if (!err)
		ledger_add(ledger, &(struct origins){ .sources = &source, .source_count = 1 },
			   input_name(path));
	return err;
}

struct error *load_each_recording(struct loader *loader, const struct recording_visitor *visitor)
{
	g_autoptr(GPtrArray) paths = NULL;
	SCOPED(ledger_destroy) struct ledger *ledger = ledger_create("");
	struct error *err = load_paths(loader, loader->request->inputs, &paths);
	bool has_read_any = false;
	for (unsigned i = 0; !err && i < paths->len; i++) {
		SCOPED(error_destroy)
		struct error *failure = add_recording(loader, paths->pdata[i], visitor, ledger);
		has_read_any |= !failure;
		err = visitor->check ? visitor->check(visitor->context) : NULL;
		err = err ?: load_excuse(loader, TAKE(failure));
	}
	if (!err && !has_read_any)
		return error_format("none of the inputs could be read");
	struct arena arena = { 0 };
	err = err ?: ledger_close(ledger, loader->run->warnings, &arena, &(struct origins){ 0 });
	arena_deinit(&arena);
	return err;
}
