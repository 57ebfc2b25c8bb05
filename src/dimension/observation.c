#include "dimension/observation.h"

#include "ingest/header/tracepoints.h"

static const char *name_kernel_function(void *context, uint64_t address, uint64_t *start)
{
	struct observer *observer = context;
	const struct site *site = unwinder_site(observer->unwinder, observer->traced_task,
						PERF_RECORD_MISC_KERNEL, address);
	const struct site_names *names = symcache_names(observer->cache, site);
	*start = address - (site->offset - names->symbol_offset);
	return names->frames[names->frame_count - 1].name;
}

void observer_init(struct observer *observer, const struct recording *recording,
		   struct symcache *cache, struct unwinder *unwinder)
{
	*observer = (struct observer){
		.cache = cache,
		.unwinder = unwinder,
		.tracepoints = tracepoint_formatter_create(
			recording, (struct function_namer){ name_kernel_function, observer }),
	};
}

void observer_deinit(struct observer *observer)
{
	tracepoint_formatter_destroy(observer->tracepoints);
	cgroup_index_deinit(&observer->cgroups);
	buffer_deinit(&observer->text);
}

void observer_enter_chunk(struct observer *observer, const struct chunk *chunk)
{
	cgroup_index_use(&observer->cgroups, chunk_cgroups(chunk));
}

// A branch does not say in which mode it was taken.
uint32_t observation_branch_end(const struct observation *observation, uint64_t address,
				unsigned *cpumode)
{
	const struct task_view *task = observation->item->task;
	bool in_kernel = address >> 63 || address_space_find(task->kernel, address).module;
	if (cpumode_is_guest(observation->sample->cpumode))
		*cpumode = in_kernel ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_GUEST_USER;
	else
		*cpumode = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	return unwinder_site(observation->observer->unwinder, task, *cpumode, address)->id;
}

bool observation_append_trace(const struct observation *observation, struct buffer *out)
{
	observation->observer->traced_task = observation->item->task;
	return tracepoint_append(observation->observer->tracepoints, observation->item->event,
				 observation->sample->raw, out);
}

bool dimension_is_recorded(const struct dimension *dimension, const struct event *event)
{
	uint64_t in_raw = event_has_sleep_in_raw(event) ? PERF_SAMPLE_CGROUP : 0;
	return !dimension->sample_type ||
	       dimension->sample_type & (event->attr.sample_type | in_raw);
}

bool dimension_is_in_any(const struct dimension *dimension, const struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++)
		if (dimension_is_recorded(dimension, &events->all.items[i]))
			return true;
	return false;
}

struct error *dimension_bind(const struct dimension *dimension, const struct recording *recording,
			     struct arena *arena, struct bound_dimension *ret)
{
	*ret = (struct bound_dimension){ .row = dimension };
	return dimension->bind ? dimension->bind(dimension, recording, arena, &ret->layout) : NULL;
}

struct label_value observation_resolve(const struct observation *observation,
				       struct bound_dimension dimension, struct raw_value raw)
{
	if (dimension.row->resolve)
		return dimension.row->resolve(observation, dimension.layout, raw);
	if (!raw.bytes.data)
		return (struct label_value){ .number = raw.number };
	struct buffer *text = &observation->observer->text;
	text->size = 0;
	buffer_append(text, raw.bytes.data, raw.bytes.size);
	return (struct label_value){ raw.number, buffer_as_string(text) };
}
