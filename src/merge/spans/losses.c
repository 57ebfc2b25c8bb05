#include "merge/spans/losses.h"

#include <stdlib.h>

#include "base/scope.h"
#include "base/search.h"

void losses_copy(struct losses *to, const struct losses *from)
{
	for (size_t i = 0; i < from->cpus.count; i++)
		*VECTOR_PUSH(&to->cpus) = from->cpus.items[i];
	for (size_t i = 0; i < from->known.count; i++)
		*VECTOR_PUSH(&to->known) = from->known.items[i];
	to->counts = from->counts;
	to->has_total_of_no_cpu = from->has_total_of_no_cpu;
	if (!from->cpu_by_id)
		return;
	GHashTableIter ids;
	g_hash_table_iter_init(&ids, from->cpu_by_id);
	for (void *id, *cpu; g_hash_table_iter_next(&ids, &id, &cpu);)
		losses_note_id(to, GPOINTER_TO_UINT(cpu) - 1, GPOINTER_TO_SIZE(id));
}

void losses_deinit(struct losses *losses)
{
	g_free(losses->cpus.items);
	g_free(losses->known.items);
	g_clear_pointer(&losses->cpu_by_id, g_hash_table_unref);
}

void losses_note_sample(struct losses *losses, uint32_t cpu, uint64_t time)
{
	struct cpu_losses *own = VECTOR_REACH(&losses->cpus, cpu);
	*own = (struct cpu_losses){ own->first ?: time, time, own->last, own->counts };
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
	losses->counts.dated += count;
	if (cpu < MOST_CPUS_OF_LOSSES)
		VECTOR_REACH(&losses->cpus, cpu)->counts.dated += count;
}

void losses_note_id(struct losses *losses, uint32_t cpu, uint64_t id)
{
	if (!losses->cpu_by_id)
		losses->cpu_by_id = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(losses->cpu_by_id, GSIZE_TO_POINTER(id), GUINT_TO_POINTER(cpu + 1));
}

uint32_t losses_cpu_of_id(const struct losses *losses, uint64_t id)
{
	const void *cpu = losses->cpu_by_id
				  ? g_hash_table_lookup(losses->cpu_by_id, GSIZE_TO_POINTER(id))
				  : NULL;
	return GPOINTER_TO_UINT(cpu) - 1;
}

void losses_note_total(struct losses *losses, uint64_t id, uint64_t count)
{
	uint32_t cpu = losses_cpu_of_id(losses, id);
	losses->counts.total += count;
	if (cpu != UINT32_MAX)
		VECTOR_REACH(&losses->cpus, cpu)->counts.total += count;
	else
		losses->has_total_of_no_cpu = true;
}

// A loss has no LOST record only if nothing more was written on its CPU. It began after the last
// sample there, and nothing tells when it ended.
static void add_undated(const struct losses *losses, struct losses *all)
{
	if (losses->counts.total <= losses->counts.dated)
		return;
	bool has_samples = false;
	for (size_t cpu = 0; cpu < losses->cpus.count; cpu++) {
		const struct cpu_losses *own = &losses->cpus.items[cpu];
		has_samples |= own->last != 0;
		if (own->last &&
		    (losses->has_total_of_no_cpu || own->counts.total > own->counts.dated))
			losses_note_stretch(all, own->last, UINT64_MAX);
	}
	if (!has_samples) // They do not name their CPUs.
		losses_note_stretch(all, 0, UINT64_MAX);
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
	for (size_t cpu = 0; is_overwritten && cpu < losses->cpus.count; cpu++)
		if (losses->cpus.items[cpu].first)
			losses_note_stretch(&all, 0, losses->cpus.items[cpu].first);
	add_undated(losses, &all);
	return join_overlaps(all.known.items, all.known.count);
}

const struct loss *loss_list_first(struct loss_list list, uint64_t start, uint64_t end)
{
	size_t next = PARTITION_POINT(i, 0, list.count, list.items[i].before <= start);
	return next < list.count && list.items[next].after < end ? &list.items[next] : NULL;
}
