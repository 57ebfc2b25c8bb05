#include "symcache/symbols/text_symbols.h"

#include <string.h>

#include "base/files/text_file.h"

#define USUAL_KALLSYMS_LINE_SIZE 32 // On the short side.

struct lines {
	char *next, *end;
	char separator;
};

// A carriage return ends lines only in a text that has no line feed amid it.
static struct lines lines_of(char *text, size_t size)
{
	const char *feed = memchr(text, '\n', size);
	bool has_feeds = feed && feed + 1 < text + size;
	bool has_returns = !has_feeds && memchr(text, '\r', size);
	return (struct lines){ text_after_mark(text), text + size, has_returns ? '\r' : '\n' };
}

static char *skip_blanks(char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

// Trims the line and ends it in place. NULL after the last.
static char *next_line(struct lines *lines)
{
	char *line = lines->next;
	if (line >= lines->end)
		return NULL;
	char *end = memchr(line, lines->separator, (size_t)(lines->end - line));
	end = end ? end : lines->end;
	lines->next = end < lines->end ? end + 1 : end;
	while (end > line && g_ascii_isspace(end[-1]))
		end--;
	*end = 0;
	return skip_blanks(line);
}

// Takes a number and the blanks after it. strtoull() would double the time for a kallsyms.
static bool take_hex(char **text, uint64_t *ret)
{
	char *digits = *text + ((*text)[0] == '0' && (*text)[1] == 'x' ? 2 : 0), *at = digits;
	uint64_t value = 0;
	for (; g_ascii_isxdigit(*at); at++)
		value = value << 4 | (uint64_t)((*at & 0xf) + (*at >> 6) * 9);
	if (at == digits || (*at != ' ' && *at != '\t'))
		return false;
	*text = skip_blanks(at);
	*ret = value;
	return true;
}

const struct kallsyms_module *kallsyms_find_module(const struct kallsyms *kallsyms,
						   const char *name)
{
	// Backwards, as the lines of a module come together.
	for (size_t i = kallsyms->modules.count; i--;)
		if (!strcmp(kallsyms->modules.items[i].name, name))
			return &kallsyms->modules.items[i];
	return NULL;
}

static struct symbol_table *module_symbols(struct kallsyms *kallsyms, const char *name,
					   uint64_t address, bool is_code)
{
	struct kallsyms_module *module =
		(struct kallsyms_module *)kallsyms_find_module(kallsyms, name);
	if (!module) {
		module = VECTOR_PUSH(&kallsyms->modules);
		*module = (struct kallsyms_module){ .name = name, .text_start = UINT64_MAX };
	}
	if (is_code)
		module->text_start = MIN(module->text_start, address & -KERNEL_PAGE_SIZE);
	return &module->symbols;
}

// The linker's marks around sections are listed as data, even where no variable is.
static bool is_section_mark(const char *name)
{
	return g_str_has_prefix(name, "__start") || g_str_has_prefix(name, "__stop") ||
	       g_str_has_prefix(name, "__end") || g_str_has_suffix(name, "_end") ||
	       strcmp(name, "_sdata") == 0 || strcmp(name, "_edata") == 0;
}

// Constants are many, and are left out. A variable before them must not take them in.
static void end_variable(struct symbol_table *table, uint64_t address)
{
	size_t count = table->symbols.count;
	struct range *last = count ? &table->map.ranges.items[count - 1] : NULL;
	if (last && table->symbols.items[count - 1].traits.is_variable && address > last->start)
		last->end = MIN(last->end, address);
}

// "ffffffffc0001000 t name", and in a module "\t[module]".
static void add_kallsyms_line(struct kallsyms *kallsyms, char *line)
{
	uint64_t address;
	if (!take_hex(&line, &address) || !address || !line[0] || !g_ascii_isspace(line[1]))
		return;
	char type = (char)(line[0] | ('a' - 'A')), *name = skip_blanks(line + 2);
	bool is_code = type == 't' || type == 'w';
	if (type == 'r')
		end_variable(&kallsyms->kernel, address);
	if ((!is_code && type != 'd' && type != 'b') || !name[0] || name[0] == '$')
		return;

	struct symbol_table *table = &kallsyms->kernel;
	char *blank = name + strcspn(name, " \t");
	if (*blank && *skip_blanks(blank) == '[')
		table = module_symbols(kallsyms, skip_blanks(blank), address, is_code);
	*blank = 0;
	// A long function may be followed by any gap, so only the last symbol is bounded, below.
	symbol_table_add(
		table, name, address, UINT64_MAX,
		(struct symbol_traits){ .is_unsized = true,
					.is_variable = !is_code && !is_section_mark(name) });
}

static void finish_kallsyms_table(struct symbol_table *table)
{
	range_map_sort(&table->map);
	if (table->map.ranges.count) {
		struct range *last = &table->map.ranges.items[table->map.ranges.count - 1];
		last->end = (last->start + 2 * KERNEL_PAGE_SIZE - 1) & -KERNEL_PAGE_SIZE;
	}
	symbol_table_finish(table);
}

void kallsyms_parse(struct kallsyms *kallsyms, char *text, size_t size)
{
	symbol_table_reserve(&kallsyms->kernel, size / USUAL_KALLSYMS_LINE_SIZE);
	struct lines lines = lines_of(text, size);
	for (char *line; (line = next_line(&lines));)
		add_kallsyms_line(kallsyms, line);
	finish_kallsyms_table(&kallsyms->kernel);
	for (size_t i = 0; i < kallsyms->modules.count; i++)
		finish_kallsyms_table(&kallsyms->modules.items[i].symbols);
}

void kallsyms_deinit(struct kallsyms *kallsyms)
{
	for (size_t i = 0; i < kallsyms->modules.count; i++)
		symbol_table_deinit(&kallsyms->modules.items[i].symbols);
	g_free(kallsyms->modules.items);
	symbol_table_deinit(&kallsyms->kernel);
}

const struct symbol_table *kallsyms_table_at(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct symbol_table *nearest = NULL;
	uint64_t nearest_start = 0;
	for (size_t i = 0; i <= kallsyms->modules.count; i++) {
		const struct symbol_table *table =
			i ? &kallsyms->modules.items[i - 1].symbols : &kallsyms->kernel;
		const struct range *range = range_map_find(&table->map, address);
		if (range && range->start > nearest_start) {
			nearest = table;
			nearest_start = range->start;
		}
	}
	return nearest;
}

size_t perf_map_parse(struct undated_code *code, char *text, size_t size)
{
	size_t bad_lines = 0;
	struct range_map ranges = { 0 };
	VECTOR(const char *) names = { 0 };
	struct lines lines = lines_of(text, size);
	for (char *line; (line = next_line(&lines));) {
		bool is_blank = !*line;
		uint64_t start, length;
		if (!take_hex(&line, &start) || !take_hex(&line, &length) || !*line) {
			bad_lines += !is_blank;
			continue;
		}
		range_map_add(&ranges, start, start + MIN(length, UINT64_MAX - start),
			      (uint32_t)names.count);
		*VECTOR_PUSH(&names) = line;
	}
	range_map_sort(&ranges);
	for (size_t i = 0; i < names.count; i++) {
		const struct range *range = &ranges.ranges.items[i];
		undated_code_add(code, (struct listed_code){ range->start, range->end,
							     names.items[range->item] });
	}
	undated_code_finish(code);
	range_map_deinit(&ranges);
	g_free(names.items);
	return bad_lines;
}

void listed_functions_parse(struct symbol_table *table, const char *text)
{
	for (char *rest = arena_copy(&table->names, text, strlen(text) + 1); *rest;) {
		char *line = strsep(&rest, "\n");
		uint64_t start = g_ascii_strtoull(line, &line, 16);
		uint64_t size = g_ascii_strtoull(line, &line, 16);
		// Most of its neighbours are not listed, so one without a size reaches no further.
		symbol_table_add(table, line + 1, start,
				 start + MIN(MAX(size, 1), UINT64_MAX - start),
				 (struct symbol_traits){ .is_function = true });
	}
	symbol_table_finish(table);
}
