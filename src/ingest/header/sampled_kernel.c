#include "ingest/header/sampled_kernel.h"

#include "arch/arch.h"
#include "ingest/format/sample.h"

#define MOST_ADDRESSES 65536
// Without KASLR, modules lie in the kernel's area too, but further off than this.
#define LARGEST_TEXT ((uint64_t)64 << 20)

struct search {
	const struct event_list *events;
	const struct arch *arch;
	uint64_t lowest;
	VECTOR(uint64_t) addresses;
};

static bool note_sample(void *context, const struct record *record)
{
	struct search *search = context;
	if (record->type != PERF_RECORD_SAMPLE)
		return true;
	const struct event *event = event_of_record(search->events, record);
	struct sample sample;
	if (!event || !sample_decode(event, record, &sample) ||
	    sample.cpumode != PERF_RECORD_MISC_KERNEL ||
	    sample.ip < search->arch->kernel_area_start ||
	    sample.ip >= search->arch->kernel_area_end)
		return true;
	*VECTOR_PUSH(&search->addresses) = sample.ip;
	search->lowest = MIN(search->lowest, sample.ip);
	return search->addresses.count < MOST_ADDRESSES;
}

void sampled_kernel_find(const struct recording *recording, record_walk *walk,
			 struct file_evidence *ret)
{
	struct search search = { &recording->events, arch_of(recording->elf_machine),
				 .lowest = UINT64_MAX };
	if (!search.arch || !search.arch->kernel_area_end)
		return;
	walk(recording, note_sample, &search);
	for (size_t i = 0; i < search.addresses.count; i++) {
		uint64_t distance = search.addresses.items[i] - search.lowest;
		ret->offset = search.lowest;
		if (distance < LARGEST_TEXT)
			ret->size = MAX(ret->size, distance + 1);
	}
	g_free(search.addresses.items);
}
