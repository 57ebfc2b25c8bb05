#include "pprof/expansion.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MEBI ((uint64_t)1 << 20)
#define ENTRIES_PER_TASK 8192

// A frame counts once more for each time that its names have this length.
#define TEXT_PER_FRAME 256
// What a byte of a shard's options, and one event of a group in one row, count as in memory.
#define MEMORY_PER_OPTION_BYTE 64
#define MEMORY_PER_CELL 16
// The most that protobuf-c makes of a byte of the tables that we write.
#define MEMORY_PER_TABLE_BYTE 32

// Deep recursion through heavily inlined code packs best of all that is real, and sets the scale.
struct limit {
	const char *what, *unit;
	uint64_t base, per_byte;
};

static const struct limit memory_limit = { "decoded, it takes", "bytes", 64 * MEBI, 2048 };
static const struct limit text_limit = { "its names and labels, wherever they are used, come to",
					 "bytes", 128 * MEBI, 8192 };
static const struct limit stack_text_limit = { "the names in one stack come to", "bytes", 64 * MEBI,
					       2048 };
static const struct limit frame_limit = { "with inlined functions, its stacks have", "frames",
					  4 * MEBI, 16384 };
static const struct limit node_limit = { "with inlined functions, its call tree has", "nodes",
					 2 * MEBI, 512 };
static const struct limit event_limit = { "its events times its samples and frames come to",
					  "values", 64 * MEBI, 8192 };

static uint64_t allowance(const struct limit *limit, uint64_t file_size)
{
	return limit->base + limit->per_byte * file_size;
}

static struct error *explain(const struct limit *limit, uint64_t file_size)
{
	return error_format("%s more than %" PRIu64 " %s, the limit for a file of %" PRIu64
			    " bytes",
			    limit->what, allowance(limit, file_size), limit->unit, file_size);
}

uint64_t expansion_most_memory(uint64_t file_size)
{
	return allowance(&memory_limit, file_size);
}

struct error *expansion_memory_error(uint64_t file_size)
{
	return explain(&memory_limit, file_size);
}

struct error *expansion_check_text(uint64_t text_bytes, uint64_t file_size)
{
	return text_bytes > allowance(&text_limit, file_size) ? explain(&text_limit, file_size)
							      : NULL;
}

struct survey {
	const struct profile *profile;
	struct pool *pool; // May be NULL.
	uint64_t file_size;
	// Once it is over its limit no string is measured any more, as that takes as long as using
	// it.
	uint64_t text;
	uint64_t table_frames;
	struct location_size {
		uint64_t frames, text;
	} * locations;
	uint64_t *text_of_event, *text_of_comm, *text_of_set;
	struct stack_sums {
		uint64_t frames, label_text, longest_text;
	} * sums; // By task.
};

static bool exceeds(const struct survey *survey, const struct limit *limit, uint64_t amount)
{
	return amount > allowance(limit, survey->file_size);
}

static uint64_t count_text(struct survey *survey, const char *text)
{
	uint64_t length = text && !exceeds(survey, &text_limit, survey->text) ? strlen(text) : 0;
	survey->text += length;
	return length;
}

static void measure_module(struct survey *survey, const struct module *module)
{
	count_text(survey, module->path);
	count_text(survey, module->short_name);
	count_text(survey, module->symbol);
	count_text(survey, module->kernel_release);
}

static void measure_locations(struct survey *survey)
{
	const struct profile *profile = survey->profile;
	for (uint32_t i = 0; i < profile->location_count; i++) {
		const struct profile_location *location = &profile->locations[i];
		struct location_size *size = &survey->locations[i];
		measure_module(survey, location->module);
		for (uint32_t j = 0; j < location->frame_count; j++) {
			const struct profile_frame *frame = &location->frames[j];
			size->text += count_text(survey, profile->functions[frame->function].name
								 ?: location->module->short_name);
			size->text += count_text(survey, frame->file);
		}
		size->frames = location->frame_count + size->text / TEXT_PER_FRAME;
		survey->table_frames += location->frame_count;
	}
}

static void measure_labels(struct survey *survey)
{
	const struct profile *profile = survey->profile;
	for (uint32_t i = 0; i < profile->event_count; i++) {
		survey->text_of_event[i] = count_text(survey, profile->events[i].name);
		count_text(survey, profile->events[i].group_name);
		count_text(survey, profile->events[i].fields);
	}
	for (uint32_t i = 0; i < profile->text_count; i++)
		survey->text_of_comm[i] = strlen(profile->texts[i]);
	// Label sets repeat as the workers' timing has it, so they count only through their
	// entries.
	struct survey sets = *survey;
	for (uint32_t i = 0; i < profile->label_set_count; i++) {
		const struct label_value *values = profile_label_set(profile, i);
		survey->text_of_set[i] = 0;
		for (unsigned column = 0; column < profile->columns.count; column++)
			survey->text_of_set[i] += count_text(&sets, values[column].text);
	}
	if (exceeds(survey, &text_limit, sets.text))
		survey->text = sets.text;
}

// Of the sampled location, and of all but the outermost `shared` of the stack.
static struct location_size measure_stack(const struct survey *survey,
					  const struct profile_entry *entry, uint32_t shared)
{
	struct location_size sum = survey->locations[entry->labels.leaf];
	for (uint32_t i = 0; i + shared < entry->labels.depth; i++) {
		sum.frames += survey->locations[entry->stack[i]].frames;
		sum.text += survey->locations[entry->stack[i]].text;
	}
	return sum;
}

static int compare_roots(const struct profile_labels *a, const struct profile_labels *b)
{
	return COMPARE(a->event, b->event) ?: COMPARE(a->comm, b->comm) ?: COMPARE(a->end, b->end);
}

static uint32_t shared_callers(const struct profile_entry *a, const struct profile_entry *b)
{
	uint32_t shared = 0, left = a->labels.depth, right = b->labels.depth;
	while (left && right && a->stack[--left] == b->stack[--right])
		shared++;
	return shared;
}

static int compare_from_root(const void *left, const void *right)
{
	const struct profile_entry *a = *(struct profile_entry *const *)left,
				   *b = *(struct profile_entry *const *)right;
	int order = compare_roots(&a->labels, &b->labels);
	if (order)
		return order;
	uint32_t shared = shared_callers(a, b);
	uint32_t a_left = a->labels.depth - shared, b_left = b->labels.depth - shared;
	return a_left && b_left ? COMPARE(a->stack[a_left - 1], b->stack[b_left - 1])
				: COMPARE(a_left, b_left);
}

// Sorted, each stack adds the frames that it does not share with the one before.
static uint64_t count_nodes(const struct survey *survey)
{
	size_t count = survey->profile->entry_count;
	g_autofree struct profile_entry **sorted =
		g_memdup2(survey->profile->entries, count * sizeof(struct profile_entry *));
	qsort(sorted, count, sizeof(struct profile_entry *), compare_from_root);
	uint64_t nodes = 0;
	for (size_t i = 0; i < count; i++) {
		bool has_same_root =
			i && !compare_roots(&sorted[i - 1]->labels, &sorted[i]->labels);
		uint32_t shared = has_same_root ? shared_callers(sorted[i - 1], sorted[i]) : 0;
		nodes += measure_stack(survey, sorted[i], shared).frames;
	}
	return nodes;
}

static void measure_entries(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct survey *survey = context;
	struct stack_sums sums = { 0 };
	FOR_EACH_IN_TASK (i, task, ENTRIES_PER_TASK, survey->profile->entry_count) {
		const struct profile_entry *entry = survey->profile->entries[i];
		struct location_size size = measure_stack(survey, entry, 0);
		sums.frames += size.frames;
		sums.longest_text = MAX(sums.longest_text, size.text);
		sums.label_text += survey->text_of_event[entry->labels.event] +
				   survey->text_of_comm[entry->labels.comm] +
				   survey->text_of_set[entry->labels.set];
	}
	survey->sums[task] = sums;
}

static const struct limit *check_entries(struct survey *survey)
{
	size_t tasks = pool_task_count(survey->profile->entry_count, ENTRIES_PER_TASK);
	g_autofree struct stack_sums *sums = survey->sums = g_new(struct stack_sums, tasks);
	pool_for(survey->pool, tasks, measure_entries, survey);
	uint64_t frames = 0, longest_text = 0;
	for (size_t i = 0; i < tasks; i++) {
		frames += sums[i].frames;
		longest_text = MAX(longest_text, sums[i].longest_text);
		survey->text += sums[i].label_text;
	}
	if (exceeds(survey, &frame_limit, frames))
		return &frame_limit;
	if (exceeds(survey, &stack_text_limit, longest_text))
		return &stack_text_limit;
	bool has_large_tree = exceeds(survey, &node_limit, frames) &&
			      exceeds(survey, &node_limit, count_nodes(survey));
	return has_large_tree ? &node_limit : NULL;
}

// Views go through the profile once for each event, and a group has a column for each of its own.
static const struct limit *check_events(const struct survey *survey)
{
	const struct profile *profile = survey->profile;
	uint32_t *members = g_new0(uint32_t, profile->event_count);
	uint64_t widest = 0, rows = profile->entry_count + survey->table_frames;
	for (uint32_t i = 0; i < profile->event_count; i++) {
		uint32_t width = ++members[profile->events[i].leader];
		widest = MAX(widest, width);
	}
	g_free(members);
	if (exceeds(survey, &event_limit, profile->event_count * rows))
		return &event_limit;
	return exceeds(survey, &memory_limit, widest * rows * MEMORY_PER_CELL) ? &memory_limit
									       : NULL;
}

static const struct limit *check_shards(struct survey *survey, const struct origins *origins)
{
	uint64_t longest = 0;
	for (size_t i = 0; i < origins->shard_count; i++) {
		uint64_t length = count_text(survey, origins->shards[i].options);
		longest = MAX(longest, length);
	}
	return exceeds(survey, &memory_limit, longest * MEMORY_PER_OPTION_BYTE) ? &memory_limit
										: NULL;
}

static const struct limit *broken_limit(const struct profile_part *part, struct pool *pool,
					uint64_t file_size)
{
	const struct profile *profile = part->profile;
	struct survey survey = {
		.profile = profile,
		.pool = pool,
		.file_size = file_size,
		.locations = g_new0(struct location_size, profile->location_count),
		.text_of_event = g_new(uint64_t, profile->event_count),
		.text_of_comm = g_new(uint64_t, profile->text_count),
		.text_of_set = g_new(uint64_t, profile->label_set_count),
	};
	measure_locations(&survey);
	measure_labels(&survey);
	const struct limit *limit = check_events(&survey) ?: check_shards(&survey, &part->origins) ?: check_entries(&survey);
	g_free(survey.locations);
	g_free(survey.text_of_event);
	g_free(survey.text_of_comm);
	g_free(survey.text_of_set);
	return exceeds(&survey, &text_limit, survey.text) ? &text_limit : limit;
}

struct error *expansion_check(const struct profile_part *part, struct pool *pool,
			      uint64_t file_size)
{
	const struct limit *limit = broken_limit(part, pool, file_size);
	return limit ? explain(limit, file_size) : NULL;
}

// Leaves a margin, as the reader adds a location of its own.
uint64_t expansion_least_size(const struct profile_part *part, struct pool *pool,
			      uint64_t table_bytes, uint64_t file_size)
{
	while (table_bytes * MEMORY_PER_TABLE_BYTE > expansion_most_memory(file_size) ||
	       broken_limit(part, pool, file_size - file_size / 8))
		file_size *= 2;
	return file_size;
}
