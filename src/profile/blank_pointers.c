#include "profile/blank_pointers.h"

#include "base/code/kernel_pointer.h"

#define ARRAY_START "ARRAY["
#define BYTE_STRIDE 4 // As in "ff, ".

#define LAST_SHORT_POINTER 0xfffff000 // Above it are errors.

struct blanker {
	// Of a 32-bit kernel, the gigabyte in which its code lies and its half begins. Else 0.
	uint64_t first_short_pointer;
	GString *out;
};

static uint64_t find_first_short_pointer(const struct profile *profile)
{
	uint64_t lowest = UINT64_MAX;
	for (uint32_t i = 0; i < profile->location_count; i++) {
		const struct profile_location *location = &profile->locations[i];
		const struct module *module = location->module;
		if (module && module->in_kernel && !module->in_guest && location->offset >> 31 &&
		    (module->kind == MODULE_KERNEL || module->kind == MODULE_UNKNOWN))
			lowest = MIN(lowest, location->offset);
	}
	return lowest <= UINT32_MAX ? lowest >> 30 << 30 : 0;
}

static bool is_short_pointer(const struct blanker *blanker, uint64_t value)
{
	return blanker->first_short_pointer && value >= blanker->first_short_pointer &&
	       value < LAST_SHORT_POINTER;
}

// Formats print a pointer in hex, with or without "0x", or as a decimal number with or without a
// sign. Of 32 bits, one in decimal is too like a time.
static bool is_pointer_word(const struct blanker *blanker, const char *word, size_t length)
{
	bool is_negative = *word == '-', is_decimal = is_negative || length == 20;
	if (length < 8 || length > 20 || (is_negative && !g_ascii_isdigit(word[1])))
		return false;
	char *end;
	uint64_t value = g_ascii_strtoull(word, &end, is_decimal ? 10 : 16);
	return end == word + length && (is_kernel_pointer(value, is_negative) ||
					(!is_decimal && is_short_pointer(blanker, value)));
}

// Of the bytes that follow, as in "00, 10, ". False if there are fewer than `size`.
static bool read_bytes(const char *text, size_t size, uint64_t *little, uint64_t *big)
{
	*little = *big = 0;
	for (size_t i = 0; i < size; i++, text += BYTE_STRIDE) {
		if (!g_ascii_isxdigit(text[0]) || !g_ascii_isxdigit(text[1]) ||
		    (i + 1 < size && strncmp(text + 2, ", ", 2) != 0))
			return false;
		uint64_t byte = (uint64_t)(g_ascii_xdigit_value(text[0]) << 4 |
					   g_ascii_xdigit_value(text[1]));
		*little |= byte << 8 * i;
		*big = *big << 8 | byte;
	}
	return true;
}

// An array is shown byte by byte, whatever it holds, and the byte order is not known here.
// Returns where its last whole word ends.
static const char *blank_in_array(const struct blanker *blanker, const char *text)
{
	size_t size = blanker->first_short_pointer ? 4 : 8, length = size * BYTE_STRIDE - 2;
	for (uint64_t little, big; read_bytes(text, size, &little, &big);) {
		if (is_kernel_pointer(little, false) || is_short_pointer(blanker, little) ||
		    is_short_pointer(blanker, big) ||
		    (big >> 48 == 0xffff && is_kernel_pointer(big, false)))
			g_string_append(blanker->out, BLANKED_POINTER);
		else
			g_string_append_len(blanker->out, text, (gssize)length);
		text += length;
		if (strncmp(text, ", ", 2) != 0)
			break;
		g_string_append(blanker->out, ", ");
		text += 2;
	}
	return text;
}

static size_t word_length(const char *text)
{
	size_t length = 0;
	while (g_ascii_isalnum(text[length]))
		length++;
	return length;
}

static void blank_in_text(const struct blanker *blanker, const char *text)
{
	while (*text) {
		size_t length =
			*text == '-' ? 1 + word_length(text + 1) : MAX(word_length(text), 1);
		if (is_pointer_word(blanker, text, length)) {
			g_string_append(blanker->out, BLANKED_POINTER);
			text += length;
		} else if (*text == 'A' && g_str_has_prefix(text, ARRAY_START)) {
			g_string_append(blanker->out, ARRAY_START);
			text = blank_in_array(blanker, text + strlen(ARRAY_START));
		} else {
			length = *text == '-' ? 1 : length; // It may only join two words.
			g_string_append_len(blanker->out, text, (gssize)length);
			text += length;
		}
	}
}

// Where a label has a text, that shows whether its number has a sign.
static void blank_label(const struct blanker *blanker, struct label_value *value,
			struct arena *arena)
{
	if (is_kernel_pointer(value->number, value->text && *value->text == '-') ||
	    is_short_pointer(blanker, value->number))
		*value = (struct label_value){ .text = value->text ?: BLANKED_POINTER };
	if (!value->text)
		return;
	g_string_truncate(blanker->out, 0);
	blank_in_text(blanker, value->text);
	if (strcmp(blanker->out->str, value->text) != 0)
		value->text = arena_strdup(arena, blanker->out->str);
}

void profile_blank_pointers(struct profile *profile)
{
	g_autoptr(GString) out = g_string_new(NULL);
	const struct blanker blanker = { find_first_short_pointer(profile), out };
	for (unsigned column = 0; column < profile->columns.count; column++) {
		if (!profile->columns.rows[column]->may_hold_kernel_pointers)
			continue;
		for (uint32_t set = 0; set < profile->label_set_count; set++)
			blank_label(&blanker, &profile_label_set(profile, set)[column],
				    &profile->arena);
	}
}
