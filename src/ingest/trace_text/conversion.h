// One conversion of a print format, such as "%-8lx", and what printf makes of a value with it.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

#define NO_PRECISION (-1)

struct conversion {
	char letter;
	uint8_t bits; // Of an integer.
	bool pads_right, pads_with_zeros, shows_plus, shows_base;
	enum {
		STAR_NOWHERE,
		STAR_AS_WIDTH,
		STAR_AS_PRECISION,
	} star;
	int width, precision;
};

// Reads from after the % up to and including the letter, and returns what follows.
const char *conversion_parse(const char *text, struct conversion *ret);
// With the argument that its star stands for.
struct conversion conversion_with_star(struct conversion conversion, int argument);

static inline bool conversion_is_signed(const struct conversion *conversion)
{
	return conversion->letter == 'd' || conversion->letter == 'i';
}

// Whether it asks for nothing but the digits or the text.
static inline bool conversion_is_bare(const struct conversion *conversion)
{
	return !conversion->width && conversion->precision == NO_PRECISION && !conversion->star &&
	       !conversion->shows_plus && !conversion->shows_base;
}

// The integer that it sees in `value`, without its sign.
static inline uint64_t conversion_magnitude(const struct conversion *conversion, uint64_t value,
					    bool *is_negative)
{
	unsigned unused = 64U - conversion->bits;
	*is_negative = conversion_is_signed(conversion) && value << unused >> 63;
	return (*is_negative ? -value : value) << unused >> unused;
}

void conversion_append_integer(struct buffer *out, const struct conversion *conversion,
			       uint64_t value);
// The text ends at its first NUL, if it has one.
void conversion_append_text(struct buffer *out, const struct conversion *conversion,
			    struct bytes text);
