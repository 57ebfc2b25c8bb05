#include "unwind/branch_history.h"

#include "ingest/format/branch_flags.h"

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
const struct site *branch_end_site(struct unwinder *unwinder, const struct task_view *task,
				   const struct sample *sample, uint64_t address)
{
	bool in_guest = cpumode_is_guest(sample->cpumode);
	bool in_kernel = address >> 63 || address_space_find(task->kernel, address).module;
	unsigned in_host = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	unsigned of_guest = in_kernel ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_GUEST_USER;
	return unwinder_site(unwinder, task, in_guest ? of_guest : in_host, address);
}

static bool ends_twice_alike(const struct folded_branch *end, size_t length)
{
	const struct folded_branch *last = end - length, *before = last - length;
	for (size_t i = 0; i < length; i++)
		if (last[i].branch->from != before[i].branch->from ||
		    last[i].branch->to != before[i].branch->to)
			return false;
	return true;
}

// The round that repeats `loop` lies right behind it.
static void count_round(struct folded_branch *loop, uint32_t length)
{
	if (loop->loop_length != length) // An outer loop takes the place of an inner one.
		*loop = (struct folded_branch){ loop->branch, .loop_length = length };
	loop->more_rounds++;
	for (const struct folded_branch *at = loop + length; at < loop + (size_t)2 * length; at++)
		loop->cycles_of_rounds += branch_cycles(at->branch->flags) + at->cycles_of_rounds;
}

// A loop counts once, so that samples which differ only in its rounds have one history.
size_t branch_history_fold(const struct sample *sample, struct folded_branch *ret)
{
	uint32_t count = 0;
	for (uint64_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];
		if (!branch->from && !branch->to) // The CPU had fewer to give.
			continue;
		ret[count++] = (struct folded_branch){ .branch = branch };
		uint32_t length = 1, longest = MIN(count / 2, LONGEST_LOOP);
		while (length <= longest && !ends_twice_alike(ret + count, length))
			length++;
		if (length > longest)
			continue;
		count -= length;
		count_round(ret + count - length, length);
	}
	return count;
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
	VECTOR_RESERVE(&history->branches, sample->branch_count);
	history->branches.count = branch_history_fold(sample, history->branches.items);
	for (size_t i = 0; i < history->branches.count; i++) {
		const struct branch *branch = history->branches.items[i].branch;
		if (i || branch->to != sample->ip)
			push(history, branch->to,
			     branch_end_site(unwinder, item->task, sample, branch->to));
		push(history, branch->from,
		     branch_end_site(unwinder, item->task, sample, branch->from));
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
