// perf's settings: /etc/perfconfig, then ~/.perfconfig, or only the file that PERF_CONFIG names.
// They are read at first use. Threads: only the main thread.
#pragma once

#include <stdbool.h>

#include "base/error.h"

// `name` is as in "report.children". NULL if it is not set.
const char *config_value(const char *name);
// In place of what the files say. `value` must outlive the program's use of settings.
void config_override(const char *name, const char *value);
// For messages, as in "report.children in /etc/perfconfig".
const char *config_origin(const char *name);
// Leaves `*ret` alone if the setting is not set.
struct error *config_boolean(const char *name, bool *ret);
