// To a view that goes by functions, all addresses with the same functions are alike. One of them
// can stand in for the others, which makes many more stacks equal.
#pragma once

#include "base/threads/pool.h"
#include "profile/profile.h"

// By location, for g_free(). Unless `by_function`, each stands for itself.
uint32_t *stand_ins_create(struct pool *pool, const struct profile *profile, bool by_function);
