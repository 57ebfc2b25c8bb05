// What a JVM was told about its code and its frames. Without -XX:-ClassUnloading it frees
// the code of the classes which it unloads, whatever -XX:-MethodFlushing says. Threads: any.
#pragma once

#include "ingest/header/recording.h"

// By the command that perf started.
bool jvm_options_recorded_keep_code(const struct recording *recording);
bool jvm_options_recorded_keep_frames(const struct recording *recording);
// By the process that has the pid now, if the recording is this host's.
bool jvm_options_running_keep_code(const struct recording *recording, int32_t pid);
bool jvm_options_running_keep_frames(const struct recording *recording, int32_t pid);
