#include "cli/recorder/jit_settings.h"

#include <glib.h>
#include <stdbool.h>

static const struct {
	const char *name, *value;
	bool is_list; // Of options, of which the last counts.
} settings[] = {
	{ "PYTHONPERFSUPPORT", "1", false },
	// V8 moves its code and uses addresses again, which only a jitdump can tell.
	{ "NODE_OPTIONS", "--perf-prof --interpreted-frames-native-stack", true },
	// The first option is for versions before 17, which lack the last.
	{ "JAVA_TOOL_OPTIONS",
	  "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer "
	  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	  true },
	{ "DOTNET_PerfMapEnabled", "1", false },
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
