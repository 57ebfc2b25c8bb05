#include "symcache/text_symbols.h"

#include <string.h>

#include "symcache/files.h"

#define KERNEL_PAGE_SIZE ((uint64_t)4096)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct lines {
	char *next, *end;
};

static struct lines lines_of(char *text, size_t size)
{
	size_t skipped = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	return (struct lines){ text + skipped, text + size };
}

// Ends the line in place. NULL after the last.
static char *next_line(struct lines *lines)
{
	char *line = lines->next;
	if (line >= lines->end)
		return NULL;
	char *end = memchr(line, '\n', (size_t)(lines->end - line));
	end = end ? end : lines->end;
	lines->next = end < lines->end ? end + 1 : end;
	end[end > line && end[-1] == '\r' ? -1 : 0] = 0;
	return line;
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
	while (*at == ' ' || *at == '\t')
		at++;
	*text = at;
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

// "ffffffffc0001000 t name", and in a module "\t[module]".
static void add_kallsyms_line(struct kallsyms *kallsyms, char *line)
{
	uint64_t address;
	if (!take_hex(&line, &address) || !address || !line[0] || line[1] != ' ')
		return;
	char type = (char)(line[0] | ('a' - 'A')), *name = line + 2;
	bool is_code = type == 't' || type == 'w';
	if ((!is_code && type != 'd' && type != 'b') || !name[0] || name[0] == '$')
		return;

	struct symbol_table *table = &kallsyms->kernel;
	char *tab = strchr(name, '\t');
	if (tab) {
		*tab = 0;
		table = module_symbols(kallsyms, tab + 1, address, is_code);
	}
	// A long function may be followed by any gap, so only the last symbol is bounded, below.
	symbol_table_add(table, name, address, UINT64_MAX,
			 (struct symbol_traits){ .is_unsized = true });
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

void kallsyms_init(struct kallsyms *kallsyms, const char *path)
{
	size_t size;
	*kallsyms = (struct kallsyms){ .text = read_regular_file(path, &size) };
	if (!kallsyms->text)
		return;
	struct lines lines = lines_of(kallsyms->text, size);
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
	g_free(kallsyms->text);
}

bool perf_map_read(struct symbol_table *table, const char *path)
{
	size_t size;
	g_autofree char *text = read_regular_file(path, &size);
	if (!text)
		return false;
	table->newest_wins = true;
	struct lines lines = lines_of(text, size);
	for (char *line; (line = next_line(&lines));) {
		uint64_t start, length;
		if (take_hex(&line, &start) && take_hex(&line, &length) && *line)
			symbol_table_add(table, arena_strdup(&table->names, line), start,
					 start + length, (struct symbol_traits){ 0 });
	}
	symbol_table_finish(table);
	return true;
}
