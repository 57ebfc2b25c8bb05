#include "ingest/source/paging.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ingest/source/source.h"

static int advise(const uint8_t *start, size_t size, int advice)
{
	size_t into_page = (uintptr_t)start % (size_t)getpagesize();
	return madvise((void *)(start - into_page), size + into_page, advice);
}

// With the first, the kernel reads a file that is not cached in huge pages, which are far cheaper
// to read and to map. With the second, it stays ahead of the workers.
void paging_expect_one_pass(struct bytes mapped)
{
	advise(mapped.data, mapped.size, MADV_HUGEPAGE);
	advise(mapped.data, mapped.size, MADV_SEQUENTIAL);
}

static long disk_waits_of_thread(void)
{
	struct rusage usage = { 0 };
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_majflt;
}

// Asking for a page fails where a fault would kill. The other pages are left to faults, which cost
// less: each maps the page's neighbours too.
struct error *segment_probe(const struct segment *segment)
{
	if (!segment->is_mapped || !segment->size)
		return NULL;
	long waits = disk_waits_of_thread();
	// Before Linux 5.14 the advice is unknown, which is another error.
	if (advise(segment->data + segment->size - 1, 1, MADV_POPULATE_READ) < 0 &&
	    (errno == EFAULT || errno == EHWPOISON))
		return error_format("cannot read %s near offset %#" PRIx64
				    ": it has shrunk, or its disk failed",
				    segment->source->name, segment->position);
	if (disk_waits_of_thread() > waits)
		segment->source->is_on_disk = true;
	return NULL;
}

void page_in(struct bytes mapped)
{
	advise(mapped.data, mapped.size, MADV_POPULATE_READ);
}

void page_out(struct bytes mapped)
{
	advise(mapped.data, mapped.size, MADV_DONTNEED);
}

void segment_page_out(struct segment *segment)
{
	// Its last record reaches into the next slice, which may have been paged out before.
	page_out((struct bytes){ segment->data,
				 MIN(MAX(segment->size, segment->end), segment->readable) });
	segment->is_paged_out = true;
}
