#include "output/pgo/code_counts.h"

#include "workers/sample_pass.h"

#define RECENT_MAPPINGS 8
#define BRANCH_WAS_MISPREDICTED 1

static void destroy_event(void *data)
{
	struct counted_event *event = data;
	g_free(event->name);
	g_free(event);
}

static void destroy_module_counts(void *data)
{
	struct module_counts *counts = data;
	trace_table_deinit(&counts->hits);
	trace_table_deinit(&counts->traces);
	g_free(counts);
}

static unsigned hash_module_counts(const void *data)
{
	const struct module_counts *counts = data;
	return hash_u64((uintptr_t)counts->event * 31 + (uintptr_t)counts->module);
}

static int module_counts_are_equal(const void *left, const void *right)
{
	const struct module_counts *a = left, *b = right;
	return a->event == b->event && a->module == b->module;
}

void code_counts_init(struct code_counts *counts)
{
	counts->all = g_ptr_array_new_with_free_func(destroy_module_counts);
	counts->set = g_hash_table_new(hash_module_counts, module_counts_are_equal);
	counts->events = g_ptr_array_new_with_free_func(destroy_event);
}

void code_counts_deinit(struct code_counts *counts)
{
	g_hash_table_unref(counts->set);
	g_ptr_array_unref(counts->all);
	g_ptr_array_unref(counts->events);
}

static struct module_counts *add_module(struct code_counts *counts, struct module_counts key)
{
	struct module_counts *added = g_new(struct module_counts, 1);
	*added = (struct module_counts){ key.event, key.module, .is_wanted = key.is_wanted };
	trace_table_init(&added->hits);
	trace_table_init(&added->traces);
	g_ptr_array_add(counts->all, added);
	g_hash_table_add(counts->set, added);
	return added;
}

// Uses up `part`.
static void add_counts(struct code_counts *sum, struct code_counts *part)
{
	for (unsigned i = 0; i < part->all->len; i++) {
		struct module_counts *from = part->all->pdata[i];
		struct module_counts *to =
			g_hash_table_lookup(sum->set, from) ?: add_module(sum, *from);
		to->samples += from->samples;
		trace_table_add_all(&to->hits, &from->hits);
		trace_table_add_all(&to->traces, &from->traces);
	}
	code_counts_deinit(part);
}

struct pass {
	const struct counting *counting;
	// For each of the recording's. NULL if its samples do not tell where code runs.
	const struct counted_event **events;
	struct code_counts sum;
};

struct counted_mapping {
	uint64_t start, size, bias;
	struct module_counts *counts;
};

struct counter {
	struct code_counts counts;
	const struct counting *counting;

	// The recent mappings are of this event and address space.
	const struct counted_event *event;
	const struct address_space *space;
	uint64_t serial;
	struct counted_mapping recent[RECENT_MAPPINGS];
	unsigned next_recent;
};

static struct module_counts *counts_of(struct counter *counter, const struct module *module)
{
	const struct counting *counting = counter->counting;
	struct module_counts key = { .event = counter->event };
	key.module = module && module->kind == MODULE_FILE ? module : NULL;
	struct module_counts *known = g_hash_table_lookup(counter->counts.set, &key);
	if (known)
		return known;
	key.is_wanted =
		key.module && (!counting->wants || counting->wants(counting->context, module));
	return add_module(&counter->counts, key);
}

__attribute__((noinline)) static struct counted_mapping find_mapping(struct counter *counter,
								     uint64_t address)
{
	for (unsigned i = 0; i < RECENT_MAPPINGS; i++)
		if (address - counter->recent[i].start < counter->recent[i].size)
			return counter->recent[i];
	struct mapping found = address_space_find(counter->space, address);
	return counter->recent[counter->next_recent++ % RECENT_MAPPINGS] =
		       (struct counted_mapping){ found.start, found.end - found.start, found.bias,
						 counts_of(counter, found.module) };
}

// Moves `mapping` to the address, and gives its offset there.
static inline uint64_t locate(struct counter *counter, struct counted_mapping *mapping,
			      uint64_t address)
{
	if (G_UNLIKELY(address - mapping->start >= mapping->size))
		*mapping = find_mapping(counter, address);
	return address - mapping->bias;
}

// Counts branches while they stay in the mapping, as nearly all do, and tells how many. The source
// of the one before `first` is in it too. On its own, this loop has all that it needs in registers.
__attribute__((noinline)) static size_t count_within(const struct counted_mapping *mapping,
						     const struct branch *first, size_t most)
{
	const uint64_t start = mapping->start, size = mapping->size, bias = mapping->bias;
	struct trace_table *table = &mapping->counts->traces;
	uint64_t end = first[-1].from - bias;
	const struct branch *branch = first, *stop = first + most;
	for (; branch < stop && branch->to - start < size && branch->from - start < size;
	     branch++) {
		uint64_t from = branch->from - bias;
		trace_table_count(table, from, branch->to - bias, end,
				  branch->flags & BRANCH_WAS_MISPREDICTED);
		end = from;
	}
	return (size_t)(branch - first);
}

// The newest branch comes first, so the run from a branch's target ends at the source before.
static void count_traces(struct counter *counter, struct counted_mapping mapping,
			 const struct sample *sample)
{
	const struct module_counts *at_end = NULL;
	uint64_t end = ELSEWHERE;
	for (uint64_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];
		bool was_mispredicted = branch->flags & BRANCH_WAS_MISPREDICTED;
		uint64_t to = locate(counter, &mapping, branch->to);
		struct module_counts *target = mapping.counts;
		uint64_t from = locate(counter, &mapping, branch->from);
		struct module_counts *source = mapping.counts;
		if (target->is_wanted)
			trace_table_count(&target->traces, source == target ? from : ELSEWHERE, to,
					  at_end == target ? end : ELSEWHERE, was_mispredicted);
		if (source != target && source->is_wanted)
			trace_table_count(&source->traces, from, ELSEWHERE, ELSEWHERE,
					  was_mispredicted);
		if (source->is_wanted)
			i += count_within(&mapping, branch + 1, sample->branch_count - i - 1);
		at_end = source;
		end = sample->branches[i].from - mapping.bias;
	}
}

static void enter(struct counter *counter, const struct counted_event *event,
		  const struct address_space *space)
{
	uint64_t serial = address_space_serial(space);
	if (event != counter->event || serial != counter->serial)
		memset(counter->recent, 0, sizeof(counter->recent));
	counter->event = event;
	counter->space = space;
	counter->serial = serial;
}

static void visit(const void *context, void *state, const struct chunk_item *item,
		  const struct selected_sample *found)
{
	const struct pass *pass = context;
	const struct counted_event *event = pass->events[item->event->index];
	const struct sample *sample = &found->sample;
	if (!event)
		return;
	enter(state, event, cpumode_is_guest(sample->cpumode) ? NULL : item->task->user);
	struct counted_mapping mapping = find_mapping(state, sample->ip);
	uint64_t offset = sample->ip - mapping.bias;
	mapping.counts->samples++;
	if (mapping.counts->is_wanted)
		trace_table_count(&mapping.counts->hits, ELSEWHERE, offset, offset, false);
	if (event->has_traces)
		count_traces(state, mapping, sample);
}

static void begin(void *context, void *state)
{
	const struct pass *pass = context;
	struct counter *counter = state;
	counter->counting = pass->counting;
	code_counts_init(&counter->counts);
}

static void collect(void *context, void *state)
{
	struct pass *pass = context;
	struct counter *counter = state;
	add_counts(&pass->sum, &counter->counts);
}

// If some kinds of branch are left out, the code between two entries did not run straight through.
static bool has_traces(const struct recording *recording, const struct event *event)
{
	if (!event_has(event, PERF_SAMPLE_BRANCH_STACK) || event_has_call_branches(event))
		return false;
	if (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY)
		return true;
	warnings_add(recording->run->warnings, WARNING_NOTICE,
		     "the branch stacks of %s go unused, as they leave out some kinds of branch; "
		     "record with 'perf record -b'",
		     recording->name);
	return false;
}

// Only the kernel's generic events have numbers that mean the same on every machine.
bool counted_events_are_alike(const struct counted_event *a, const struct counted_event *b)
{
	bool is_generic = a->type == PERF_TYPE_HARDWARE || a->type == PERF_TYPE_SOFTWARE;
	return a->has_traces == b->has_traces &&
	       (strcmp(a->name, b->name) == 0 ||
		(is_generic && a->type == b->type && a->config == b->config));
}

static const struct counted_event *counted_event_of(struct code_counts *counts,
						    const struct recording *recording,
						    const struct event *event)
{
	// The upper half of the config picks the kind of core.
	struct counted_event key = { event->name, event->attr.type, (uint32_t)event->attr.config,
				     has_traces(recording, event) };
	for (unsigned i = 0; i < counts->events->len; i++) {
		const struct counted_event *known = counts->events->pdata[i];
		if (known->has_traces == key.has_traces && strcmp(known->name, key.name) == 0)
			return known;
	}
	key.name = g_strdup(key.name);
	struct counted_event *added = g_memdup2(&key, sizeof(key));
	g_ptr_array_add(counts->events, added);
	return added;
}

// For g_free().
static const struct counted_event **describe_events(struct code_counts *counts,
						    const struct recording *recording)
{
	const struct counted_event **events =
		g_new0(const struct counted_event *, recording->events.all.count);
	for (size_t i = 0; i < recording->events.all.count; i++) {
		const struct event *event = &recording->events.all.items[i];
		if (event->attr.type != PERF_TYPE_TRACEPOINT && !event->is_off_cpu_time)
			events[i] = counted_event_of(counts, recording, event);
	}
	return events;
}

struct error *code_counts_add(struct code_counts *counts, struct recording *recording,
			      const struct counting *counting, struct progress *progress)
{
	struct selection_options options = counting->selection;
	options.skips_leaves = true;
	SCOPED(selection_destroy) struct selection *selection = NULL;
	struct error *err = selection_create(recording, counting->cache, &options, &selection);
	if (err)
		return err;
	g_autofree const struct counted_event **events = describe_events(counts, recording);
	struct pass pass = { .counting = counting, .events = events };
	code_counts_init(&pass.sum);
	const struct sample_pass steps = {
		.context = &pass,
		.selection = selection,
		.state_size = sizeof(struct counter),
		.begin = begin,
		.visit = visit,
		.collect = collect,
	};
	err = sample_pass_run(&steps, recording, progress);
	if (err)
		code_counts_deinit(&pass.sum);
	else
		add_counts(counts, &pass.sum);
	timings_end_pass(recording->run->timings, "samples");
	return err;
}
