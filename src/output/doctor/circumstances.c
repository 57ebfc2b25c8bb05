#include "output/doctor/circumstances.h"

#include <stdlib.h>

static unsigned bit_if(bool holds, enum circumstance bit)
{
	return holds ? bit : 0;
}

static enum circumstance state_of_map(const struct module_file *file)
{
	if (file->error)
		return MAP_UNREADABLE;
	if (file->state == FILE_OF_OTHER_BUILD)
		return file->verdict == VERDICT_BEFORE_PROCESS ? MAP_ABSENT : MAP_REFUSED;
	if (file->state == FILE_MISSING)
		return file->path ? JITDUMP_MISSING : MAP_ABSENT;
	return MAP_USED;
}

static unsigned of_culprit(const struct culprit *culprit)
{
	const struct module *module = culprit->module;
	if (module->kind == MODULE_ANONYMOUS || module->kind == MODULE_FUNCTION)
		return IN_GENERATED_CODE | state_of_map(&culprit->file);
	return (module->kind == MODULE_VDSO ? IN_VDSO
		: module->in_guest	    ? IN_GUEST
					    : IN_FILE) |
	       (culprit->build_id.size ? HAS_BUILD_ID : LACKS_BUILD_ID);
}

static unsigned of_event(const struct event *event)
{
	bool has_other_source = event_has_call_branches(event) || event_has_stack_copies(event);
	// perf leaves the flag on when it falls back to a timer, where it means nothing.
	bool is_precise = event->attr.precise_ip && event->attr.type != PERF_TYPE_SOFTWARE;
	return bit_if(event_has_call_branches(event), USES_LBR) |
	       bit_if(event_has_stack_copies(event), USES_STACK_COPIES) |
	       bit_if(event->attr.exclude_callchain_user && !has_other_source, OMITS_USER_FRAMES) |
	       bit_if(is_precise, HAS_PRECISE_EVENT);
}

static unsigned of_options(const struct symcache_options *options)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	return bit_if(options->symfs, GIVEN_SYMFS) |
	       bit_if(options->buildid_dir, GIVEN_BUILDID_DIR) |
	       bit_if(options->debug_dirs && options->debug_dirs[0], GIVEN_DEBUG_DIR) |
	       bit_if(servers && *servers, GIVEN_DEBUGINFOD) |
	       bit_if(options->kallsyms || options->vmlinux, GIVEN_KERNEL_SYMBOLS) |
	       bit_if(options->guest_kallsyms, GIVEN_GUEST_SYMBOLS);
}

unsigned circumstances_of(const struct diagnosis *diagnosis, const struct finding *finding)
{
	unsigned all = finding->runtimes | of_options(diagnosis->symbols) |
		       bit_if(diagnosis->selection->stitches, GIVEN_STITCH) |
		       bit_if(diagnosis->counts.lost_records, RECORDS_LOST) |
		       bit_if(diagnosis->counts.map_timeouts, MAPS_TIMED_OUT);
	for (unsigned i = 0; i < finding->culprits->len; i++)
		all |= of_culprit(&g_array_index(finding->culprits, struct culprit, i));
	const struct event_list *events = &diagnosis->recording->events;
	for (size_t i = 0; i < events->all.count; i++)
		if (!event_is_dummy(&events->all.items[i]))
			all |= of_event(&events->all.items[i]);
	return all;
}
