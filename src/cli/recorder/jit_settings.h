// What has run-time systems name the code that they generate.
#pragma once

#include <glib.h>

// Our environment with those settings, for g_strfreev(). The user's own win.
char **jit_settings_environment(void);
// The same as a call of `env`, for the recorded command line, which tells readers that a JVM has
// kept its code. The user's own values may be secrets, and are left out.
void jit_settings_add_words(GStrvBuilder *words);
