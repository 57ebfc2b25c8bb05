#include "output/pgo/source_profile.h"

#include "base/search.h"
#include "output/pgo/function_code.h"
#include "output/pgo/source_names.h"

#define MOST_INLINE_DEPTH 1024 // The writers recurse.

// Yields the item of a sorted vector that equals `key`, which is inserted if there is none.
#define FIND_OR_INSERT(vector, key, compare)                                                       \
	({                                                                                         \
		size_t at = PARTITION_POINT(i, 0, (vector)->count,                                 \
					    compare(&(vector)->items[i], &(key)) < 0);             \
		if (at == (vector)->count || compare(&(vector)->items[at], &(key)) != 0) {         \
			VECTOR_RESERVE(vector, (vector)->count + 1);                               \
			memmove(&(vector)->items[at + 1], &(vector)->items[at],                    \
				((vector)->count++ - at) * sizeof(key));                           \
			(vector)->items[at] = (key);                                               \
		}                                                                                  \
		&(vector)->items[at];                                                              \
	})

static int compare_places(struct source_place a, struct source_place b)
{
	return COMPARE(a.line_offset, b.line_offset) ?: COMPARE(a.discriminator, b.discriminator);
}

static int compare_lines(const struct source_line *a, const struct source_line *b)
{
	return compare_places(a->place, b->place) ?: COMPARE(a->copy, b->copy);
}

static int compare_calls(const struct source_function *a, const struct source_function *b)
{
	return compare_places(a->call, b->call)
		       ?: a->name == b->name ? 0
					     : strcmp(a->name, b->name);
}

static int compare_targets(const struct call_target *a, const struct call_target *b)
{
	return strcmp(a->name, b->name);
}

// Builds one function from the code of all its symbols.
struct builder {
	const struct code_profile *code;
	const struct source_dialect *dialect;
	const struct source_names *names;
	struct source_function *function;
	struct compiler_frames frames;
};

static struct discriminator discriminator_of(const struct builder *builder,
					     const struct compiler_frame *frame)
{
	return discriminator_decode(builder->dialect->discriminators, frame->discriminator);
}

static struct source_place place_of(const struct builder *builder,
				    const struct compiler_frame *frame)
{
	return (struct source_place){ (uint16_t)(frame->line - frame->start_line),
				      discriminator_of(builder, frame).block };
}

// A part that was split off and inlined again looks like a call of the function in its first line.
static bool is_split_part(const struct compiler_frame *caller, const struct compiler_frame *callee)
{
	return caller->line == caller->start_line && callee->start_line == caller->start_line &&
	       g_strcmp0(caller->name, callee->name) == 0;
}

static bool read_frames(struct builder *builder, uint64_t address)
{
	program_frames(builder->code->program, address, &builder->frames);
	size_t count = builder->frames.list.count;
	for (size_t i = 0; i + 1 < count; i++)
		if (!is_writable_name(builder->frames.list.items[i].name))
			return false;
	return count && count <= MOST_INLINE_DEPTH;
}

// The line of the frames that were read last. Adds to the totals on the way there.
static struct source_line *reach_line(struct builder *builder, uint16_t copy, uint64_t bytes_run)
{
	struct source_function *function = builder->function;
	const struct compiler_frame *frames = builder->frames.list.items;
	function->total += bytes_run;
	for (size_t level = builder->frames.list.count - 1; level; level--) {
		if (builder->dialect->joins_split_functions &&
		    is_split_part(&frames[level], &frames[level - 1]))
			continue;
		struct source_function callee = { .call = place_of(builder, &frames[level]),
						  .name = frames[level - 1].name };
		function = FIND_OR_INSERT(&function->inlined, callee, compare_calls);
		function->total += bytes_run;
	}
	struct source_line line = { .place = place_of(builder, &frames[0]), .copy = copy };
	return FIND_OR_INSERT(&function->lines, line, compare_lines);
}

static void add_instructions(struct builder *builder, const struct function_code *code)
{
	for (size_t i = 0; i < code->instructions.count; i++) {
		const struct counted_instruction *instruction = &code->instructions.items[i];
		if (!read_frames(builder, instruction->address))
			continue;
		struct discriminator block = discriminator_of(builder, builder->frames.list.items);
		struct source_line *line =
			reach_line(builder, block.copy, instruction->count * instruction->size);
		line->count = MAX(line->count, instruction->count * block.factor);
	}
}

static const struct named_function *function_at(const struct builder *builder, uint64_t address)
{
	return source_names_find(builder->names,
				 program_function_at(builder->code->program, address));
}

// The function that the branch calls, also as a tail call; or NULL.
static const struct named_function *callee_of(const struct builder *builder,
					      const struct trace *trace)
{
	const struct named_function *callee = function_at(builder, trace->to);
	if (!callee || trace->to != callee->counted.symbol->start ||
	    callee->role == SYMBOL_IS_COLD_PART)
		return NULL;
	const struct named_function *caller =
		callee->role == SYMBOL_IS_SPLIT_BODY ? function_at(builder, trace->from) : NULL;
	return caller && strcmp(caller->name, callee->name) == 0 ? NULL : callee;
}

static void add_calls(struct builder *builder, const struct counted_function *function)
{
	for (size_t i = 0; i < function->departures.count; i++) {
		const struct trace *trace = &function->departures.items[i];
		const struct named_function *callee = callee_of(builder, trace);
		if (!callee || !read_frames(builder, trace->from))
			continue;
		struct source_line *line = reach_line(builder, 0, 0);
		struct call_target target = { .name = callee->name };
		FIND_OR_INSERT(&line->targets, target, compare_targets)->count += trace->count;
	}
	for (size_t i = 0; i < function->arrivals.count; i++)
		if (callee_of(builder, &function->arrivals.items[i]))
			builder->function->entries += function->arrivals.items[i].count;
}

// All of the first block runs once for each call, and lines count as their busiest instruction.
static uint64_t estimate_entries(const struct function_code *code)
{
	uint64_t most = 1;
	for (size_t i = 0; i < code->instructions.count; i++) {
		const struct counted_instruction *instruction = &code->instructions.items[i];
		most = MAX(most, instruction->count);
		if (instruction->flow != FLOW_NEXT && instruction->flow != FLOW_CALL)
			break;
	}
	return most;
}

static struct coverage add_symbol(struct builder *builder, const struct named_function *named)
{
	struct function_code code = { 0 };
	function_code_read(&code, builder->code, &named->counted);
	add_instructions(builder, &code);
	if (builder->code->has_branches)
		add_calls(builder, &named->counted);
	else if (builder->dialect->needs_entries && named->role != SYMBOL_IS_COLD_PART)
		builder->function->entries += estimate_entries(&code);
	function_code_deinit(&code);
	return (struct coverage){ named->counted.samples, 0, code.runs, code.bad_runs };
}

// Only the copy 0, which comes first, has call targets.
static void add_up_copies(struct source_function *function)
{
	struct source_line *lines = function->lines.items;
	size_t kept = 0;
	for (size_t i = 0; i < function->lines.count; i++) {
		if (kept && compare_places(lines[kept - 1].place, lines[i].place) == 0)
			lines[kept - 1].count += lines[i].count;
		else
			lines[kept++] = lines[i];
	}
	function->lines.count = kept;
	for (size_t i = 0; i < function->inlined.count; i++)
		add_up_copies(&function->inlined.items[i]);
}

// The symbols of one name. A task writes its own, and its function.
struct group {
	const struct named_function *first, *end;
	struct coverage coverage;
};

struct building {
	struct builder common;
	struct source_profile *profile;
	VECTOR(struct group) groups;
};

static void build_function(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct building *building = context;
	struct group *group = &building->groups.items[index];
	struct builder builder = building->common;
	builder.function = &building->profile->functions.items[index];
	for (const struct named_function *named = group->first; named < group->end; named++)
		coverage_add(&group->coverage, add_symbol(&builder, named));
	// One that loops for long is seldom seen to be called.
	if (builder.dialect->needs_entries)
		builder.function->entries = MAX(builder.function->entries, 1);
	add_up_copies(builder.function);
	g_free(builder.frames.list.items);
}

static void group_by_name(struct building *building, const struct source_names *names)
{
	struct group *group = NULL;
	for (size_t i = 0; i < names->all.count; i++) {
		const struct named_function *named = &names->all.items[i];
		if (!group || strcmp(group->first->name, named->name) != 0) {
			group = VECTOR_PUSH(&building->groups);
			*group = (struct group){ .first = named };
			*VECTOR_PUSH(&building->profile->functions) =
				(struct source_function){ .name = named->name };
		}
		group->end = named + 1;
	}
}

static void deinit_function(struct source_function *function)
{
	for (size_t i = 0; i < function->lines.count; i++)
		g_free(function->lines.items[i].targets.items);
	for (size_t i = 0; i < function->inlined.count; i++)
		deinit_function(&function->inlined.items[i]);
	g_free(function->lines.items);
	g_free(function->inlined.items);
}

// Of a function that was only seen at the edge of a branch stack, no line is known to be cold.
static void drop_functions_without_runs(struct source_profile *profile)
{
	size_t kept = 0;
	for (size_t i = 0; i < profile->functions.count; i++) {
		struct source_function *function = &profile->functions.items[i];
		if (function->total)
			profile->functions.items[kept++] = *function;
		else
			deinit_function(function);
	}
	profile->coverage.functions = profile->functions.count = kept;
}

struct source_profile *source_profile_create(struct pool *pool, const struct code_profile *code,
					     const struct source_dialect *dialect)
{
	struct source_profile *profile = g_new0(struct source_profile, 1);
	struct source_names names;
	source_names_init(&names, pool, code, &profile->names);
	profile->shared_name = names.shared_name;
	struct building building = { { code, dialect, .names = &names }, .profile = profile };
	group_by_name(&building, &names);
	pool_for(pool, building.groups.count, build_function, &building);
	for (size_t i = 0; i < building.groups.count; i++) {
		struct coverage coverage = building.groups.items[i].coverage;
		coverage.samples = profile->functions.items[i].total ? coverage.samples : 0;
		coverage_add(&profile->coverage, coverage);
	}
	drop_functions_without_runs(profile);
	g_free(building.groups.items);
	source_names_deinit(&names);
	return profile;
}

void source_profile_destroy(struct source_profile *profile)
{
	for (size_t i = 0; i < profile->functions.count; i++)
		deinit_function(&profile->functions.items[i]);
	g_free(profile->functions.items);
	arena_deinit(&profile->names);
	g_free(profile);
}
