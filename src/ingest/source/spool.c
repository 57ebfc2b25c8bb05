#include "ingest/source/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files/temporary_file.h"

#include "base/pages.h"
#include "base/vector.h"

// The file is mapped ahead of its growth, in large views, as a process may have only so many.
#define VIEW_SIZE ((size_t)256 << 20)

struct spool {
	int fd;
	VECTOR(struct bytes) views;
	uint64_t view_offset; // Of the last view, in the file.
	size_t used;	      // Of the last view.
};

static struct error *explain(struct error *cause)
{
	return error_wrap(cause,
			  "cannot keep a temporary copy in %s (set TMPDIR to another folder)",
			  g_get_tmp_dir());
}

static size_t whole_pages(size_t size)
{
	return size + -size % (size_t)getpagesize();
}

struct spool *spool_create(void)
{
	struct spool *spool = g_new0(struct spool, 1);
	spool->fd = -1;
	return spool;
}

void spool_destroy(struct spool *spool)
{
	for (size_t i = 0; i < spool->views.count; i++)
		munmap((void *)spool->views.items[i].data, spool->views.items[i].size);
	if (spool->fd >= 0)
		close(spool->fd);
	g_free(spool->views.items);
	g_free(spool);
}

static struct error *make_room(struct spool *spool, size_t size)
{
	if (spool->views.count &&
	    size <= spool->views.items[spool->views.count - 1].size - spool->used)
		return NULL;
	struct error *err = spool->fd < 0 ? temporary_file_open(&spool->fd) : NULL;
	if (err)
		return err;
	size = MAX(whole_pages(size), VIEW_SIZE);
	uint64_t offset = spool->view_offset + spool->used;
	// Writable only because dropping needs it.
	void *view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, spool->fd, (off_t)offset);
	if (view == MAP_FAILED)
		return error_from_errno(errno);
	*VECTOR_PUSH(&spool->views) = (struct bytes){ view, size };
	spool->view_offset = offset;
	spool->used = 0;
	return NULL;
}

struct error *spool_add(struct spool *spool, struct bytes bytes, const uint8_t **ret)
{
	struct error *err = make_room(spool, bytes.size);
	if (err)
		return explain(err);
	lseek(spool->fd, (off_t)(spool->view_offset + spool->used), SEEK_SET);
	*ret = spool->views.items[spool->views.count - 1].data + spool->used;
	spool->used += whole_pages(bytes.size);
	return explain(write_fully(spool->fd, bytes.data, bytes.size));
}

void spool_drop(struct bytes copy)
{
	// Gives the disk space back too, where the file system can.
	if (madvise((void *)copy.data, copy.size, MADV_REMOVE) < 0)
		madvise((void *)copy.data, copy.size, MADV_DONTNEED);
}

struct error *spool_stream(struct byte_stream *stream, int *fd)
{
	struct error *err = explain(temporary_file_open(fd));
	for (struct bytes at_hand = { .size = 1 }; !err && at_hand.size;) {
		err = byte_stream_peek(stream, HUGE_PAGE_SIZE, &at_hand)
			      ?: explain(write_fully(*fd, at_hand.data, at_hand.size));
		byte_stream_consume(stream, at_hand.size);
	}
	if (err && *fd >= 0)
		close(*fd);
	return err;
}
