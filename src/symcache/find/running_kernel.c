#include "symcache/find/running_kernel.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "symcache/common/files.h"
#include "symcache/elf/build_ids.h"
#include "symcache/symbols/text_symbols.h"

static void append_map(struct buffer *out, struct build_id id, uint64_t start, uint64_t end,
		       const char *name)
{
	char text[BUILD_ID_TEXT_SIZE];
	buffer_printf(out, "%s %16" PRIx64 " %16" PRIx64 " ", build_id_format(&id, text), start,
		      end);
	text_append_printable(out, name);
	buffer_append_string(out, "\n");
}

static void append_kernel(struct buffer *out)
{
	size_t size = 0;
	g_autofree char *text = read_regular_file("/proc/kallsyms", &size);
	struct kallsyms list = { 0 };
	uint64_t start = 0, end = 0;
	if (text) {
		kallsyms_parse(&list, text, size);
		if (!symbol_table_address_of(&list.kernel, "_text", &start))
			symbol_table_address_of(&list.kernel, "_stext", &start);
		if (!symbol_table_address_of(&list.kernel, "_edata", &end))
			symbol_table_address_of(&list.kernel, "_etext", &end);
	}
	kallsyms_deinit(&list);
	append_map(out, build_id_of_running_kernel(), start, end, "[kernel.kallsyms]");
}

// As in "ext4 1015808 1 - Live 0xffffffffc0400000".
static void append_module(struct buffer *out, const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);
	if (g_strv_length(words) < 6)
		return;
	g_autofree char *name = g_strdup_printf("[%s]", words[0]);
	uint64_t start = strtoull(words[5], NULL, 16), size = strtoull(words[1], NULL, 10);
	append_map(out, build_id_of_loaded_module(name), start, start ? start + size : 0, name);
}

void running_kernel_append_maps(struct buffer *out)
{
	append_kernel(out);
	g_autofree char *modules = read_regular_file("/proc/modules", &(size_t){ 0 });
	g_auto(GStrv) lines = g_strsplit(modules ?: "", "\n", 0);
	for (char **line = lines; *line; line++)
		append_module(out, *line);
}
