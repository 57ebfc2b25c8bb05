#include "profile/profile.h"

void profile_destroy(struct profile *profile)
{
	g_clear_pointer(&profile->moments, moment_log_destroy);
	arena_deinit(&profile->arena);
	g_free(profile);
}
