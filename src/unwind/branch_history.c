#include "unwind/branch_history.h"

#define LONGEST_CALL 8	// In bytes.
#define LONGEST_LOOP 32 // In branches.

void branch_history_deinit(struct branch_history *history)
{
	g_free(history->addresses.items);
	g_free(history->sites.items);
	g_free(history->site_ids.items);
	g_free(history->branches.items);
}

static void push(struct branch_history *history, uint64_t address, const struct site *site)
{
	if (history->sites.count == LARGEST_MAX_STACK)
		return;
	*VECTOR_PUSH(&history->addresses) = address;
	*VECTOR_PUSH(&history->sites) = site;
	*VECTOR_PUSH(&history->site_ids) = site->id;
}

// A branch may cross into the kernel or out of it, so only the address can tell.
static const struct site *site_of_end(struct unwinder *unwinder, const struct task_view *task,
				      bool in_guest, uint64_t address)
{
	bool in_kernel = address >> 63 || address_space_find(task->kernel, address).module;
	unsigned in_host = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	unsigned of_guest = in_kernel ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_GUEST_USER;
	return unwinder_site(unwinder, task, in_guest ? of_guest : in_host, address);
}

static bool ends_twice_alike(const struct branch *const *end, size_t length)
{
	const struct branch *const *last = end - length, *const *before = last - length;
	for (size_t i = 0; i < length; i++)
		if (last[i]->from != before[i]->from || last[i]->to != before[i]->to)
			return false;
	return true;
}

// A loop counts once, so that samples which differ only in its rounds have one history.
static void take_branches(struct branch_history *history, const struct sample *sample)
{
	history->branches.count = 0;
	for (const struct branch *at = sample->branches;
	     at < sample->branches + sample->branch_count; at++) {
		if (!at->from && !at->to) // The CPU had fewer to give.
			continue;
		*VECTOR_PUSH(&history->branches) = at;
		size_t count = history->branches.count, length = 1,
		       longest = MIN(count / 2, LONGEST_LOOP);
		while (length <= longest &&
		       !ends_twice_alike(history->branches.items + count, length))
			length++;
		if (length <= longest)
			history->branches.count -= length;
	}
}

// The first of the callers whose call is not among the branches.
static uint32_t first_older_caller(const struct sample *sample, const struct stack *calls)
{
	uint32_t caller = 1;
	for (uint64_t i = 0; i < sample->branch_count && caller < calls->depth; i++)
		caller += calls->addresses[caller] - sample->branches[i].from - 1 < LONGEST_CALL;
	return caller;
}

struct stack branch_history_of(struct branch_history *history, struct unwinder *unwinder,
			       const struct chunk_item *item, const struct sample *sample,
			       const struct stack *calls)
{
	history->addresses.count = history->sites.count = history->site_ids.count = 0;
	push(history, sample->ip, unwinder_leaf(unwinder, item, sample, &(uint32_t){ 0 }));
	take_branches(history, sample);
	bool in_guest = cpumode_is_guest(sample->cpumode);
	for (size_t i = 0; i < history->branches.count; i++) {
		const struct branch *branch = history->branches.items[i];
		if (i || branch->to != sample->ip)
			push(history, branch->to,
			     site_of_end(unwinder, item->task, in_guest, branch->to));
		push(history, branch->from,
		     site_of_end(unwinder, item->task, in_guest, branch->from));
	}
	for (uint32_t i = first_older_caller(sample, calls); i < calls->depth; i++)
		push(history, calls->addresses[i], calls->sites[i]);
	uint32_t depth = (uint32_t)history->sites.count;
	return (struct stack){ depth,
			       depth,
			       depth,
			       history->addresses.items,
			       history->sites.items,
			       history->site_ids.items,
			       .end = calls->depth ? calls->end : STACK_RECORDED };
}
