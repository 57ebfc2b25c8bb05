#include "ingest/source/paging.h"

#include <sys/mman.h>
#include <unistd.h>

#include "ingest/source/mapped_source.h"
#include "ingest/source/read_ahead.h"
#include "support/command.h"
#include "support/test.h"

#define FILE_SIZE (4 * READ_AHEAD_SIZE + 100)
#define MOST_POLLS 10000

// A page of this file exists only once it has been read, so mincore() tells what was.
static struct bytes map_holes(void)
{
	int fd = memfd_create("holes", MFD_CLOEXEC);
	ck_assert_int_eq(ftruncate(fd, FILE_SIZE), 0);
	void *start = mmap(NULL, FILE_SIZE, PROT_READ, MAP_SHARED, fd, 0);
	ck_assert_ptr_ne(start, MAP_FAILED);
	close(fd);
	return (struct bytes){ start, FILE_SIZE };
}

static bool was_read(struct bytes mapped, size_t offset)
{
	unsigned char state;
	size_t page = offset - offset % (size_t)getpagesize();
	ck_assert_int_eq(mincore((void *)(mapped.data + page), 1, &state), 0);
	return state & 1;
}

static void await_read(struct bytes mapped, size_t offset)
{
	for (int polls = 0; !was_read(mapped, offset); polls++) {
		ck_assert_int_lt(polls, MOST_POLLS);
		g_usleep(1000);
	}
}

static size_t resident_shared_bytes(void)
{
	const char *kib = shell_ok("awk '/RssShmem/ { print $2 }' /proc/%d/status", getpid());
	return g_ascii_strtoull(kib, NULL, 10) << 10;
}

TEST(reading_ahead_covers_its_window_and_does_not_keep_it_mapped)
{
	struct bytes mapped = map_holes();
	struct read_ahead *ahead = read_ahead_create(mapped);
	read_ahead_from(ahead, READ_AHEAD_SIZE);
	await_read(mapped, 2 * READ_AHEAD_SIZE - 1);
	read_ahead_from(ahead, 4 * READ_AHEAD_SIZE);
	await_read(mapped, FILE_SIZE - 1);
	read_ahead_destroy(ahead);
	// A fault also maps a few neighbours, which may lie in the step before.
	ck_assert_uint_lt(resident_shared_bytes(), READ_AHEAD_SIZE / 8);
	for (size_t at = 0; at < FILE_SIZE; at += READ_AHEAD_SIZE / 8)
		ck_assert_int_eq(was_read(mapped, at),
				 at / READ_AHEAD_SIZE == 1 || at / READ_AHEAD_SIZE == 4);
}

TEST(a_probe_names_the_file_that_has_shrunk)
{
	shell_ok("truncate -s 128K records");
	g_autoptr(GMappedFile) file = g_mapped_file_new("records", FALSE, NULL);
	struct source *source = mapped_source_create("records", file, 0, 128 << 10, true);
	shell_ok("truncate -s 100K records");
	struct segment *whole, *cut;
	ck_assert_ptr_null(source->type->read(source, NO_DEADLINE, &whole));
	ck_assert_ptr_null(source->type->read(source, NO_DEADLINE, &cut));
	ck_assert_ptr_null(segment_probe(whole));
	struct error *err = segment_probe(cut);
	ck_assert_ptr_nonnull(err);
	assert_contains(err->message, "cannot read records near offset 0x10000: it has shrunk");
	error_destroy(err);
	segment_unref(whole);
	segment_unref(cut);
	source->type->destroy(source);
}
