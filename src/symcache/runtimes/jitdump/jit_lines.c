#include "symcache/runtimes/jitdump/jit_lines.h"

#include "base/lasting_text.h"
#include "base/scope.h"
#include "base/search.h"

#define ENTRY_FIXED_SIZE 16
#define RECORD_ALIGNMENT 8
#define SAME_FILE "\xff"
#define URL_PREFIX "file://"
#define SPOILT_BYTES 16 // What malloc() writes to a freed block.

static bool is_path(const char *text)
{
	for (const char *at = text; *at; at++)
		if (g_ascii_iscntrl(*at))
			return false;
	return *text && g_utf8_validate(text, -1, NULL);
}

// V8 names a function "JS:*f SCRIPT:LINE:COLUMN". Gives the length up to the end of the script.
static size_t script_end(const char *name)
{
	size_t end = strlen(name);
	for (int number = 0; number < 2; number++) {
		while (end && g_ascii_isdigit(name[end - 1]))
			end--;
		if (!end || name[--end] != ':')
			return 0;
	}
	return end;
}

// The V8 of Node.js 20 writes file names from freed memory: they keep their length and their end.
// If that fits the function's own script in every entry, this gives the script, for g_free().
static char *script_of_all_entries(const struct jitdump_lines *record, const char *name)
{
	size_t end = script_end(name), left = cursor_left(&record->entries);
	for (size_t start = 1; start < end; start++) {
		size_t length = end - start, stride = ENTRY_FIXED_SIZE + length + 1;
		if (name[start - 1] != ' ' || record->count > left / stride ||
		    left - record->count * stride >= RECORD_ALIGNMENT)
			continue;
		g_autofree char *script = g_strndup(name + start, length);
		size_t spoilt = MIN(length, SPOILT_BYTES);
		for (size_t i = 0; i < record->count; i++)
			if (memcmp(record->entries.pos + i * stride + ENTRY_FIXED_SIZE + spoilt,
				   script + spoilt, length + 1 - spoilt) != 0)
				return NULL;
		return TAKE(script);
	}
	return NULL;
}

static const char *take_file(struct cursor *entries, const char *script)
{
	if (!script)
		return cursor_string(entries);
	size_t length = strlen(script);
	const char *written = cursor_take(entries, length + 1, 1);
	return strlen(written) == length && is_path(written) ? written : script;
}

static const char *lasting_path(const char *file)
{
	if (!is_path(file))
		return NULL;
	return lasting_text(g_str_has_prefix(file, URL_PREFIX "/") ? file + strlen(URL_PREFIX)
								   : file);
}

const char *jit_lines_mend_file(const char *function, const char *file, const char *rest)
{
	if (!rest && is_path(file))
		return lasting_path(file);
	size_t length = strlen(file), end = script_end(function);
	const char *tail = rest ?: file + MIN(length, SPOILT_BYTES);
	length += rest ? 1 + ENTRY_FIXED_SIZE + strlen(rest) : 0;
	if (length >= end || function[end - length - 1] != ' ')
		return NULL;
	g_autofree char *script = g_strndup(function + end - length, length);
	return g_str_has_suffix(script, tail) ? lasting_path(script) : NULL;
}

static int compare_offsets(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct jit_line *a = left, *b = right;
	return COMPARE(a->offset, b->offset);
}

void jit_lines_read(struct jit_lines *lines, const struct jitdump_header *header,
		    struct bytes bytes, const struct jitdump_entry *function)
{
	struct jitdump_lines record;
	if (!jitdump_read_lines(header, bytes, &record) || record.address != function->start)
		return;
	g_autofree char *script =
		header->line_bias ? script_of_all_entries(&record, function->name) : NULL;
	const char *written = "", *file = NULL;
	for (uint64_t i = 0; i < record.count; i++) {
		struct jitdump_line line = jitdump_next_line(header, &record);
		const char *next = take_file(&record.entries, script);
		if (record.entries.overrun || line.offset > function->size) {
			lines->rows.count = 0;
			return;
		}
		if (strcmp(next, SAME_FILE) != 0 && strcmp(next, written) != 0)
			file = lasting_path(written = next);
		*VECTOR_PUSH(&lines->rows) = (struct jit_line){ line.offset, line.line, file };
	}
	if (lines->rows.count)
		g_qsort_with_data(lines->rows.items, (int)lines->rows.count,
				  sizeof(struct jit_line), compare_offsets, NULL);
}

void jit_lines_deinit(struct jit_lines *lines)
{
	g_free(lines->rows.items);
}

struct source_frame jit_lines_find(const struct jit_lines *lines, uint64_t offset)
{
	const struct jit_line *rows = lines->rows.items;
	size_t after = PARTITION_POINT(i, 0, lines->rows.count, rows[i].offset <= offset);
	if (!after || !rows[after - 1].file || !rows[after - 1].line)
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = rows[after - 1].file, .line = rows[after - 1].line };
}
