// A part's tables are interned one by one. Its entries, which are many, are renumbered in parallel,
// and then each worker takes those of one hash partition.
#include "profile/sum/sum.h"

#include "profile/entry_table.h"
#include "profile/functions/namesakes.h"
#include "profile/moment_reader.h"
#include "profile/sum/event_sum.h"
#include "profile/sum/function_sum.h"
#include "profile/sum/usage.h"
#include "profile/waits/waiting_code.h"

#define ENTRIES_PER_TASK 4096

struct partition {
	struct entry_table entries;
	struct moment_writer *moments; // Of the worker with the same index, once it has had some.
	char no_false_sharing[CACHE_LINE];
};

struct profile_sum {
	const struct run *run;
	struct sum_options options;
	bool has_stale_labels; // Entries were added with labels that a later part lacked.
	struct profile *result;

	struct intern_table strings, chains, locations, label_sets;
	struct function_sum functions;
	struct event_sum events;
	struct partition *partitions; // One for each worker.
	unsigned partition_count;
};

// One part on its way in. The arrays give the sum's numbers for those of the part's that are used.
struct addition {
	struct profile_sum *sum;
	struct profile *from;
	struct profile_usage usage;
	bool keeps_pids, keeps_tids, keeps_cpus;
	uint32_t *events, *texts, *locations, *label_sets;
	uint32_t *hashes;  // Of each entry, once it is renumbered.
	uint32_t *numbers; // Of each entry in the sum: partitions take the numbers in turn.
	struct moment_reader moments;
	const struct module *module[2]; // The last one that was looked up, and the sum's for it.
};

struct profile_sum *profile_sum_create(const struct run *run, const struct sum_options *options)
{
	struct profile_sum *sum = g_new(struct profile_sum, 1);
	*sum = (struct profile_sum){
		.run = run,
		.options = *options,
		.result = g_new0(struct profile, 1),
		.partitions = g_new0(struct partition, pool_size(run->pool)),
		.partition_count = pool_size(run->pool),
	};
	struct intern_table *tables[] = { &sum->strings, &sum->chains, &sum->locations,
					  &sum->label_sets };
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		intern_table_init(tables[i], &sum->result->arena);
	sum->result->columns = profile_columns_for(&options->dimensions);
	if (options->needs & NEEDS_MOMENTS)
		sum->result->moments = moment_log_create();
	function_sum_init(&sum->functions, &sum->strings);
	event_sum_init(&sum->events, &sum->strings);
	for (unsigned i = 0; i < sum->partition_count; i++)
		entry_table_init(&sum->partitions[i].entries, 0);
	return sum;
}

void profile_sum_destroy(struct profile_sum *sum)
{
	for (unsigned i = 0; i < sum->partition_count; i++)
		entry_table_deinit(&sum->partitions[i].entries);
	g_free(sum->partitions);
	event_sum_deinit(&sum->events);
	intern_table_deinit(&sum->strings);
	function_sum_deinit(&sum->functions);
	intern_table_deinit(&sum->chains);
	intern_table_deinit(&sum->locations);
	intern_table_deinit(&sum->label_sets);
	g_clear_pointer(&sum->result, profile_destroy);
	g_free(sum);
}

static const struct module *add_module(struct addition *addition, const struct module *module)
{
	if (module->kind == MODULE_UNKNOWN)
		return module_unknown(module->in_kernel, module->in_guest);
	if (module != addition->module[0]) {
		struct module copy = *module;
		if (addition->sum->options.is_for_saving) {
			if (copy.kind !=
			    MODULE_FILE) // That of a file is settled, and holds anywhere.
				copy.evidence = (struct file_evidence){ 0 };
			copy.is_settled = false;
			copy.verdict = VERDICT_SAME;
			copy.kallsyms = NULL;
		}
		addition->module[0] = module;
		addition->module[1] = module_table_intern(addition->sum->run->modules, &copy);
	}
	return addition->module[1];
}

static uint32_t add_function(struct addition *addition, const struct profile_function *from)
{
	struct profile_function function = *from;
	function.module = add_module(addition, from->module);
	return function_sum_add(&addition->sum->functions, function);
}

static void add_locations(struct addition *addition)
{
	struct profile_sum *sum = addition->sum;
	const struct profile *from = addition->from;
	uint32_t *functions = g_new0(uint32_t, from->function_count); // 1 more than the number.
	VECTOR(struct profile_frame) chain = { 0 };
	addition->locations = g_new(uint32_t, from->location_count);
	for (uint32_t i = 0; i < from->location_count; i++) {
		const struct profile_location *old = &from->locations[i];
		if (!addition->usage.locations[i])
			continue;
		chain.count = 0;
		for (const struct profile_frame *at = old->frames; chain.count < old->frame_count;
		     at++) {
			uint32_t *function = &functions[at->function];
			if (!*function)
				*function =
					add_function(addition, &from->functions[at->function]) + 1;
			*VECTOR_PUSH(&chain) =
				(struct profile_frame){ *function - 1, at->line,
							intern_copy(&sum->strings, at->file) };
		}
		uint32_t number =
			intern(&sum->chains, chain.items, chain.count * sizeof(*chain.items));
		struct profile_location location;
		memset(&location, 0, sizeof(location));
		location.module = add_module(addition, old->module);
		location.offset = old->offset;
		location.frames = interned(&sum->chains, number);
		location.frame_count = old->frame_count;
		addition->locations[i] = intern(&sum->locations, &location, sizeof(location));
	}
	g_free(chain.items);
	g_free(functions);
}

// `columns` has the part's column for each of the sum's, or -1 for one that is left empty.
static uint32_t add_label_set(struct addition *addition, uint32_t set, const int *columns)
{
	struct profile_sum *sum = addition->sum;
	const struct label_value *from = profile_label_set(addition->from, set);
	struct label_value values[MOST_DIMENSIONS];
	unsigned count = sum->result->columns.count;
	for (unsigned i = 0; i < count; i++) {
		struct label_value empty = { .text = i <= FILE_COLUMN ? LABEL_MERGED : NULL };
		values[i] = columns[i] < 0 ? empty : from[columns[i]];
		values[i].text = intern_copy(&sum->strings, values[i].text);
		if (columns[i] >= 0 && sum->result->columns.rows[i]->type == LABEL_IS_CODE)
			values[i].number = addition->locations[values[i].number];
	}
	return intern(&sum->label_sets, values, count * sizeof(*values));
}

static void add_texts_and_label_sets(struct addition *addition)
{
	struct profile_sum *sum = addition->sum;
	const struct profile *from = addition->from;
	for (uint32_t i = 0; i < from->text_count; i++)
		if (addition->usage.texts[i])
			addition->texts[i] = intern_string(&sum->strings, from->texts[i]);
	int kept[MOST_DIMENSIONS], only_file[MOST_DIMENSIONS];
	for (unsigned i = 0; i < sum->result->columns.count; i++) {
		const struct dimension *row = sum->result->columns.rows[i];
		bool is_kept = dimension_list_has(&sum->options.dimensions, row);
		kept[i] = is_kept ? dimension_list_find(&from->columns, row) : -1;
		only_file[i] = i == FILE_COLUMN ? FILE_COLUMN : -1;
	}
	for (uint32_t set = 0; set < from->label_set_count; set++) {
		if (addition->usage.label_sets[set])
			addition->label_sets[set] = add_label_set(addition, set, kept);
		// So that the sum can still say which files went in.
		if (!set || profile_file(from, set) != profile_file(from, set - 1))
			add_label_set(addition, set, only_file);
	}
}

static void renumber_entry(const struct addition *addition, struct profile_entry *entry)
{
	struct profile_labels *labels = &entry->labels;
	labels->event = addition->events[labels->event];
	labels->comm = addition->texts[labels->comm];
	labels->leaf = addition->locations[labels->leaf];
	labels->set = addition->label_sets[labels->set];
	labels->pid = addition->keeps_pids ? labels->pid : 0;
	labels->tid = addition->keeps_tids ? labels->tid : 0;
	labels->cpu = addition->keeps_cpus ? labels->cpu : 0;
	if (!(addition->sum->options.needs & NEEDS_STACKS)) {
		labels->depth = entry_is_unmeasured(addition->from, entry); // That one frame stays.
		labels->end = 0;
	}
	for (uint32_t i = 0; i < labels->depth; i++)
		entry->stack[i] = addition->locations[entry->stack[i]];
}

static void renumber_entries(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct addition *addition = context;
	FOR_EACH_IN_TASK (i, task, ENTRIES_PER_TASK, addition->from->entry_count) {
		struct profile_entry *entry = addition->from->entries[i];
		renumber_entry(addition, entry);
		addition->hashes[i] = entry_hash(entry);
	}
}

static void fill_partition(void *context, size_t number, unsigned worker G_GNUC_UNUSED)
{
	const struct addition *addition = context;
	struct profile_sum *sum = addition->sum;
	for (size_t i = 0; i < addition->from->entry_count; i++) {
		uint32_t hash = addition->hashes[i];
		if (((uint64_t)hash * sum->partition_count) >> 32 != number)
			continue;
		uint32_t item = entry_table_add(&sum->partitions[number].entries,
						addition->from->entries[i], hash);
		if (addition->numbers)
			addition->numbers[i] = item * sum->partition_count + (uint32_t)number;
	}
}

static void copy_moments(void *context, size_t block, unsigned worker)
{
	const struct addition *addition = context;
	struct moment_writer **writer = &addition->sum->partitions[worker].moments;
	if (!*writer)
		*writer = moment_writer_create(addition->sum->result->moments);
	struct moment moments[MOMENTS_PER_BLOCK];
	size_t count = moment_reader_read(&addition->moments, block, moments);
	for (size_t i = 0; i < count; i++) {
		moments[i].number = addition->numbers[moments[i].number];
		moment_writer_add(*writer, moments[i]);
	}
}

static void add_entries(struct addition *addition)
{
	struct pool *pool = addition->sum->run->pool;
	size_t count = addition->from->entry_count;
	addition->hashes = g_new(uint32_t, count);
	if (addition->sum->options.needs & NEEDS_MOMENTS) {
		addition->numbers = g_new(uint32_t, count);
		addition->moments = moment_reader_create(pool, addition->from);
	}
	pool_for(pool, pool_task_count(count, ENTRIES_PER_TASK), renumber_entries, addition);
	pool_for(pool, addition->sum->partition_count, fill_partition, addition);
	pool_for(pool, addition->moments.block_count, copy_moments, addition);
	moment_reader_deinit(&addition->moments);
	g_free(addition->numbers);
	g_free(addition->hashes);
}

static void add_totals(struct profile *to, const struct profile *from)
{
	to->lost_samples += from->lost_samples;
	if (!from->last_time)
		return;
	to->first_time = to->last_time ? MIN(to->first_time, from->first_time) : from->first_time;
	to->last_time = MAX(to->last_time, from->last_time);
}

void profile_sum_add(struct profile_sum *sum, struct profile_part *part)
{
	struct profile *from = part->profile;
	struct dimension_list *kept = &sum->options.dimensions;
	bool lacks_some = dimension_list_intersect(kept, &from->dimensions) ||
			  sum->options.needs & ~from->needs;
	sum->has_stale_labels |= lacks_some && sum->label_sets.all.count;
	sum->options.needs &= from->needs;
	add_totals(sum->result, from);
	if (sum->options.is_for_saving)
		profile_read_declarations(sum->run->pool, from);

	struct addition addition = {
		.sum = sum,
		.from = from,
		.usage = profile_usage_find(sum->run->pool, from, sum->options.needs),
		.keeps_pids = dimension_list_has(kept, DIMENSION(PID)),
		.keeps_tids = dimension_list_has(kept, DIMENSION(TID)),
		.keeps_cpus = dimension_list_has(kept, DIMENSION(CPU)),
		.events = event_sum_add(&sum->events, part),
		.texts = g_new(uint32_t, from->text_count),
		.label_sets = g_new(uint32_t, from->label_set_count),
	};
	add_locations(&addition);
	add_texts_and_label_sets(&addition);
	add_entries(&addition);

	profile_usage_deinit(&addition.usage);
	g_free(addition.events);
	g_free(addition.texts);
	g_free(addition.locations);
	g_free(addition.label_sets);
}

static void gather_entries(struct profile_sum *sum, const uint32_t *event_places)
{
	struct profile *result = sum->result;
	size_t count = 0;
	for (unsigned i = 0; i < sum->partition_count; i++)
		count += sum->partitions[i].entries.items.count;
	result->entries = ARENA_NEW(&result->arena, struct profile_entry *, count);
	for (unsigned i = 0; i < sum->partition_count; i++) {
		struct partition *partition = &sum->partitions[i];
		for (size_t j = 0; j < partition->entries.items.count; j++) {
			struct profile_entry *entry = partition->entries.items.items[j].entry;
			if (result->event_count > 1)
				entry->labels.event = event_places[entry->labels.event];
			result->entries[result->entry_count++] = entry;
		}
		arena_adopt(&result->arena, &partition->entries.arena);
	}
}

static void gather_moments(struct profile_sum *sum)
{
	struct profile *result = sum->result;
	size_t most = 0, stride = sum->partition_count;
	for (size_t i = 0; i < stride; i++)
		most = MAX(most, sum->partitions[i].entries.items.count);
	result->moment_entry_count = most * stride;
	result->moment_entries =
		ARENA_NEW(&result->arena, const struct profile_entry *, most *stride);
	for (size_t i = 0; i < stride; i++) {
		const struct partition *partition = &sum->partitions[i];
		for (size_t j = 0; j < most; j++)
			result->moment_entries[j * stride + i] =
				j < partition->entries.items.count
					? partition->entries.items.items[j].entry
					: NULL;
		if (partition->moments)
			moment_writer_finish(partition->moments, 0);
	}
}

static struct profile_part gather(struct profile_sum *sum)
{
	struct profile *result = sum->result;
	struct profile_part part = { .profile = result };
	g_autofree uint32_t *event_places = event_sum_finish(&sum->events, &part);
	gather_entries(sum, event_places);
	result->needs = sum->options.needs;
	result->dimensions = sum->options.dimensions;
	if (result->needs & NEEDS_MOMENTS)
		gather_moments(sum);
	else
		g_clear_pointer(&result->moments, moment_log_destroy);
	result->texts = intern_table_strings(&sum->strings);
	result->text_count = (uint32_t)sum->strings.all.count;
	function_sum_finish(&sum->functions, result);
	result->locations = intern_table_items(&sum->locations, sizeof(*result->locations));
	result->location_count = (uint32_t)sum->locations.all.count;
	result->label_sets = intern_table_items(&sum->label_sets,
						result->columns.count * sizeof(struct label_value));
	result->label_set_count = (uint32_t)sum->label_sets.all.count;
	sum->result = NULL;
	return part;
}

struct profile_part profile_sum_finish(struct profile_sum *sum)
{
	struct profile_part part = gather(sum);
	if (!sum->has_stale_labels)
		return part;
	SCOPED(profile_sum_destroy)
	struct profile_sum *again = profile_sum_create(sum->run, &sum->options);
	profile_sum_add(again, &part);
	profile_part_deinit(&part);
	return gather(again);
}
