// A copy of a guest's /proc/modules, which tells where its kernel had loaded them.
#pragma once

#include "ingest/header/recording.h"

// Adds to the recording's `guest_modules`.
struct error *guest_modules_read(struct recording *recording, const char *path);
