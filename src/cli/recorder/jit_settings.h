// What has run-time systems name the code that they generate.
#pragma once

// Our environment with those settings, for g_strfreev(). The user's own win.
char **jit_settings_environment(void);
