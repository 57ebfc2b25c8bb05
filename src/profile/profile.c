#include "profile/profile.h"

void profile_destroy(struct profile *profile)
{
	arena_deinit(&profile->arena);
	g_free(profile);
}
