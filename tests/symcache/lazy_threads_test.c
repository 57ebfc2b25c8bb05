// Several threads survey and read one lazy section. Small enough to run under ThreadSanitizer.
#include <stdatomic.h>

#include "support/deflated.h"
#include "symcache/common/helping.h"
#include "symcache/packed/lazy_section.h"

#define READERS 3
#define SIZE (400 << 10)
#define READ_SIZE 10000

static struct bytes plain;
static _Atomic(struct lazy_section *) section;

static bool is_open(void *unused G_GNUC_UNUSED)
{
	return section;
}

// Neighbouring readers want the same pieces at about the same time.
static void *help_and_read(void *first)
{
	help_until(is_open, NULL);
	const uint8_t *contents = lazy_section_contents(section).data;
	for (size_t at = GPOINTER_TO_SIZE(first); at + READ_SIZE <= SIZE; at += READ_SIZE) {
		need_bytes(contents + at, READ_SIZE);
		ck_assert_msg(!memcmp(contents + at, plain.data + at, READ_SIZE), "at %zu", at);
	}
	return NULL;
}

static void read_in_threads(struct bytes packed)
{
	static struct problems problems;
	GThread *readers[READERS];
	for (size_t i = 0; i < READERS; i++)
		readers[i] = g_thread_new("reader", help_and_read, GSIZE_TO_POINTER(i * 3000));
	section = lazy_section_open((struct stream){ packed, .size = SIZE },
				    (struct survey_plan){ 8 << 10, 12 }, &problems, "file");
	ck_assert(section);
	wake_helpers();
	for (size_t i = 0; i < READERS; i++)
		g_thread_join(readers[i]);
	lazy_section_close(atomic_exchange(&section, NULL));
}

static const enum contents kinds[] = { ENTRIES, TEXTS };

TEST_EACH(threads_that_need_the_same_pieces_all_get_their_bytes, kinds)
{
	plain = made_up_bytes(kinds[_i], SIZE, 1);
	struct bytes packed = deflated(plain, .level = 1, .block_size = 5000);
	read_in_threads(packed);
	read_in_threads(packed); // Now from the cache.
}
