#include "ingest/guest_modules.h"

#include <inttypes.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// As in "ext4 1007616 1 - Live 0xffffffffc0400000 (E)".
static bool parse_line(struct recording *recording, const char *line)
{
	char name[64];
	struct guest_module module;
	if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &module.size,
		   &module.start) != 3)
		return false;
	g_autofree char *shown = g_strdup_printf("[%s]", name);
	module.name = arena_strdup(&recording->arena, shown);
	if (module.start)
		*VECTOR_PUSH(&recording->guest_modules) = module;
	else
		warnings_add(
			recording->run->warnings, WARNING_NOTICE,
			"the guest's modules have hidden addresses: copy /proc/modules as root");
	return true;
}

struct error *guest_modules_parse(struct recording *recording, const char *text)
{
	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	for (size_t i = 0; lines[i]; i++)
		if (*g_strstrip(lines[i]) && !parse_line(recording, lines[i]))
			return error_format("line %zu is not a line of /proc/modules", i + 1);
	return NULL;
}
