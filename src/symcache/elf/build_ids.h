// The build ids of things on this machine. Each has size 0 if there is none.
// Threads: any.
#pragma once

#include "base/code/module.h"

struct build_id build_id_of_elf(const char *path);
struct build_id build_id_of_running_kernel(void);
// `name` has its brackets: "[ext4]".
struct build_id build_id_of_loaded_module(const char *name);
