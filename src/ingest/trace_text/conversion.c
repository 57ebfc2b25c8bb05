#include "ingest/trace_text/conversion.h"

#include "base/digits.h"

// A sample can choose a width, and must not fill the memory with blanks.
#define MOST_PADDING 1024

static const char *parse_amount(const char *text, struct conversion *conversion, bool is_precision)
{
	int *amount = is_precision ? &conversion->precision : &conversion->width;
	*amount = 0;
	if (*text == '*' && !conversion->star) {
		conversion->star = is_precision ? STAR_AS_PRECISION : STAR_AS_WIDTH;
		return text + 1;
	}
	for (; g_ascii_isdigit(*text); text++)
		*amount = MIN(*amount * 10 + (*text - '0'), UINT16_MAX);
	return text;
}

const char *conversion_parse(const char *text, struct conversion *ret)
{
	*ret = (struct conversion){ .bits = 32, .precision = NO_PRECISION };
	for (; *text && strchr("-0+#", *text); text++) {
		ret->pads_right |= *text == '-';
		ret->pads_with_zeros |= *text == '0';
		ret->shows_plus |= *text == '+';
		ret->shows_base |= *text == '#';
	}
	text = parse_amount(text, ret, false);
	if (*text == '.')
		text = parse_amount(text + 1, ret, true);
	for (; *text && strchr("hlLzZ", *text); text++)
		ret->bits = *text == 'h' ? MAX(ret->bits / 2, 8) : 64;
	ret->letter = *text;
	return text + (*text != '\0');
}

struct conversion conversion_with_star(struct conversion conversion, int argument)
{
	if (conversion.star == STAR_AS_PRECISION) {
		conversion.precision = MAX(argument, NO_PRECISION);
	} else {
		conversion.pads_right |= argument < 0;
		conversion.width = ABS(MAX(argument, -MOST_PADDING));
	}
	return conversion;
}

static void fill(struct buffer *out, char character, int count)
{
	if (count <= 0)
		return;
	size_t size = MIN((size_t)count, MOST_PADDING);
	memset(buffer_reserve(out, size), character, size);
	out->size += size;
}

static int write_digits(char letter, uint64_t magnitude, uint8_t digits[DIGITS_ROOM])
{
	if (letter == 'x')
		return (int)(put_hex(digits, magnitude) - digits);
	if (letter == 'X' || letter == 'o')
		return g_snprintf((char *)digits, DIGITS_ROOM, letter == 'X' ? "%llX" : "%llo",
				  (unsigned long long)magnitude);
	return (int)(put_decimal(digits, magnitude) - digits);
}

static const char *prefix_of(const struct conversion *conversion, bool is_negative,
			     uint64_t magnitude)
{
	if (conversion_is_signed(conversion))
		return is_negative ? "-" : conversion->shows_plus ? "+" : "";
	if (!conversion->shows_base || !magnitude)
		return "";
	return conversion->letter == 'x' ? "0x" : conversion->letter == 'X' ? "0X" : "";
}

void conversion_append_integer(struct buffer *out, const struct conversion *conversion,
			       uint64_t value)
{
	bool is_negative;
	uint64_t magnitude = conversion_magnitude(conversion, value, &is_negative);
	uint8_t digits[DIGITS_ROOM];
	int count = magnitude ? write_digits(conversion->letter, magnitude, digits) : 0;
	int least = conversion->precision == NO_PRECISION ? 1 : conversion->precision;
	int zeros = CLAMP(least - count, conversion->shows_base && conversion->letter == 'o',
			  MOST_PADDING);
	const char *prefix = prefix_of(conversion, is_negative, magnitude);
	int padding = MAX(conversion->width - (int)strlen(prefix) - zeros - count, 0);
	if (conversion->pads_with_zeros && !conversion->pads_right &&
	    conversion->precision == NO_PRECISION) {
		zeros += padding;
		padding = 0;
	}
	fill(out, ' ', conversion->pads_right ? 0 : padding);
	buffer_append_string(out, prefix);
	fill(out, '0', zeros);
	buffer_append(out, digits, (size_t)count);
	fill(out, ' ', conversion->pads_right ? padding : 0);
}

void conversion_append_text(struct buffer *out, const struct conversion *conversion,
			    struct bytes text)
{
	size_t length =
		strnlen((const char *)text.data, MIN(text.size, (unsigned)conversion->precision));
	int padding = conversion->width - (int)length;
	fill(out, ' ', conversion->pads_right ? 0 : padding);
	buffer_append(out, text.data, length);
	fill(out, ' ', conversion->pads_right ? padding : 0);
}
