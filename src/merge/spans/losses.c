#include "merge/spans/losses.h"

#include <stdlib.h>

#include "base/scope.h"
#include "base/search.h"

void losses_deinit(struct losses *losses)
{
	g_free(losses->cpus.items);
	g_free(losses->known.items);
}

void losses_note_sample(struct losses *losses, uint32_t cpu, uint64_t time)
{
	struct cpu_times *times = VECTOR_REACH(&losses->cpus, cpu);
	*times = (struct cpu_times){ times->first ?: time, time, times->last };
}

void losses_note_stretch(struct losses *losses, uint64_t after, uint64_t before)
{
	*VECTOR_PUSH(&losses->known) = (struct loss){ after, before };
}

// Before Linux 5.10, the record is a little later than the sample that follows it.
void losses_note_dated(struct losses *losses, uint32_t cpu, uint64_t time, uint64_t count)
{
	uint64_t after = cpu < losses->cpus.count ? losses->cpus.items[cpu].last_but_one : 0;
	losses_note_stretch(losses, after, time ?: UINT64_MAX);
	losses->dated_count += count;
}

void losses_note_total(struct losses *losses, uint64_t count)
{
	losses->total_count += count;
}

static int compare_losses(const void *left, const void *right)
{
	return COMPARE(((const struct loss *)left)->after, ((const struct loss *)right)->after);
}

static struct loss_list join_overlaps(struct loss *items, size_t count)
{
	struct loss_list list = { items, 0 };
	if (count)
		qsort(items, count, sizeof(*items), compare_losses);
	for (size_t i = 0; i < count; i++) {
		if (list.count && items[i].after < items[list.count - 1].before)
			items[list.count - 1].before =
				MAX(items[list.count - 1].before, items[i].before);
		else
			items[list.count++] = items[i];
	}
	return list;
}

struct loss_list losses_settle(const struct losses *losses, bool is_overwritten)
{
	struct losses all = { 0 };
	for (size_t i = 0; i < losses->known.count; i++)
		*VECTOR_PUSH(&all.known) = losses->known.items[i];
	for (size_t cpu = 0; cpu < losses->cpus.count; cpu++) {
		struct cpu_times times = losses->cpus.items[cpu];
		if (times.first && is_overwritten)
			losses_note_stretch(&all, 0, times.first);
		// A loss has no LOST record only if nothing more was written on its CPU.
		if (times.last && losses->total_count > losses->dated_count)
			losses_note_stretch(&all, times.last, times.last + 1);
	}
	return join_overlaps(all.known.items, all.known.count);
}

bool loss_list_touches(struct loss_list list, uint64_t start, uint64_t end)
{
	size_t next = PARTITION_POINT(i, 0, list.count, list.items[i].before <= start);
	return next < list.count && list.items[next].after < end;
}
