#include "cli/commands/version.h"

#include <Zydis/Zydis.h>
#include <glib.h>
#include <stdio.h>

#define LIBRARY_FORMAT "  %-16s%s\n"

void version_print(void)
{
	puts("fastreport " FASTREPORT_VERSION "\nBuilt with:");
	// make/version.mk has these from pkg-config, which does not know Zydis.
	g_auto(GStrv) words = g_strsplit_set(LIBRARY_VERSIONS, " =", 0);
	for (char **word = words; word[0] && word[1]; word += 2)
		printf(LIBRARY_FORMAT, word[0], word[1]);
	g_autofree char *zydis =
		g_strdup_printf("%d.%d.%d", (int)(ZYDIS_VERSION_MAJOR(ZYDIS_VERSION)),
				(int)(ZYDIS_VERSION_MINOR(ZYDIS_VERSION)),
				(int)(ZYDIS_VERSION_PATCH(ZYDIS_VERSION)));
	printf(LIBRARY_FORMAT, "zydis", zydis);
}
