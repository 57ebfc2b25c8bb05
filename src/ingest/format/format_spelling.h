// Spells a tracepoint's format so that libtraceevent 1.7 understands it as later versions do.
#pragma once

#include <glib.h>

#include "base/cursor.h"

// Only the print format changes. For g_string_free().
GString *format_respell(struct bytes text);
