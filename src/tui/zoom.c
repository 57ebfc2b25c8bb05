#include "tui/zoom.h"

#include "tui/view.h"

const struct zoom *zooms_find(const struct zooms *zooms, enum zoom_kind kind)
{
	for (unsigned i = 0; i < zooms->count; i++)
		if (zooms->steps[i].kind == kind)
			return &zooms->steps[i];
	return NULL;
}

void zooms_add(struct zooms *zooms, const struct zoom *zoom)
{
	zooms_remove(zooms, zoom->kind);
	zooms->steps[zooms->count] = *zoom;
	zooms->steps[zooms->count].host = g_strdup(zoom->host);
	zooms->steps[zooms->count++].text = g_strdup(zoom->text);
}

void zooms_remove(struct zooms *zooms, enum zoom_kind kind)
{
	unsigned kept = 0;
	for (unsigned i = 0; i < zooms->count; i++) {
		if (zooms->steps[i].kind == kind) {
			g_free((char *)zooms->steps[i].text);
			g_free((char *)zooms->steps[i].host);
		} else {
			zooms->steps[kept++] = zooms->steps[i];
		}
	}
	zooms->count = kept;
}

void zooms_deinit(struct zooms *zooms)
{
	while (zooms->count)
		zooms_remove(zooms, zooms->steps[0].kind);
}

static struct zoom thread_of(const struct profile *profile, const struct profile_entry *entry)
{
	const struct profile_labels *labels = &entry->labels;
	return (struct zoom){ ZOOM_THREAD, profile->texts[labels->comm], labels->pid, labels->tid,
			      profile_host(profile, labels->set) };
}

static int compare_threads(const struct zoom *a, const struct zoom *b)
{
	return COMPARE(a->tid, b->tid) ?: COMPARE(a->pid, b->pid) ?: g_strcmp0(a->host, b->host);
}

bool zooms_admit_entry(const void *context, const struct profile_entry *entry)
{
	const struct zooms *zooms = context;
	struct zoom thread = thread_of(zooms->profile, entry);
	for (const struct zoom *zoom = zooms->steps; zoom < zooms->steps + zooms->count; zoom++) {
		if (zoom->kind == ZOOM_THREAD && compare_threads(zoom, &thread) != 0)
			return false;
		if (zoom->kind == ZOOM_COMMAND && strcmp(zoom->text, thread.text) != 0)
			return false;
	}
	return true;
}

// As in perf, a search is for symbols. Only rows that have none are searched in other columns.
static bool row_has_text(const struct row_table *table, const struct row *row, const char *wanted)
{
	const struct key_list *keys = &table->query.keys;
	const struct sort_key *symbol = sort_key_named("symbol");
	bool has_symbol = key_list_has(keys, symbol);
	struct buffer text = { 0 };
	for (unsigned i = 0; i < keys->count; i++) {
		if (sort_key_is_measure(keys->keys[i]) || (has_symbol && keys->keys[i] != symbol))
			continue;
		row_append_key(&text, table, row, i);
		buffer_append_string(&text, "\n");
	}
	bool found = search_matches(buffer_as_string(&text), wanted);
	buffer_deinit(&text);
	return found;
}

bool zooms_admit_row(const struct zooms *zooms, const struct row_table *table,
		     const struct row *row)
{
	for (const struct zoom *zoom = zooms->steps; zoom < zooms->steps + zooms->count; zoom++) {
		if (zoom->kind == ZOOM_DSO &&
		    strcmp(row->site.function->module->short_name, zoom->text) != 0)
			return false;
		if (zoom->kind == ZOOM_KERNEL && !row->site.function->module->in_kernel)
			return false;
		if (zoom->kind == ZOOM_SEARCH && !row_has_text(table, row, zoom->text))
			return false;
	}
	return true;
}

char *zoom_describe(const struct zoom *zoom)
{
	switch (zoom->kind) {
	case ZOOM_THREAD:
		return g_strdup_printf("thread %s (%d)", zoom->text, zoom->tid);
	case ZOOM_COMMAND:
		return g_strdup_printf("command %s", zoom->text);
	case ZOOM_RUNTIME:
		return g_strdup("the runtime's frames");
	case ZOOM_DSO:
		return g_strdup_printf("DSO %s", zoom->text);
	case ZOOM_KERNEL:
		return g_strdup("the kernel");
	default:
		return g_strdup_printf("search '%s'", zoom->text);
	}
}

// Whether the row's keys of entries, or else those of places, have these values.
static bool row_agrees(const struct row_table *table, const struct row *row,
		       const struct key_source *source)
{
	const struct key_list *keys = &table->query.keys;
	for (unsigned i = 0; i < keys->count; i++) {
		const struct sort_key *key = keys->keys[i];
		if (sort_key_is_measure(key) || (key->kind == KEY_OF_ENTRY) != !!source->entry)
			continue;
		struct key_value value = sort_key_value(key, source);
		if (key_value_compare(&value, &row->values[i]) != 0)
			return false;
	}
	return true;
}

// A flag for each location, for g_free().
static bool *locations_of_row(const struct row_table *table, const struct row *row)
{
	const struct profile *profile = table->profile;
	struct key_source source = { .profile = profile, .settings = &table->query.settings };
	bool *flags = g_new0(bool, profile->location_count);
	for (uint32_t i = 0; i < profile->location_count; i++) {
		const struct profile_location *at = &profile->locations[i];
		for (uint32_t depth = 0; at->module && depth < at->frame_count; depth++) {
			const struct profile_frame *frame = &at->frames[depth];
			source.site = (struct code_site){ &profile->functions[frame->function],
							  at->offset, frame->file, frame->line };
			flags[i] = flags[i] || row_agrees(table, row, &source);
		}
	}
	return flags;
}

static bool entry_is_in_row(const struct row_table *table, const struct row *row,
			    const bool *locations, const struct profile_entry *entry)
{
	const struct row_query *query = &table->query;
	if (entry->labels.event - query->event >= MAX(query->event_count, 1))
		return false;
	const struct key_source source = { table->profile, &query->settings, entry, { 0 } };
	if (!row_agrees(table, row, &source))
		return false;
	bool has_place = locations[entry->labels.leaf];
	for (unsigned i = 0; query->children && !has_place && i < entry->labels.depth; i++)
		has_place = locations[entry->stack[i]];
	return has_place && (!query->admits || query->admits(query->context, entry));
}

struct thread_weight {
	struct zoom thread;
	uint64_t period;
};

static unsigned hash_thread(const void *thread)
{
	return (unsigned)((const struct zoom *)thread)->tid;
}

// A thread that was renamed counts once for each name.
static int order_threads(const struct zoom *a, const struct zoom *b)
{
	return compare_threads(a, b) ?: a->text == b->text ? 0 : strcmp(a->text, b->text);
}

static gboolean same_thread(const void *a, const void *b)
{
	return order_threads(a, b) == 0;
}

struct zoom zoom_for_thread_of(const struct row_table *table, const struct row *row)
{
	const struct profile *profile = table->profile;
	g_autofree bool *locations = locations_of_row(table, row);
	g_autoptr(GHashTable) weights =
		g_hash_table_new_full(hash_thread, same_thread, g_free, NULL);
	struct thread_weight best = { thread_of(profile, row->entry), 0 };
	for (size_t i = 0; i < profile->entry_count; i++) {
		prefetch_entries(profile, i, table->query.children);
		const struct profile_entry *entry = profile->entries[i];
		if (!entry_is_in_row(table, row, locations, entry))
			continue;
		struct thread_weight fresh = { thread_of(profile, entry), 0 };
		struct thread_weight *weight = g_hash_table_lookup(weights, &fresh);
		if (!weight)
			g_hash_table_add(weights, weight = g_memdup2(&fresh, sizeof(fresh)));
		weight->period += entry->period;
		if ((COMPARE(best.period, weight->period)
			     ?: order_threads(&weight->thread, &best.thread)) < 0)
			best = *weight;
	}
	return best.thread;
}
