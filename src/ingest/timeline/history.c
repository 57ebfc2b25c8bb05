#include "ingest/timeline/history.h"

#include <string.h>

#include "base/search.h"

void task_view_ref(const struct task_view *view)
{
	address_space_ref(view->user);
	address_space_ref(view->kernel);
	address_space_ref(view->before_exec);
	address_space_ref(view->data);
}

void task_view_unref(const struct task_view *view)
{
	address_space_unref(view->user);
	address_space_unref(view->kernel);
	address_space_unref(view->before_exec);
	address_space_unref(view->data);
}

struct history history_copy(const struct history *history)
{
	struct history copy = { .has_forgotten = history->has_forgotten };
	for (size_t i = history->oldest; i < history->versions.count; i++) {
		task_view_ref(&history->versions.items[i]);
		*VECTOR_PUSH(&copy.versions) = history->versions.items[i];
	}
	return copy;
}

void history_deinit(struct history *history)
{
	for (size_t i = history->oldest; i < history->versions.count; i++)
		task_view_unref(&history->versions.items[i]);
	g_free(history->versions.items);
	*history = (struct history){ 0 };
}

static void forget_before(struct history *history, uint64_t time)
{
	struct task_view *versions = history->versions.items;
	while (history->oldest + 1 < history->versions.count &&
	       versions[history->oldest + 1].since <= time) {
		task_view_unref(&versions[history->oldest++]);
		history->has_forgotten = true;
	}
	if (history->oldest > history->versions.count / 2) {
		history->versions.count -= history->oldest;
		memmove(versions, versions + history->oldest,
			history->versions.count * sizeof(*versions));
		history->oldest = 0;
	}
}

void history_add(struct history *history, struct task_view version, uint64_t needed_since)
{
	task_view_ref(&version);
	struct task_view newest = history_newest(history);
	if (history->versions.count && version.since <= newest.since) {
		version.since = newest.since;
		task_view_unref(&history->versions.items[--history->versions.count]);
	}
	*VECTOR_PUSH(&history->versions) = version;
	forget_before(history, needed_since);
}

struct task_view history_newest(const struct history *history)
{
	size_t count = history->versions.count;
	return count ? history->versions.items[count - 1] : (struct task_view){ 0 };
}

struct task_view history_at(const struct history *history, uint64_t time, uint64_t *next_change)
{
	const struct task_view *versions = history->versions.items;
	size_t count = history->versions.count;
	size_t next = PARTITION_POINT(i, history->oldest, count, versions[i].since <= time);
	if (next < count)
		*next_change = MIN(*next_change, versions[next].since);
	return next > history->oldest ? versions[next - 1] : (struct task_view){ 0 };
}
