#include <linux/perf_event.h>
#include <stdatomic.h>

#include "base/advice.h"
#include "pprof/expansion.h"
#include "pprof/read_stacks.h"
#include "pprof/words.h"
#include "profile/stack_limit.h"

#define MOST_DEPTH UINT16_MAX
#define MOST_RUN_MEBIBYTES 16
#define MOST_KEYS (LABEL_KEY_COUNT + MOST_DIMENSIONS)

// What one worker has made of the runs that it took.
struct harvest {
	struct arena arena;
	VECTOR(struct profile_entry *) entries;
	VECTOR(struct label_value) label_sets; // Set after set.
	bool has_seen[MOST_KEYS][2];	       // By key: a label without a text, and one with.
	struct error *err;
	size_t failed_run;
	char no_false_sharing[CACHE_LINE];
};

struct sample_reader {
	const struct reader *reader;
	const struct bytes *runs;
	int16_t *keys; // For each string, its reader_label_key().
	struct harvest *harvests;
	atomic_uint_fast64_t memory; // That entries take. Each worker adds to it after a run.
};

// A sample's labels. Those that it lacks are 0.
struct label_values {
	uint32_t strings[LABEL_KEY_COUNT];
	int64_t numbers[LABEL_KEY_COUNT];
	uint32_t set;
};

// Room for one more label set, with no labels in it.
static struct label_value *next_label_set(const struct reader *reader, struct harvest *harvest)
{
	size_t width = reader->part.profile->columns.count;
	VECTOR_RESERVE(&harvest->label_sets, harvest->label_sets.count + width);
	struct label_value *set = &harvest->label_sets.items[harvest->label_sets.count];
	return memset(set, 0, width * sizeof(*set));
}

// Neighbours mostly have the same one, and then share it.
static uint32_t keep_label_set(const struct reader *reader, struct harvest *harvest,
			       struct label_value *set)
{
	size_t width = reader->part.profile->columns.count;
	set[FILE_COLUMN].text = set[FILE_COLUMN].text ?: reader->reading->name;
	if (!harvest->label_sets.count || memcmp(set - width, set, width * sizeof(*set)) != 0)
		harvest->label_sets.count += width;
	return (uint32_t)(harvest->label_sets.count / width - 1);
}

static bool gather_labels(const struct sample_reader *samples, const Pprof__Sample *sample,
			  struct harvest *harvest, struct label_values *ret)
{
	const struct reader *reader = samples->reader;
	size_t string_count = reader->tables->n_string_table;
	struct label_value *set = next_label_set(reader, harvest);
	for (size_t i = 0; i < sample->n_label; i++) {
		const Pprof__Label *label = sample->label[i];
		if ((uint64_t)label->key >= string_count || (uint64_t)label->str >= string_count)
			return false;
		int key = samples->keys[label->key];
		if (key < 0)
			continue;
		harvest->has_seen[key][label->str != 0] = true;
		if (key < LABEL_KEY_COUNT) {
			ret->strings[key] = (uint32_t)label->str;
			ret->numbers[key] = label->num;
			continue;
		}
		const char *text = reader->part.profile->texts[label->str];
		set[key - LABEL_KEY_COUNT] =
			(struct label_value){ (uint64_t)label->num, *text ? text : NULL };
	}
	ret->set = keep_label_set(reader, harvest, set);
	return true;
}

static struct error *read_stack(const struct reader *reader, const Pprof__Sample *sample,
				const struct label_values *values, struct profile_entry *entry)
{
	for (size_t i = 0; i < sample->n_location_id; i++) {
		entry->stack[i] = id_map_find(&reader->locations, sample->location_id[i]);
		if (entry->stack[i] == HASH_INDEX_ABSENT)
			return reader_damage("a location is missing");
	}
	struct profile_labels *labels = &entry->labels;
	labels->depth = (uint16_t)sample->n_location_id;
	labels->leaf = labels->depth ? entry->stack[0] : reader->nowhere;
	if (reader->is_ours && values->strings[LABEL_CHAIN])
		labels->depth = 0;
	if (reader->is_ours && values->numbers[LABEL_LEAF])
		labels->leaf =
			id_map_find(&reader->locations, (uint64_t)values->numbers[LABEL_LEAF]);
	return labels->leaf == HASH_INDEX_ABSENT ? reader_damage("a location is missing") : NULL;
}

static struct error *read_labels(const struct reader *reader, const struct label_values *values,
				 struct profile_labels *labels)
{
	const struct profile *profile = reader->part.profile;
	const uint32_t *strings = values->strings;
	int mode = FIND_WORD(cpumode_words, profile->texts[strings[LABEL_MODE]]);
	int end = strings[LABEL_STACK_END]
			  ? FIND_WORD(stack_end_words, profile->texts[strings[LABEL_STACK_END]])
			  : STACK_RECORDED;
	if (reader->is_ours && (mode < 0 || end < 0))
		return reader_damage("a sample's mode or stack_end is unknown");
	if (mode < 0)
		mode = profile->locations[labels->leaf].module->in_kernel ? PERF_RECORD_MISC_KERNEL
									  : PERF_RECORD_MISC_USER;
	labels->cpumode = (uint8_t)mode;
	labels->end = end < 0 ? STACK_RECORDED : (uint8_t)end;
	labels->comm =
		strings[LABEL_COMM] || reader->is_ours ? strings[LABEL_COMM] : reader->program;
	labels->pid = (int32_t)values->numbers[LABEL_PID];
	labels->tid = (int32_t)values->numbers[LABEL_TID];
	labels->cpu = (uint32_t)values->numbers[LABEL_CPU];
	return NULL;
}

// Keeps `entry` for the first event that the sample counts for, and a copy for each other.
static struct error *count_for_events(const struct reader *reader, const int64_t *values,
				      struct profile_entry *entry, struct harvest *harvest)
{
	bool is_kept = false;
	for (size_t i = 0; i < reader->columns.count; i++) {
		const struct event_columns *columns = &reader->columns.items[i];
		int64_t period = values[columns->period];
		int64_t samples = columns->samples < 0 ? 0 : values[columns->samples];
		if (!period && !samples)
			continue;
		if (!reader->is_ours && (period < 0 || samples < 0))
			return error_format("it has negative values, so it is a difference of "
					    "profiles%s",
					    advice_text(ADVICE_COMPARE_INSTEAD));
		if (__builtin_mul_overflow(period, columns->scale, &period))
			return reader_damage("a time is too long");
		if (is_kept && reader->is_ours)
			return reader_damage("a sample is of two events");
		if (is_kept)
			entry = arena_copy(&harvest->arena, entry,
					   sizeof(*entry) + entry->labels.depth * sizeof(uint32_t));
		entry->labels.event = columns->event;
		entry->samples = MAX((uint64_t)samples, 1);
		entry->period = (uint64_t)period;
		*VECTOR_PUSH(&harvest->entries) = entry;
		is_kept = true;
	}
	return NULL;
}

static struct error *read_sample(const struct sample_reader *samples, const Pprof__Sample *sample,
				 struct harvest *harvest)
{
	const struct reader *reader = samples->reader;
	if (sample->n_value != reader->tables->n_sample_type)
		return reader_damage("a sample has the wrong number of values");
	if (sample->n_location_id > MOST_DEPTH)
		return error_format("a stack is deeper than the limit of %d", MOST_DEPTH);
	struct label_values values = { 0 };
	if (!gather_labels(samples, sample, harvest, &values))
		return reader_damage("a string is missing");
	size_t room =
		sample->n_location_id + (values.numbers[LABEL_LEAF] ? MOST_FRAMES_BEFORE_STACK : 0);
	struct profile_entry *entry =
		arena_alloc(&harvest->arena, sizeof(*entry) + room * sizeof(uint32_t));
	entry->labels = (struct profile_labels){ .set = values.set };
	entry->largest = reader->is_ours ? sample->above_largest - 1 : LARGEST_UNKNOWN;
	struct error *err = read_stack(reader, sample, &values, entry);
	err = err ?: read_labels(reader, &values, &entry->labels);
	if (err)
		return err;
	if (reader->is_ours && values.numbers[LABEL_LEAF])
		stack_drop_repeated_leaf(reader, entry);
	stack_start_at_leaf(reader, entry);
	entry_limit_depth(reader->part.profile, entry, reader->reading->max_stack, reader->gap);
	return count_for_events(reader, sample->value, entry, harvest);
}

// Each counts with a label set of its own: how many share one depends on the workers.
static uint64_t memory_since(const struct reader *reader, const struct harvest *harvest,
			     size_t first_entry)
{
	size_t set_size = reader->part.profile->columns.count * sizeof(struct label_value);
	uint64_t memory = 0;
	for (size_t i = first_entry; i < harvest->entries.count; i++)
		memory += sizeof(struct profile_entry) + set_size +
			  harvest->entries.items[i]->labels.depth * sizeof(uint32_t);
	return memory;
}

static void read_run(void *context, size_t index, unsigned worker)
{
	struct sample_reader *samples = context;
	const struct reader *reader = samples->reader;
	struct harvest *harvest = &samples->harvests[worker];
	if (harvest->err)
		return;
	struct arena scratch = { 0 };
	size_t first_entry = harvest->entries.count;
	const Pprof__Profile *run;
	if (!reader_unpack(samples->runs[index], MOST_RUN_MEBIBYTES << 20, &scratch, &run))
		harvest->err = error_format("decoded, a sample is over the limit of %d MiB",
					    MOST_RUN_MEBIBYTES);
	else if (!run)
		harvest->err = reader_damage("a sample makes no sense");
	for (size_t i = 0; run && !harvest->err && i < run->n_sample; i++)
		harvest->err = read_sample(samples, run->sample[i], harvest);
	uint64_t memory = memory_since(reader, harvest, first_entry);
	memory += atomic_fetch_add(&samples->memory, memory);
	if (!harvest->err && memory > expansion_most_memory(reader->file_size))
		harvest->err = expansion_memory_error(reader->file_size);
	harvest->failed_run = index;
	arena_deinit(&scratch);
}

// The first in the file, whichever worker found it.
static struct error *take_first_error(struct harvest *harvests, unsigned count)
{
	struct harvest *first = NULL;
	for (struct harvest *at = harvests; at < harvests + count; at++)
		if (at->err && (!first || at->failed_run < first->failed_run))
			first = at;
	return first ? TAKE(first->err) : NULL;
}

// Ours say what their totals are, as a filter may have taken samples away.
static struct error *settle_totals(const struct reader *reader, const struct profile_event *sums)
{
	const struct profile *profile = reader->part.profile;
	for (uint32_t i = 0; i < profile->event_count; i++) {
		struct profile_event *event = &profile->events[i];
		if (!reader->is_ours) {
			event->samples = sums[i].samples;
			event->period = sums[i].period;
		} else if (sums[i].samples > event->samples || sums[i].period > event->period) {
			return reader_damage("its samples are more than its totals");
		}
	}
	return NULL;
}

// A foreign label may share a name with ours, but not its type.
static void keep_foreign_labels(struct reader *reader, const struct harvest *harvest)
{
	for (int key = 0; key < LABEL_KEY_COUNT + (int)reader->part.profile->columns.count; key++) {
		const struct dimension *row = reader_dimension(reader, key);
		if (row && harvest->has_seen[key][row->type == LABEL_IS_TEXT])
			reader_keep_label(reader, key);
	}
}

static struct error *join_harvests(struct reader *reader, struct harvest *harvests, unsigned count)
{
	struct profile *profile = reader->part.profile;
	size_t entry_count = 0, value_count = 0;
	for (const struct harvest *at = harvests; at < harvests + count; at++) {
		entry_count += at->entries.count;
		value_count += at->label_sets.count;
		if (!reader->is_ours)
			keep_foreign_labels(reader, at);
	}
	profile->entries = ARENA_NEW(&profile->arena, struct profile_entry *, entry_count);
	profile->label_sets = ARENA_NEW(&profile->arena, struct label_value, value_count);
	struct profile_event *sums = g_new0(struct profile_event, profile->event_count);
	for (struct harvest *at = harvests; at < harvests + count; at++) {
		for (size_t i = 0; i < at->entries.count; i++) {
			struct profile_entry *entry = at->entries.items[i];
			entry->labels.set += profile->label_set_count;
			sums[entry->labels.event].samples += entry->samples;
			sums[entry->labels.event].period += entry->period;
			profile->entries[profile->entry_count++] = entry;
		}
		struct label_value *room = profile_label_set(profile, profile->label_set_count);
		for (size_t i = 0; i < at->label_sets.count; i++)
			room[i] = at->label_sets.items[i];
		profile->label_set_count +=
			(uint32_t)(at->label_sets.count / profile->columns.count);
		arena_adopt(&profile->arena, &at->arena);
	}
	struct error *err = settle_totals(reader, sums);
	g_free(sums);
	return err;
}

struct error *read_samples(struct reader *reader, const struct bytes *runs, size_t run_count)
{
	struct pool *pool = reader->reading->pool;
	unsigned workers = pool ? pool_size(pool) : 1;
	g_autofree struct harvest *harvests = g_new0(struct harvest, workers);
	int16_t *keys =
		ARENA_NEW(&reader->part.profile->arena, int16_t, reader->tables->n_string_table);
	for (size_t i = 0; i < reader->tables->n_string_table; i++)
		keys[i] = (int16_t)reader_label_key(reader, reader->tables->string_table[i]);

	struct sample_reader samples = { reader, runs, keys, harvests, 0 };
	pool_for(pool, run_count, read_run, &samples);

	struct error *err =
		take_first_error(harvests, workers) ?: join_harvests(reader, harvests, workers);
	for (struct harvest *at = harvests; at < harvests + workers; at++) {
		arena_deinit(&at->arena);
		g_free(at->entries.items);
		g_free(at->label_sets.items);
		g_clear_pointer(&at->err, error_destroy);
	}
	return err;
}
