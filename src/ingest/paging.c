#include "ingest/paging.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ingest/source.h"

static int advise(const uint8_t *start, size_t size, int advice)
{
	size_t into_page = (uintptr_t)start % (size_t)getpagesize();
	return madvise((void *)(start - into_page), size + into_page, advice);
}

// One call costs far less than a fault for every few pages, and fails where a fault would kill.
struct error *segment_page_in(const struct segment *segment)
{
	if (!segment->is_mapped || advise(segment->data, segment->size, MADV_POPULATE_READ) == 0)
		return NULL;
	if (errno != EFAULT && errno != EHWPOISON)
		return NULL; // Before Linux 5.14 the faults do it.
	return error_format("cannot read %s near offset %#" PRIx64
			    ": it has shrunk, or its disk failed",
			    segment->source->name, segment->position);
}

void segment_page_out(struct segment *segment)
{
	// Its last record reaches into the next slice, which may have been paged out before.
	advise(segment->data, MIN(MAX(segment->size, segment->end), segment->readable),
	       MADV_DONTNEED);
	segment->is_paged_out = true;
}
