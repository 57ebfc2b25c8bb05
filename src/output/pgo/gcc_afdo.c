// The file is made of 32-bit words; a counter is two, the low one first. After the header come a
// summary (from version 3), the names, the functions, and an empty list of modules. Sections have
// a length, which gcc skips.
#include "output/pgo/gcc_afdo.h"

#include <stdlib.h>

#include "base/containers/intern.h"

enum {
	FIRST_GCC_OF_VERSION_2 = 12, // Strings are no longer padded to whole words.
	FIRST_GCC_WITH_DISCRIMINATORS = 13,
	FIRST_GCC_OF_VERSION_3 = 16, // It adds the summary, source files, and times.
};

#define MAGIC 0x67636461 // "gcda"
#define TAG_SUMMARY 0xa8000000
#define TAG_NAMES 0xaa000000
#define TAG_FUNCTIONS 0xac000000
#define TAG_MODULES 0xae000000
#define HISTOGRAM_OF_CALL_TARGETS 7
#define UNKNOWN_FILE UINT32_MAX

unsigned gcc_version_of_producer(const char *producer)
{
	if (!producer || !g_str_has_prefix(producer, "GNU ") ||
	    g_str_has_prefix(producer, "GNU AS"))
		return 0;
	const char *version = strchr(producer + strlen("GNU "), ' ');
	return version ? (unsigned)strtoul(version, NULL, 10) : 0;
}

// Before 13, gcc would take just one of the counts of a line's blocks.
struct source_dialect gcc_afdo_dialect(unsigned gcc)
{
	return (struct source_dialect){
		.discriminators = gcc < FIRST_GCC_WITH_DISCRIMINATORS ? DISCRIMINATORS_IGNORED
				  : gcc < FIRST_GCC_OF_VERSION_3      ? DISCRIMINATORS_OF_GCC_13
								      : DISCRIMINATORS_OF_GCC_16,
		.joins_split_functions = true,
		.needs_entries = true,
	};
}

struct writer {
	unsigned version;
	struct arena arena;
	struct intern_table names;
	VECTOR(uint64_t) counts; // Of all lines.
};

static void put_word(struct buffer *out, uint64_t value)
{
	uint32_t word = (uint32_t)value;
	buffer_append(out, &word, sizeof(word));
}

static void put_counter(struct buffer *out, uint64_t value)
{
	put_word(out, value);
	put_word(out, value >> 32);
}

static void put_place(struct buffer *out, struct source_place place)
{
	put_word(out, (uint32_t)place.line_offset << 16 | place.discriminator);
}

static void put_string(const struct writer *writer, struct buffer *out, const char *text)
{
	size_t size = strlen(text) + 1, padding = writer->version == 1 ? -size % 4 : 0;
	put_word(out, writer->version == 1 ? (size + padding) / 4 : size);
	buffer_append(out, text, size);
	buffer_append(out, "\0\0", padding);
}

// Uses up `contents`.
static void put_section(const struct writer *writer, struct buffer *out, uint32_t tag,
			struct buffer *contents)
{
	put_word(out, tag);
	put_word(out, writer->version == 1 ? contents->size / 4 : contents->size);
	buffer_append(out, contents->data, contents->size);
	buffer_deinit(contents);
}

// gcc cuts names at their first dot, and must not then find one twice.
static uint32_t name_number(struct writer *writer, const char *name)
{
	g_autofree char *stem = g_strndup(name, 1 + strcspn(name + 1, "."));
	return intern_string(&writer->names, stem);
}

static void put_line(struct writer *writer, struct buffer *out, const struct source_line *line)
{
	*VECTOR_PUSH(&writer->counts) = line->count;
	put_place(out, line->place);
	put_word(out, line->targets.count);
	put_counter(out, line->count);
	for (size_t i = 0; i < line->targets.count; i++) {
		put_word(out, HISTOGRAM_OF_CALL_TARGETS);
		put_counter(out, name_number(writer, line->targets.items[i].name));
		put_counter(out, line->targets.items[i].count);
	}
}

static void put_function(struct writer *writer, struct buffer *out,
			 const struct source_function *function)
{
	put_word(out, name_number(writer, function->name));
	put_word(out, function->lines.count);
	put_word(out, function->inlined.count);
	for (size_t i = 0; i < function->lines.count; i++)
		put_line(writer, out, &function->lines.items[i]);
	for (size_t i = 0; i < function->inlined.count; i++) {
		put_place(out, function->inlined.items[i].call);
		put_function(writer, out, &function->inlined.items[i]);
	}
}

static struct buffer encode_functions(struct writer *writer, const struct source_profile *profile)
{
	struct buffer out = { 0 };
	put_word(&out, profile->functions.count);
	for (size_t i = 0; i < profile->functions.count; i++) {
		put_counter(&out, profile->functions.items[i].entries);
		if (writer->version >= 3)
			put_counter(&out, 0); // When it first ran: unknown.
		put_function(writer, &out, &profile->functions.items[i]);
	}
	return out;
}

static struct buffer encode_names(const struct writer *writer)
{
	struct buffer out = { 0 };
	if (writer->version >= 3)
		put_word(&out, 0); // No files: a name then fits the function of any.
	put_word(&out, writer->names.all.count);
	for (uint32_t i = 0; i < writer->names.all.count; i++) {
		put_string(writer, &out, interned(&writer->names, i));
		if (writer->version >= 3)
			put_word(&out, UNKNOWN_FILE);
	}
	return out;
}

static int compare_falling(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

// For shares of the total, in millionths: the least count, and the number of the largest counts,
// that it takes to reach them. gcc draws its line between hot and cold from these.
static void put_cutoffs(struct buffer *out, const uint64_t *counts, uint64_t total)
{
	static const uint32_t cutoffs[] = { 10000,  100000, 200000, 300000, 400000, 500000,
					    600000, 700000, 800000, 900000, 950000, 990000,
					    999000, 999900, 999990, 999999 };
	put_counter(out, G_N_ELEMENTS(cutoffs));
	size_t taken = 1;
	uint64_t sum = counts[0];
	for (size_t i = 0; i < G_N_ELEMENTS(cutoffs); i++) {
		while (sum < (unsigned __int128)total * cutoffs[i] / 1000000)
			sum += counts[taken++];
		put_word(out, cutoffs[i]);
		put_counter(out, counts[taken - 1]);
		put_counter(out, taken);
	}
}

static void put_summary(struct writer *writer, struct buffer *out,
			const struct source_profile *profile)
{
	size_t count = writer->counts.count;
	*VECTOR_PUSH(&writer->counts) = 0; // So that there is a largest one.
	uint64_t *counts = writer->counts.items, total = 0, most_entries = 0;
	qsort(counts, count, sizeof(*counts), compare_falling);
	for (size_t i = 0; i < count; i++)
		total += counts[i];
	for (size_t i = 0; i < profile->functions.count; i++)
		most_entries = MAX(most_entries, profile->functions.items[i].entries);
	put_word(out, TAG_SUMMARY);
	put_counter(out, total);
	put_counter(out, counts[0]);
	put_counter(out, most_entries);
	put_counter(out, count);
	put_counter(out, profile->functions.count);
	put_cutoffs(out, counts, total);
}

void gcc_afdo_write(const struct source_profile *profile, unsigned gcc, struct buffer *out)
{
	struct writer writer = { .version = 1 + (gcc >= FIRST_GCC_OF_VERSION_2) +
					    (gcc >= FIRST_GCC_OF_VERSION_3) };
	intern_table_init(&writer.names, &writer.arena);
	intern_string(&writer.names, ""); // No function may have the number 0.
	struct buffer functions = encode_functions(&writer, profile);
	struct buffer names = encode_names(&writer), modules = { 0 };
	put_word(&modules, 0);

	put_word(out, MAGIC);
	put_word(out, writer.version);
	put_word(out, 0);
	if (writer.version >= 3)
		put_summary(&writer, out, profile);
	put_section(&writer, out, TAG_NAMES, &names);
	put_section(&writer, out, TAG_FUNCTIONS, &functions);
	put_section(&writer, out, TAG_MODULES, &modules);

	g_free(writer.counts.items);
	intern_table_deinit(&writer.names);
	arena_deinit(&writer.arena);
}
