#include "ingest/snapshot.h"

#include "ingest/timeline/history.h"

struct snapshot *snapshot_create(struct timeline *timeline, const struct segment *segment,
				 uint64_t until)
{
	size_t task_count = segment->tasks.count;
	struct snapshot *snapshot =
		g_malloc0(sizeof(*snapshot) + (task_count + 1) * sizeof(size_t));
	atomic_init(&snapshot->references, 1);
	for (size_t i = 0; i < task_count; i++) {
		const struct segment_task *task = &segment->tasks.items[i];
		for (uint64_t time = task->first_time; time <= MIN(task->last_time, until);) {
			struct task_view view = timeline_view(timeline, task->id, time, &time);
			task_view_ref(&view);
			*VECTOR_PUSH(&snapshot->views) = view;
		}
		snapshot->first_view[i + 1] = snapshot->views.count;
	}
	return snapshot;
}

struct snapshot *snapshot_ref(struct snapshot *snapshot)
{
	reference_take(&snapshot->references);
	return snapshot;
}

void snapshot_unref(struct snapshot *snapshot)
{
	if (!reference_drop(&snapshot->references))
		return;
	for (size_t i = 0; i < snapshot->views.count; i++)
		task_view_unref(&snapshot->views.items[i]);
	g_free(snapshot->views.items);
	g_free(snapshot);
}
