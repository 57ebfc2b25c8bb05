#include "output/script/script_clock.h"

#include <time.h>

#include "output/chunk_notes.h"
#include "output/text/number_text.h"

#define NANOSECONDS_PER_MILLISECOND 1000000
#define NANOSECONDS_PER_SECOND 1000000000
#define SECONDS_WIDTH 5

static size_t fraction_width(struct time_style style)
{
	return style.nanoseconds ? 9 : 6;
}

static uint8_t *put_three_digits(uint8_t *at, uint32_t value)
{
	uint32_t hundreds = value / 100, tens = value / 10;
	at[0] = (uint8_t)('0' + hundreds);
	at[1] = (uint8_t)('0' + tens - 10 * hundreds);
	at[2] = (uint8_t)('0' + value - 10 * tens);
	return at + 3;
}

static void start_millisecond(struct script_clock *clock, uint64_t millisecond,
			      struct buffer *spare)
{
	size_t start = spare->size;
	append_unsigned(spare, millisecond / 1000, ' ', SECONDS_WIDTH);
	uint8_t *at = mempcpy(clock->text, spare->data + start, spare->size - start);
	spare->size = start;
	*at++ = '.';
	clock->length = (uint8_t)(put_three_digits(at, millisecond % 1000) - clock->text);
	clock->millisecond = millisecond;
}

static void append_time(struct time_style style, uint64_t time, struct script_clock *clock,
			struct buffer *out)
{
	uint64_t millisecond = time / NANOSECONDS_PER_MILLISECOND;
	uint32_t rest = time % NANOSECONDS_PER_MILLISECOND;
	if (millisecond != clock->millisecond || !clock->length)
		start_millisecond(clock, millisecond, out);
	uint8_t *at = memcpy(buffer_reserve(out, DIGITS_ROOM), clock->text, sizeof(clock->text));
	at = put_three_digits(at + clock->length, rest / 1000);
	if (style.nanoseconds)
		at = put_three_digits(at, rest % 1000);
	out->size = (size_t)(at - out->data);
}

void script_clock_print(struct time_style style, uint64_t time, struct script_clock *clock,
			struct buffer *out)
{
	if (style.base != TIME_AS_RECORDED) {
		*VECTOR_PUSH(&clock->blanks) = (struct time_blank){ out->size, time };
		time = 0;
	}
	append_time(style, time, clock, out);
}

void script_clock_print_date(struct time_style style, uint64_t time, struct script_clock *clock,
			     struct buffer *out)
{
	uint64_t second = time / NANOSECONDS_PER_SECOND, rest = time % NANOSECONDS_PER_SECOND;
	struct tm local;
	if ((second != clock->second || !*clock->date) &&
	    localtime_r(&(time_t){ (time_t)second }, &local))
		strftime(clock->date, sizeof(clock->date), "%F %T.", &local);
	clock->second = second;
	buffer_append_string(out, clock->date);
	append_unsigned(out, style.nanoseconds ? rest : rest / 1000, '0', fraction_width(style));
}

void script_clock_seal(struct script_clock *clock, struct buffer *out)
{
	chunk_notes_attach(out, clock->blanks.items,
			   clock->blanks.count * sizeof(struct time_blank));
	clock->blanks.count = 0;
}

static uint64_t advance(enum time_base base, uint64_t *zero, uint64_t time)
{
	uint64_t elapsed = *zero && time > *zero ? time - *zero : 0;
	if (!*zero || (base == TIME_SINCE_PREVIOUS && time))
		*zero = time;
	return elapsed;
}

struct error *script_clock_write(struct time_style style, uint64_t *zero,
				 const struct buffer *sealed, text_writer *write, void *context)
{
	size_t size, written = 0, blank_width = SECONDS_WIDTH + 1 + fraction_width(style);
	struct cursor notes = chunk_notes_detach(sealed, &size);
	struct buffer text = { 0 };
	struct script_clock clock = { 0 };
	struct error *err = NULL;
	for (const struct time_blank *blank;
	     !err && (blank = cursor_take(&notes, 1, sizeof(*blank)));) {
		text.size = 0;
		append_time(style, advance(style.base, zero, blank->time), &clock, &text);
		// After a day or so, the first digits no longer fit into the blank.
		size_t excess = text.size - blank_width;
		memcpy(sealed->data + blank->offset, text.data + excess, blank_width);
		if (!excess)
			continue;
		err = write(context, sealed->data + written, blank->offset - written);
		err = err ?: write(context, text.data, excess);
		written = blank->offset;
	}
	buffer_deinit(&text);
	return err ?: write(context, sealed->data + written, size - written);
}
