#include "ingest/paging.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ingest/source.h"

#define FAULT_AROUND_SIZE ((size_t)64 << 10) // The kernel's default.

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

static struct error *explain(const struct segment *segment, size_t offset, int number)
{
	if (number != EFAULT && number != EHWPOISON)
		return NULL; // Before Linux 5.14 the faults do it.
	return error_format("cannot read %s near offset %#" PRIx64
			    ": it has shrunk, or its disk failed",
			    segment->source->name, segment->position + offset);
}

// Asking for a page maps its neighbours too, as a fault would. But it costs less than the fault,
// and less than asking for every page, and it fails where a fault would kill. Each call asks for
// the two pages where one neighbourhood meets the next.
struct error *segment_page_in(const struct segment *segment)
{
	for (size_t at = 0; segment->is_mapped && at < segment->size;) {
		size_t border = at + FAULT_AROUND_SIZE -
				(uintptr_t)(segment->data + at) % FAULT_AROUND_SIZE;
		size_t last = MIN(border, segment->size) - 1;
		if (advise(segment->data + last, MIN(2, segment->size - last), MADV_POPULATE_READ) <
		    0)
			return explain(segment, at, errno);
		at = border + FAULT_AROUND_SIZE;
	}
	return NULL;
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
