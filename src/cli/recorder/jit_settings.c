#include "cli/recorder/jit_settings.h"

#include <glib.h>
#include <stdbool.h>

static const struct {
	const char *name, *value;
	bool is_list; // Of options, of which the last counts.
} settings[] = {
	{ "PYTHONPERFSUPPORT", "1", false },
	// Only the jitdump tells when V8 used an address again, but it is written late. The map
	// serves to unwind meanwhile, and for perf.
	{ "NODE_OPTIONS", "--perf-prof --perf-basic-prof --interpreted-frames-native-stack", true },
	// The first option is for versions before 16, which lack the last.
	{ "JAVA_TOOL_OPTIONS",
	  "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer -XX:-MethodFlushing "
	  "-XX:-ClassUnloading -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	  true },
	{ "DOTNET_PerfMapEnabled", "1", false },
	// Else .NET 10 breaks its jitdump off at the start.
	{ "DOTNET_PerfMapStubGranularity", "2", false },
};

char **jit_settings_environment(void)
{
	char **environment = g_get_environ();
	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
		const char *own = g_getenv(settings[i].name);
		g_autofree char *value = g_strjoin(" ", settings[i].value, own, NULL);
		environment =
			g_environ_setenv(environment, settings[i].name, value, settings[i].is_list);
	}
	return environment;
}

void jit_settings_add_words(GStrvBuilder *words)
{
	g_strv_builder_add(words, "env");
	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
		g_autofree char *word = g_strconcat(settings[i].name, "=", settings[i].value, NULL);
		g_strv_builder_add(words, word);
	}
}
