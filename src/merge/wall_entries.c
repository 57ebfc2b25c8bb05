#include "merge/wall_entries.h"

#include "base/pages.h"
#include "merge/wall/interrupts.h"
#include "merge/wall/thread_replay.h"

// A task writes only its own partition.
struct replaying {
	const struct tally_plan *plan;
	const struct profile *merged; // Its entries are the places.
	struct thread_replay replay;
	struct partition {
		_Alignas(CACHE_LINE) struct stretch_table stretches;
		uint64_t still_blocked;
		struct sketch *sketches; // By sum.
		struct entry_table entries;
	} partitions[STEP_PARTITIONS];
};

struct waker {
	const char *name; // NULL for none. It lasts as long as the profile.
	int32_t tid;
	uint16_t depth; // Of its stack.
};

// What a sum's entry takes from the tables that all partitions share.
struct sketch {
	bool counts;
	bool shows_waker;
	uint16_t waker_depth;
	uint32_t waker_site, set;
	uint32_t item; // Of its partition's entries, once it is there.
};

// What tells label sets apart. Compared as bytes, so it has no padding.
struct set_key {
	uint64_t slot;
	uintptr_t waker;
	uint32_t base, state;
	int64_t waker_tid;
};

struct maker {
	const struct tally_plan *plan;
	struct profile *profile;
	uint32_t first_own_text; // The texts from here on are the log's names.
	uint32_t state_sites[STATE_COUNT];
	GHashTable *waker_sites; // By the address of a name, with 1 added.
	struct intern_table sets;
	struct arena arena;
	struct partition *partitions;
	struct entry_table entries; // It borrows those of the partitions.
};

static void replay_partition(struct replaying *replaying, size_t index)
{
	struct partition *partition = &replaying->partitions[index];
	hash_index_init(&partition->stretches.index, 0);
	partition->still_blocked =
		thread_replay_run(&replaying->replay, index, &partition->stretches);
}

// Only the kernel's symbols tell what an interrupt was, and all would wait while they load.
static void load_kernel_for_wakers(const struct replaying *replaying)
{
	const struct aggregate_options *options = replaying->plan->options;
	struct symcache *cache = replaying->plan->cache;
	const struct event *wakings = options->wall_events.wakings;
	for (size_t i = 0; wakings && i < replaying->merged->entry_count; i++) {
		const struct profile_entry *place = replaying->merged->entries[i];
		if (place->labels.event != wakings->index || !place->labels.depth)
			continue;
		const struct site *site = symcache_site_with_id(cache, place->stack[0]);
		if (site->module->in_kernel)
			symcache_names(cache, site);
		return;
	}
}

static void replay_or_load(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	if (index)
		replay_partition(context, index - 1);
	else
		load_kernel_for_wakers(context);
}

static uint32_t site_of(const struct maker *maker, const struct module *marker)
{
	return symcache_site(maker->plan->cache, marker, 0, false)->id;
}

static uint32_t site_of_waker(struct maker *maker, const char *name)
{
	uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(maker->waker_sites, name));
	if (!known) {
		struct module_table *modules = maker->plan->recording->run->modules;
		known = 1 + site_of(maker, module_of_waker(modules, name));
		g_hash_table_insert(maker->waker_sites, (void *)name, GUINT_TO_POINTER(known));
	}
	return known - 1;
}

static struct waker waker_of(const struct maker *maker, const struct stretch_key *key)
{
	if (key->waker_kind == WOKEN_BY_THREAD) {
		const struct profile_labels *labels = &key->waker->labels;
		return (struct waker){ maker->profile->texts[labels->comm], labels->tid,
				       labels->depth };
	}
	if (key->waker) {
		struct interrupt interrupt = interrupt_at(maker->plan->cache, key->waker,
							  key->waker_kind == WOKEN_BY_SOFTIRQ);
		return (struct waker){ interrupt.name, .depth = interrupt.depth };
	}
	return (struct waker){ .name = key->waker_kind == WOKEN_UNSEEN	? WAKER_UNKNOWN
				       : key->waker_kind == WOKEN_NEVER ? WAKER_NONE
									: NULL };
}

static void push_frames(struct profile_entry *entry, const uint32_t *sites, size_t count)
{
	memcpy(entry->stack + entry->labels.depth, sites, count * sizeof(*sites));
	entry->labels.depth += (uint16_t)count;
}

_Static_assert(2 * LARGEST_MAX_STACK + 2 <= UINT16_MAX, "two stacks must fit in one entry");

static void make_stack(const struct maker *maker, const struct stretch_key *key,
		       const struct sketch *sketch, struct profile_entry *entry)
{
	const struct profile_entry *place = key->place;
	bool is_off_cpu = maker->plan->options->off_cpu;
	enum thread_state state = is_off_cpu ? thread_state_unsplit(key->state) : key->state;
	// Such a stack is as it was sampled, without a marker. A switch without a stack may still
	// have an address in the program.
	bool is_plain = state == STATE_RUNNING ||
			(is_off_cpu && state != STATE_UNKNOWN && !place->labels.depth &&
			 !cpumode_is_kernel(place->labels.cpumode));
	// Without a stack, the sample of a switch knows only the scheduler.
	bool has_code = key->has_stack && (is_plain || place->labels.depth);
	entry->labels.depth = 0;
	if (sketch->shows_waker) {
		if (key->waker)
			push_frames(entry, key->waker->stack,
				    MIN(sketch->waker_depth, LARGEST_MAX_STACK));
		push_frames(entry, &sketch->waker_site, 1);
	}
	if (!has_code || !is_plain)
		push_frames(entry, &maker->state_sites[state], 1);
	if (has_code)
		push_frames(entry, place->stack, MIN(place->labels.depth, LARGEST_MAX_STACK));
	if (has_code && state != STATE_UNKNOWN)
		return;
	entry->labels.leaf = maker->state_sites[state];
	entry->labels.cpumode = PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	entry->labels.end = has_code ? place->labels.end : STACK_RECORDED;
}

static void make_labels(const struct maker *maker, const struct stretch_key *key,
			struct profile_labels *labels)
{
	const struct profile *profile = maker->profile;
	*labels = key->place->labels;
	labels->event = maker->plan->options->wall_events.shown->index;
	if (!key->has_stack && profile_has(profile, DIMENSION(CPU)))
		labels->cpu = NO_CPU;
	if (labels->comm >= NAMED_BY_RECORD)
		labels->comm = maker->first_own_text + (labels->comm - NAMED_BY_RECORD);
	labels->pid = profile_has(profile, DIMENSION(PID)) ? labels->pid : 0;
	labels->tid = profile_has(profile, DIMENSION(TID)) ? labels->tid : 0;
}

static uint32_t number_set(struct maker *maker, const struct stretch_key *key, struct waker waker)
{
	const struct profile *profile = maker->profile;
	const struct set_key set = {
		.slot = key->slot,
		.waker = profile_has(profile, DIMENSION(WAKER)) ? (uintptr_t)waker.name : 0,
		.base = key->has_stack ? key->place->labels.set : 0,
		.state = profile_has(profile, DIMENSION(STATE)) ? key->state : 0,
		.waker_tid = profile_has(profile, DIMENSION(WAKER_TID)) ? waker.tid : 0,
	};
	return 1 + intern(&maker->sets, &set, sizeof(set));
}

// Only a sample has fields. The rest of the filter sees the finished entries.
static bool fits_fields(const struct maker *maker, const struct stretch_key *key)
{
	return !filter_where(maker->plan->options->selection.filter) ||
	       (key->has_stack && key->place->labels.event != OUTSIDE_SAMPLE);
}

static struct sketch sketch_of(struct maker *maker, const struct stretch_sum *sum)
{
	const struct aggregate_options *options = maker->plan->options;
	if (!fits_fields(maker, &sum->key))
		return (struct sketch){ .counts = false };
	struct profile_event *event = &maker->profile->events[options->wall_events.shown->index];
	event->samples += sum->count;
	event->period += sum->length;
	struct waker waker = waker_of(maker, &sum->key);
	bool shows_waker = waker.name && options->needs & NEEDS_WAKER_STACKS;
	return (struct sketch){ true, shows_waker, waker.depth,
				shows_waker ? site_of_waker(maker, waker.name) : 0,
				.set = number_set(maker, &sum->key, waker) };
}

static void fill_partition(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct maker *maker = context;
	struct partition *partition = &maker->partitions[index];
	size_t count = partition->stretches.sums.count;
	struct profile_entry *draft =
		g_malloc(sizeof(*draft) + UINT16_MAX * sizeof(draft->stack[0]));
	entry_table_init(&partition->entries, 0);
	for (size_t i = 0; i < count; i++) {
		const struct stretch_sum *sum = &partition->stretches.sums.items[i];
		struct sketch *sketch = &partition->sketches[i];
		if (!sketch->counts)
			continue;
		*draft = (struct profile_entry){ sum->count, sum->length,
						 .largest = maker->plan->options->off_cpu
								    ? 0
								    : sum->longest };
		make_labels(maker, &sum->key, &draft->labels);
		draft->labels.set = sketch->set;
		make_stack(maker, &sum->key, sketch, draft);
		sketch->item = entry_table_add(&partition->entries, draft, entry_hash(draft));
	}
	g_free(draft);
}

static void set_label(const struct profile *profile, struct label_value *set,
		      const struct dimension *dimension, struct label_value value)
{
	int column = dimension_list_find(&profile->columns, dimension);
	if (column >= 0)
		set[column] = value;
}

// Set 0 stays the plain one.
static void publish_label_sets(const struct maker *maker)
{
	struct profile *profile = maker->profile;
	size_t width = profile->columns.count, count = maker->sets.all.count;
	struct label_value *all =
		ARENA_NEW(&profile->arena, struct label_value, (1 + count) * width);
	memcpy(all, profile->label_sets, width * sizeof(*all));
	for (uint32_t i = 0; i < count; i++) {
		struct set_key key;
		memcpy(&key, interned(&maker->sets, i), sizeof(key));
		struct label_value *set =
			memcpy(all + (1 + i) * width, profile_label_set(profile, key.base),
			       width * sizeof(*all));
		set_label(profile, set, DIMENSION(STATE),
			  (struct label_value){ .text = thread_state_name(key.state) });
		set_label(profile, set, DIMENSION(WAKER),
			  (struct label_value){ .text = (const char *)key.waker });
		set_label(profile, set, DIMENSION(WAKER_TID),
			  (struct label_value){ .number = (uint64_t)key.waker_tid });
		set_label(profile, set, dimension_named("time"),
			  (struct label_value){ .number = key.slot });
	}
	profile->label_sets = all;
	profile->label_set_count = (uint32_t)(1 + count);
}

static void publish_entries(struct maker *maker)
{
	struct profile *profile = maker->profile;
	profile->entry_count = maker->entries.items.count;
	profile->entries = ARENA_NEW(&profile->arena, struct profile_entry *, profile->entry_count);
	for (size_t i = 0; i < profile->entry_count; i++)
		profile->entries[i] = maker->entries.items.items[i].entry;
}

static void add_texts(struct profile *profile, const struct intern_table *names)
{
	const char **texts =
		ARENA_NEW(&profile->arena, const char *, profile->text_count + names->all.count);
	for (uint32_t i = 0; i < profile->text_count; i++)
		texts[i] = profile->texts[i];
	for (uint32_t i = 0; i < names->all.count; i++)
		texts[profile->text_count++] = arena_strdup(&profile->arena, interned(names, i));
	profile->texts = texts;
}

static void join_partition(struct maker *maker, struct partition *partition)
{
	struct profile *profile = maker->profile;
	struct hashed_entry *own = partition->entries.items.items;
	for (struct hashed_entry *at = own; at < own + partition->entries.items.count; at++) {
		uint32_t equal = entry_table_add_to_equal(&maker->entries, at->entry, at->hash);
		if (equal == HASH_INDEX_ABSENT)
			entry_table_append(&maker->entries, *at);
		else
			*at = maker->entries.items.items[equal];
	}
	struct stretch_table *table = &partition->stretches;
	if (table->moments)
		moment_writer_finish(table->moments, (uint32_t)profile->moment_entry_count);
	for (size_t i = 0; i < table->sums.count; i++)
		profile->moment_entries[profile->moment_entry_count++] =
			partition->sketches[i].counts ? own[partition->sketches[i].item].entry
						      : NULL;
	arena_adopt(&profile->arena, &partition->entries.arena);
	entry_table_deinit(&partition->entries);
	g_free(partition->sketches);
	stretch_table_deinit(table);
}

static void add_entries(struct maker *maker)
{
	struct profile *profile = maker->profile;
	struct partition *partitions = maker->partitions;
	size_t sum_count = 0, entry_count = 0;
	for (size_t i = 0; i < STEP_PARTITIONS; i++) {
		const struct stretch_table *table = &partitions[i].stretches;
		partitions[i].sketches = g_new(struct sketch, table->sums.count);
		for (size_t at = 0; at < table->sums.count; at++)
			partitions[i].sketches[at] = sketch_of(maker, &table->sums.items[at]);
		sum_count += table->sums.count;
	}
	pool_for(maker->plan->recording->run->pool, STEP_PARTITIONS, fill_partition, maker);
	for (size_t i = 0; i < STEP_PARTITIONS; i++)
		entry_count += partitions[i].entries.items.count;
	entry_table_init(&maker->entries, entry_count);
	profile->moment_entries =
		ARENA_NEW(&profile->arena, const struct profile_entry *, sum_count);
	profile->moment_entry_count = 0;
	for (size_t i = 0; i < STEP_PARTITIONS; i++)
		join_partition(maker, &partitions[i]);
}

static void make_entries(const struct tally_plan *plan, struct partition *partitions,
			 struct profile *profile)
{
	g_autoptr(GHashTable) waker_sites = g_hash_table_new(NULL, NULL);
	struct maker maker = { plan, profile, profile->text_count, .waker_sites = waker_sites,
			       .partitions = partitions };
	for (enum thread_state state = 0; state < STATE_COUNT; state++)
		maker.state_sites[state] =
			site_of(&maker, module_of_state(plan->recording->run->modules, state));
	intern_table_init(&maker.sets, &maker.arena);
	add_texts(profile, &plan->options->step_log->names);
	add_entries(&maker);
	publish_entries(&maker);
	publish_label_sets(&maker);
	entry_table_deinit(&maker.entries);
	intern_table_deinit(&maker.sets);
	arena_deinit(&maker.arena);
}

void wall_entries_make(const struct tally_plan *plan, const struct step_log *log,
		       const struct profile_entry *const *places, uint64_t last_time,
		       struct profile *profile)
{
	const struct aggregate_options *options = plan->options;
	const struct recording *recording = plan->recording;
	// Threads that all slept on leave no record with a time.
	struct time_range records = { MIN(log->first_time, last_time), last_time };
	bool shows_its_end =
		plan->command_has_exited || step_log_ends_busy(log, options->wall_events.clock);
	struct watched_time watched =
		watched_time_of(recording, records, log->is_cpu_wide, shows_its_end);
	g_autofree struct replaying *replaying = pages_alloc_zeroed(sizeof(*replaying));
	replaying->plan = plan;
	replaying->merged = profile;
	replaying->replay = (struct thread_replay){
		.log = log,
		.places = places,
		.losses = losses_settle(&log->losses, recording->events.write_backward),
		.last_time = last_time,
		.watched = watched,
		.names_wakers = wall_names_wakers(options),
		.wants_only_waits = options->off_cpu,
		.lacks_cpus = options->wall_events.lacks_cpus,
	};
	bool has_slots = profile_has(profile, dimension_named("time"));
	for (size_t i = 0; i < STEP_PARTITIONS; i++)
		replaying->partitions[i].stretches = (struct stretch_table){
			.times = options->wall_times,
			.time_quantum = has_slots ? options->time_quantum : 0,
			.keeps_waits_whole = options->off_cpu,
			.moments = profile->moments ? moment_writer_create(profile->moments) : NULL,
		};
	pool_for(recording->run->pool, 1 + STEP_PARTITIONS, replay_or_load, replaying);
	g_free(replaying->replay.losses.items);

	uint64_t outlasting = 0;
	for (size_t i = 0; watched.estimated.last > last_time && i < STEP_PARTITIONS; i++)
		outlasting += replaying->partitions[i].still_blocked;
	warnings_count(recording->run->warnings, WARNING_NOTICE, outlasting,
		       "sleeps that outlast the recording, %s", watched.how_counted);
	make_entries(plan, replaying->partitions, profile);
	profile->first_time = watched.estimated.first;
	profile->last_time = outlasting ? watched.estimated.last : watched.proven.last;
}
