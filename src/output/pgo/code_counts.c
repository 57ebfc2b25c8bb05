// A billion bytes of branch stacks hold 40 million branches, but few distinct ones. So each costs
// one lookup in a table that stays in the CPU's cache.
#include "output/pgo/code_counts.h"

#include "workers/sample_pass.h"

#define RECENT_MAPPINGS 8
#define PREFETCH_BYTES 2048 // Some samples ahead: they come from memory, and are read once.
#define BRANCH_WAS_MISPREDICTED 1

struct trace_probe {
	const struct trace *all;
	uint64_t from, to, end;
};

static bool trace_matches(const void *key, uint32_t item)
{
	const struct trace_probe *probe = key;
	const struct trace *trace = &probe->all[item];
	return trace->from == probe->from && trace->to == probe->to && trace->end == probe->end;
}

__attribute__((always_inline)) static inline void add_trace(struct trace_table *table,
							    struct trace trace)
{
	const struct trace_probe probe = { table->all.items, trace.from, trace.to, trace.end };
	uint32_t hash = hash_u64(trace.from + (trace.to << 21) + (trace.end << 42));
	uint32_t item = hash_index_find(&table->index, hash, trace_matches, &probe);
	if (G_UNLIKELY(item == HASH_INDEX_ABSENT)) {
		hash_index_add(&table->index, hash);
		*VECTOR_PUSH(&table->all) = trace;
		return;
	}
	table->all.items[item].count += trace.count;
	table->all.items[item].mispredicts += trace.mispredicts;
}

static void add_table(struct trace_table *sum, const struct trace_table *table)
{
	for (size_t i = 0; i < table->all.count; i++)
		add_trace(sum, table->all.items[i]);
}

static void destroy_module_counts(void *data)
{
	struct module_counts *counts = data;
	hash_index_deinit(&counts->hits.index);
	hash_index_deinit(&counts->traces.index);
	g_free(counts->hits.all.items);
	g_free(counts->traces.all.items);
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
}

void code_counts_deinit(struct code_counts *counts)
{
	g_hash_table_unref(counts->set);
	g_ptr_array_unref(counts->all);
}

static struct module_counts *add_module(struct code_counts *counts, struct module_counts key)
{
	struct module_counts *added = g_new(struct module_counts, 1);
	*added = (struct module_counts){ key.event, key.module, .is_wanted = key.is_wanted };
	hash_index_init(&added->hits.index, 0);
	hash_index_init(&added->traces.index, 0);
	g_ptr_array_add(counts->all, added);
	g_hash_table_add(counts->set, added);
	return added;
}

// Uses up `part`.
static void add_counts(struct code_counts *sum, struct code_counts *part)
{
	for (unsigned i = 0; i < part->all->len; i++) {
		const struct module_counts *from = part->all->pdata[i];
		struct module_counts *to =
			g_hash_table_lookup(sum->set, from) ?: add_module(sum, *from);
		to->samples += from->samples;
		add_table(&to->hits, &from->hits);
		add_table(&to->traces, &from->traces);
	}
	code_counts_deinit(part);
}

struct counted_event {
	const char *name; // Interned. NULL if its samples do not tell where code runs.
	bool has_traces;
};

struct pass {
	const struct counting *counting;
	struct counted_event *events;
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
	const char *event;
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

// The newest branch comes first, so the run from a branch's target ends at the source before.
static void count_traces(struct counter *counter, struct counted_mapping mapping,
			 const struct sample *sample)
{
	const struct module_counts *at_end = NULL;
	uint64_t end = ELSEWHERE;
	for (uint64_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];
		prefetch((const char *)branch + PREFETCH_BYTES);
		uint64_t mispredicts = branch->flags & BRANCH_WAS_MISPREDICTED;
		uint64_t to = locate(counter, &mapping, branch->to);
		struct module_counts *target = mapping.counts;
		uint64_t from = locate(counter, &mapping, branch->from);
		struct module_counts *source = mapping.counts;
		if (target->is_wanted)
			add_trace(&target->traces,
				  (struct trace){ source == target ? from : ELSEWHERE, to,
						  at_end == target ? end : ELSEWHERE, 1,
						  mispredicts });
		if (source != target && source->is_wanted)
			add_trace(&source->traces,
				  (struct trace){ from, ELSEWHERE, ELSEWHERE, 1, mispredicts });
		at_end = source;
		end = from;
	}
}

static void enter(struct counter *counter, const char *event, const struct address_space *space)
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
	const struct counted_event *event = &pass->events[item->event->index];
	const struct sample *sample = &found->sample;
	if (!event->name)
		return;
	enter(state, event->name, cpumode_is_guest(sample->cpumode) ? NULL : item->task->user);
	struct counted_mapping mapping = find_mapping(state, sample->ip);
	uint64_t offset = sample->ip - mapping.bias;
	mapping.counts->samples++;
	if (mapping.counts->is_wanted)
		add_trace(&mapping.counts->hits, (struct trace){ ELSEWHERE, offset, offset, 1, 0 });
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

static struct counted_event *describe_events(const struct recording *recording)
{
	struct counted_event *events = g_new0(struct counted_event, recording->events.all.count);
	for (size_t i = 0; i < recording->events.all.count; i++) {
		const struct event *event = &recording->events.all.items[i];
		if (event->attr.type != PERF_TYPE_TRACEPOINT && !event->is_off_cpu_time)
			events[i] = (struct counted_event){ g_intern_string(event->name),
							    has_traces(recording, event) };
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
	g_autofree struct counted_event *events = describe_events(recording);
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
