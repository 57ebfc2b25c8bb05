#include "merge/sched/host_ids.h"

void host_ids_read(struct host_ids *ids, const struct sched_events *events,
		   const struct chunk *chunk)
{
	host_ids_deinit(ids);
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		struct sample sample;
		if (item.record->type != PERF_RECORD_SAMPLE || !item.event ||
		    !sample_decode(item.layout, item.record, &sample))
			continue;
		const struct sched_layout *layout = &events->layouts[item.layout->index];
		if (!sched_payload_fits(layout, sample.raw))
			continue;
		int32_t own = sample.origin.tid;
		int32_t host = (int32_t)sched_integer(layout->running_tid, sample.raw);
		if (host <= 0 || own < 0) // It is idle, or has been reaped.
			continue;
		if (!ids->by_own_id && own == host)
			return;
		ids->by_own_id = ids->by_own_id ?: g_hash_table_new(NULL, NULL);
		if (own) // Else it is outside the container.
			g_hash_table_insert(ids->by_own_id, GINT_TO_POINTER(own),
					    GINT_TO_POINTER(host));
	}
}

void host_ids_deinit(struct host_ids *ids)
{
	g_clear_pointer(&ids->by_own_id, g_hash_table_unref);
}

static int32_t host_id_of(const struct host_ids *ids, int32_t own)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(ids->by_own_id, GINT_TO_POINTER(own)))
		       ?: UNKNOWN_PID;
}

struct sched_task host_ids_translate(const struct host_ids *ids, struct sched_task task)
{
	return (struct sched_task){ host_id_of(ids, task.pid), host_id_of(ids, task.tid),
				    task.name };
}
