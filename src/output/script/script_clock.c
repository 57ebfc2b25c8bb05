#include "output/script/script_clock.h"

#include "output/chunk_notes.h"
#include "output/text/number_text.h"

#define NANOSECONDS_PER_SECOND 1000000000
#define SECONDS_WIDTH 5

static size_t fraction_width(struct time_style style)
{
	return style.nanoseconds ? 9 : 6;
}

static void append_time(struct time_style style, uint64_t time, struct buffer *out)
{
	uint64_t fraction = time % NANOSECONDS_PER_SECOND;
	append_unsigned(out, time / NANOSECONDS_PER_SECOND, ' ', SECONDS_WIDTH);
	uint8_t *at = buffer_reserve(out, DIGITS_ROOM);
	*at = '.';
	at = put_last_digits(at + 1, (uint32_t)(fraction / 1000), 6);
	if (style.nanoseconds)
		at = put_last_digits(at, fraction % 1000, 3);
	out->size = (size_t)(at - out->data);
}

void script_clock_print(struct time_style style, uint64_t time, time_blank_list *blanks,
			struct buffer *out)
{
	if (style.base != TIME_AS_RECORDED) {
		*VECTOR_PUSH(blanks) = (struct time_blank){ out->size, time };
		time = 0;
	}
	append_time(style, time, out);
}

void script_clock_seal(time_blank_list *blanks, struct buffer *out)
{
	chunk_notes_attach(out, blanks->items, blanks->count * sizeof(*blanks->items));
	blanks->count = 0;
}

static uint64_t advance(enum time_base base, uint64_t *zero, uint64_t time)
{
	uint64_t elapsed = *zero && time > *zero ? time - *zero : 0;
	if (!*zero || (base == TIME_SINCE_PREVIOUS && time))
		*zero = time;
	return elapsed;
}

struct error *script_clock_write(struct time_style style, uint64_t *zero,
				 const struct buffer *sealed, struct destination to)
{
	size_t size, written = 0, blank_width = SECONDS_WIDTH + 1 + fraction_width(style);
	struct cursor notes = chunk_notes_detach(sealed, &size);
	struct buffer text = { 0 };
	struct error *err = NULL;
	for (const struct time_blank *blank;
	     !err && (blank = cursor_take(&notes, 1, sizeof(*blank)));) {
		text.size = 0;
		append_time(style, advance(style.base, zero, blank->time), &text);
		// After a day or so, the first digits no longer fit into the blank.
		size_t excess = text.size - blank_width;
		memcpy(sealed->data + blank->offset, text.data + excess, blank_width);
		if (!excess)
			continue;
		err = destination_write(to, sealed->data + written, blank->offset - written);
		err = err ?: destination_write(to, text.data, excess);
		written = blank->offset;
	}
	buffer_deinit(&text);
	return err ?: destination_write(to, sealed->data + written, size - written);
}
