#include "ingest/header/guest_modules.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/files/text_file.h"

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

struct error *guest_modules_read(struct recording *recording, const char *path)
{
	g_auto(GStrv) lines = NULL;
	struct error *err = text_file_read_lines(path, &lines);
	for (size_t i = 0; !err && lines[i]; i++)
		if (!parse_line(recording, lines[i]))
			err = error_format(
				"%s is no copy of /proc/modules: it has the line '%.80s'", path,
				lines[i]);
	return err;
}
