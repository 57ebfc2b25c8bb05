#include <linux/perf_event.h>
#include <stdatomic.h>

#include "base/advice.h"
#include "pprof/expansion.h"
#include "pprof/read_stacks.h"
#include "pprof/words.h"

#define MOST_DEPTH UINT16_MAX
#define MOST_RUN_MEBIBYTES 16

// What one worker has made of the runs that it took.
struct harvest {
	struct arena arena;
	VECTOR(struct profile_entry *) entries;
	VECTOR(struct profile_detail) details;
	unsigned needs; // For the labels that it has seen.
	struct error *err;
	size_t failed_run;
	char no_false_sharing[CACHE_LINE];
};

struct sample_reader {
	const struct reader *reader;
	const struct bytes *runs;
	int8_t *keys; // For each string, the enum label_key that it spells, or -1.
	struct harvest *harvests;
	atomic_uint_fast64_t memory; // That entries take. Each worker adds to it after a run.
};

// A sample's labels by key. Those that it lacks are 0.
struct label_values {
	uint32_t strings[LABEL_KEY_COUNT];
	int64_t numbers[LABEL_KEY_COUNT];
};

static bool gather_labels(const struct sample_reader *samples, const Pprof__Sample *sample,
			  struct harvest *harvest, struct label_values *ret)
{
	size_t string_count = samples->reader->tables->n_string_table;
	for (size_t i = 0; i < sample->n_label; i++) {
		const Pprof__Label *label = sample->label[i];
		if ((uint64_t)label->key >= string_count || (uint64_t)label->str >= string_count)
			return false;
		int key = (int)samples->keys[label->key];
		if (key < 0)
			continue;
		ret->strings[key] = (uint32_t)label->str;
		ret->numbers[key] = label->num;
		// A foreign label may share a name with ours, but not its type.
		bool is_text = key == LABEL_CGROUP || key == LABEL_TRACE;
		harvest->needs |= is_text == (label->str != 0) ? label_key_needs[key] : 0;
	}
	return true;
}

static bool have_same_texts(const struct profile_detail *a, const struct profile_detail *b)
{
	return a->host == b->host && a->file == b->file && a->cgroup == b->cgroup &&
	       a->trace == b->trace;
}

static uint32_t detail_of(const struct reader *reader, const struct label_values *values,
			  struct harvest *harvest)
{
	const char **texts = reader->part.profile->texts;
	const uint32_t *strings = values->strings;
	struct profile_detail detail = {
		.host = texts[strings[LABEL_HOST]],
		.file = strings[LABEL_FILE] ? texts[strings[LABEL_FILE]] : reader->reading->name,
		.cgroup = strings[LABEL_CGROUP] ? texts[strings[LABEL_CGROUP]] : NULL,
		.trace = strings[LABEL_TRACE] ? texts[strings[LABEL_TRACE]] : NULL,
	};
	size_t count = harvest->details.count;
	if (!count || !have_same_texts(&harvest->details.items[count - 1], &detail))
		*VECTOR_PUSH(&harvest->details) = detail;
	return (uint32_t)harvest->details.count - 1;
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
	entry->labels = (struct profile_labels){ .detail = detail_of(reader, &values, harvest) };
	struct error *err = read_stack(reader, sample, &values, entry);
	err = err ?: read_labels(reader, &values, &entry->labels);
	if (err)
		return err;
	stack_start_at_leaf(reader, entry);
	stack_limit_depth(reader, entry);
	return count_for_events(reader, sample->value, entry, harvest);
}

// Each counts with a detail of its own: how many share one depends on the workers.
static uint64_t memory_since(const struct harvest *harvest, size_t first_entry)
{
	uint64_t memory = 0;
	for (size_t i = first_entry; i < harvest->entries.count; i++)
		memory += sizeof(struct profile_entry) + sizeof(struct profile_detail) +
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
	uint64_t memory = memory_since(harvest, first_entry);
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

static struct error *join_harvests(struct reader *reader, struct harvest *harvests, unsigned count)
{
	struct profile *profile = reader->part.profile;
	size_t entry_count = 0, detail_count = 0;
	for (const struct harvest *at = harvests; at < harvests + count; at++) {
		entry_count += at->entries.count;
		detail_count += at->details.count;
		profile->needs |= reader->is_ours ? 0 : at->needs;
	}
	profile->entries = ARENA_NEW(&profile->arena, struct profile_entry *, entry_count);
	profile->details = ARENA_NEW(&profile->arena, struct profile_detail, detail_count);
	struct profile_event *sums = g_new0(struct profile_event, profile->event_count);
	for (struct harvest *at = harvests; at < harvests + count; at++) {
		for (size_t i = 0; i < at->entries.count; i++) {
			struct profile_entry *entry = at->entries.items[i];
			entry->labels.detail += profile->detail_count;
			sums[entry->labels.event].samples += entry->samples;
			sums[entry->labels.event].period += entry->period;
			profile->entries[profile->entry_count++] = entry;
		}
		for (size_t i = 0; i < at->details.count; i++)
			profile->details[profile->detail_count++] = at->details.items[i];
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
	int8_t *keys =
		ARENA_NEW(&reader->part.profile->arena, int8_t, reader->tables->n_string_table);
	for (size_t i = 0; i < reader->tables->n_string_table; i++)
		keys[i] = (int8_t)FIND_WORD(label_key_words, reader->tables->string_table[i]);

	struct sample_reader samples = { reader, runs, keys, harvests, 0 };
	pool_for(pool, run_count, read_run, &samples);

	struct error *err =
		take_first_error(harvests, workers) ?: join_harvests(reader, harvests, workers);
	for (struct harvest *at = harvests; at < harvests + workers; at++) {
		arena_deinit(&at->arena);
		g_free(at->entries.items);
		g_free(at->details.items);
		g_clear_pointer(&at->err, error_destroy);
	}
	return err;
}
