// A deflate stream. Whatever zlib inflates must come out the same, and nothing else may crash.
#include <zlib.h>

#include "symcache/packed/stream.h"

#define MOST_OUTPUT (1 << 18)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct stream stream = { { data, size }, .size = MOST_OUTPUT };
	inflate_guess_block(stream.bytes, 0, MIN(size * 8, 512));
	struct inflater inflater = { 0 };
	memset(inflater_start(&inflater, 0), 0, WINDOW_SIZE);
	while (inflater_step(&inflater, &stream))
		continue;

	static uint8_t expected[MOST_OUTPUT];
	z_stream z = { .next_in = (uint8_t *)data,
		       .avail_in = (unsigned)size,
		       .next_out = expected,
		       .avail_out = sizeof(expected) };
	inflateInit2(&z, -MAX_WBITS);
	if (inflate(&z, Z_FINISH) == Z_STREAM_END) {
		struct bytes output = inflater_output(&inflater);
		g_assert_true(inflater.state == BLOCK_IS_LAST);
		g_assert_true(output.size == z.total_out &&
			      !memcmp(output.data, expected, output.size));
	}
	inflateEnd(&z);
	buffer_deinit(&inflater.out);
	return 0;
}
