#include "profile/functions/namesakes.h"

#include "base/code/frame_kind.h"
#include "base/code/tiers.h"
#include "base/containers/hash_index.h"
#include "base/vector.h"
#include "profile/functions/identity.h"
#include "profile/functions/renamed_binaries.h"
#include "profile/functions/tags.h"

#define FUNCTIONS_PER_TASK 1024
#define READS_PER_TASK 2
#define NO_MEMBER UINT32_MAX

// A function with a name.
struct member {
	struct profile_function *function;
	GHashTable *renamed; // The binaries of its profile; NULL for the baseline.
	struct function_identity identity;
	uint32_t hash;
	uint32_t next; // In its group.
};

// The members of one name in one binary.
struct group {
	uint32_t first;
	bool is_mixed, has_unknown; // Of their declarations.
};

// Each pass on the pool writes only its task's members or functions.
struct survey {
	VECTOR(struct member) members;
	VECTOR(struct group) groups;
	// The functions that may be namesakes, group after group, and where each group ends.
	VECTOR(struct profile_function *) suspects;
	VECTOR(size_t) ends;
	struct arena *names; // By worker.
};

static void identify_members(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct survey *survey = context;
	FOR_EACH_IN_TASK (i, task, FUNCTIONS_PER_TASK, survey->members.count) {
		struct member *member = &survey->members.items[i];
		struct function_identity *identity = &member->identity;
		*identity = function_identity(member->function, SAME_ACROSS_BUILDS);
		identity->binary = name_in_baseline(member->renamed, identity->binary);
		identity->is_inlined = false; // Folded stacks do not show it.
		member->hash = function_identity_hash(identity);
	}
}

struct probe {
	const struct survey *survey;
	const struct member *member;
};

static bool is_group_of(const void *key, uint32_t group)
{
	const struct probe *probe = key;
	const struct survey *survey = probe->survey;
	return function_identity_equal(
		&probe->member->identity,
		&survey->members.items[survey->groups.items[group].first].identity);
}

static void group_members(struct survey *survey)
{
	struct hash_index index;
	hash_index_init(&index, survey->members.count);
	for (uint32_t i = 0; i < survey->members.count; i++) {
		struct member *member = &survey->members.items[i];
		const struct declaration *declaration = member->function->declaration;
		uint32_t number = hash_index_find(&index, member->hash, is_group_of,
						  &(struct probe){ survey, member });
		if (number == HASH_INDEX_ABSENT) {
			hash_index_add(&index, member->hash);
			*VECTOR_PUSH(&survey->groups) = (struct group){ i, false, !declaration };
			continue;
		}
		struct group *group = &survey->groups.items[number];
		member->next = group->first;
		group->first = i;
		group->has_unknown |= !declaration;
		group->is_mixed |=
			declaration != survey->members.items[member->next].function->declaration;
	}
	hash_index_deinit(&index);
}

// Whether the symbol tables show them to be one, in however many builds.
static bool are_of_one_unit(struct profile_function **functions, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const struct declaration *a = functions[i - 1]->declaration,
					 *b = functions[i]->declaration;
		if (!a->read || !b->read || !a->file || g_strcmp0(a->file, b->file) != 0 ||
		    (functions[i - 1]->module == functions[i]->module &&
		     a->source_key != b->source_key))
			return false;
	}
	return true;
}

static void add_suspects(struct survey *survey, const struct group *group)
{
	size_t start = survey->suspects.count;
	for (uint32_t i = group->first; i != NO_MEMBER; i = survey->members.items[i].next)
		*VECTOR_PUSH(&survey->suspects) = survey->members.items[i].function;
	struct profile_function **functions = survey->suspects.items + start;
	sort_by_module(functions, survey->suspects.count - start);
	if (are_of_one_unit(functions, survey->suspects.count - start))
		survey->suspects.count = start;
	else
		*VECTOR_PUSH(&survey->ends) = survey->suspects.count;
}

static void read_suspects(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct survey *survey = context;
	FOR_EACH_IN_TASK (i, task, READS_PER_TASK, survey->suspects.count) {
		struct profile_function *function = survey->suspects.items[i];
		function->declaration = declaration_read(function->declaration);
	}
}

static void tag_suspects(void *context, size_t group, unsigned worker)
{
	struct survey *survey = context;
	size_t start = group ? survey->ends.items[group - 1] : 0;
	tag_namesakes(survey->suspects.items + start, survey->ends.items[group] - start,
		      &survey->names[worker]);
}

static void add_members(struct survey *survey, struct profile *profile, GHashTable *renamed)
{
	VECTOR_RESERVE(&survey->members, survey->members.count + profile->function_count);
	for (uint32_t i = 0; i < profile->function_count; i++) {
		struct profile_function *function = &profile->functions[i];
		function->name = profile_function_plain_name(function);
		function->plain_name = NULL;
		if (function->name)
			*VECTOR_PUSH(&survey->members) =
				(struct member){ function, renamed, .next = NO_MEMBER };
	}
}

static bool may_have_namesakes(struct profile *const *profiles, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (uint32_t j = 0; j < profiles[i]->function_count; j++) {
			const struct declaration *declaration =
				profiles[i]->functions[j].declaration;
			if (declaration && declaration != &declared_by_name)
				return true;
		}
	}
	return false;
}

static void tag_all_namesakes(struct pool *pool, struct profile *const *profiles, size_t count)
{
	struct survey survey = { .names = g_new0(struct arena, pool_size(pool)) };
	g_autoptr(GPtrArray) renamed =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
	add_members(&survey, profiles[0], NULL);
	for (size_t i = 1; i < count; i++) {
		g_ptr_array_add(renamed, renamed_binaries(profiles[0], profiles[i]));
		add_members(&survey, profiles[i], renamed->pdata[i - 1]);
	}
	pool_for(pool, pool_task_count(survey.members.count, FUNCTIONS_PER_TASK), identify_members,
		 &survey);
	group_members(&survey);
	for (size_t i = 0; i < survey.groups.count; i++)
		if (survey.groups.items[i].is_mixed && !survey.groups.items[i].has_unknown)
			add_suspects(&survey, &survey.groups.items[i]);
	pool_for(pool, pool_task_count(survey.suspects.count, READS_PER_TASK), read_suspects,
		 &survey);
	pool_for(pool, survey.ends.count, tag_suspects, &survey);

	for (unsigned worker = 0; worker < pool_size(pool); worker++)
		arena_adopt(&profiles[0]->arena, &survey.names[worker]);
	g_free(survey.names);
	g_free(survey.ends.items);
	g_free(survey.suspects.items);
	g_free(survey.groups.items);
	g_free(survey.members.items);
}

static void drop_tiers(struct profile *profile)
{
	for (uint32_t i = 0; i < profile->function_count; i++) {
		struct profile_function *function = &profile->functions[i];
		const char *written = profile_function_plain_name(function);
		if (!written || frame_kind_of(function->module) != FRAME_GENERATED)
			continue;
		g_autofree char *common = name_without_tier(written);
		function->name = common ? arena_strdup(&profile->arena, common) : written;
		function->plain_name = common ? written : NULL;
	}
}

void tell_namesakes_apart(struct pool *pool, struct profile *const *profiles, size_t count)
{
	if (may_have_namesakes(profiles, count))
		tag_all_namesakes(pool, profiles, count);
	for (size_t i = 0; i < count; i++)
		drop_tiers(profiles[i]);
}

static void read_functions(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct profile *profile = context;
	FOR_EACH_IN_TASK (i, task, READS_PER_TASK, profile->function_count)
		profile->functions[i].declaration =
			declaration_read(profile->functions[i].declaration);
}

void profile_read_declarations(struct pool *pool, struct profile *profile)
{
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct declaration *declaration = profile->functions[i].declaration;
		if (declaration && declaration->read) {
			pool_for(pool, pool_task_count(profile->function_count, READS_PER_TASK),
				 read_functions, profile);
			return;
		}
	}
}
