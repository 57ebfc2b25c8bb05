// Follows src/types/profile.ts of github.com/firefox-devtools/profiler. Version 60 is the first in
// which threads share their tables; the profiler upgrades older versions as it loads them.
#include "output/export/firefox.h"

#include "base/threads/parallel_sort.h"
#include "output/export/wait_markers.h"
#include "output/text/json_stream.h"
#include "profile/trees/labels.h"
#include "profile/trees/stack_tree.h"
#include "profile/trees/track_tallies.h"

#define PROCESSED_VERSION 60
#define GECKO_VERSION 32
#define RESOURCE_LIBRARY 1
#define NO_RESOURCE (-1)
#define PHASE_INTERVAL 1
#define NS_PER_MS 1e6

struct frame {
	uint32_t label, inline_depth, line;
	size_t place; // In `frame_ids`.
};

struct writer {
	const struct profile *profile;
	struct label_table *labels;
	struct frame_ids frame_ids;
	struct frame *frames; // By id.
	uint32_t frame_count;
	uint32_t first_mark; // The frames from this id on are the stack ends', in their order.
	struct stack_tree stacks;
	struct used_ids used_frames;
	uint32_t *function_of_label;
	struct tracks *tracks;
	struct moment_log *samples; // By track and time.
	size_t *sample_counts;	    // By track.
	struct wait_markers markers;
	GHashTable *main_tracks; // By pid.
	struct json_stream *json;
};

static int compare_frames(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const struct frame *left = a, *right = b;
	return COMPARE(left->label, right->label) ?: COMPARE(left->inline_depth, right->inline_depth) ?:
	       COMPARE(left->line, right->line);
}

static void number_frames(struct pool *pool, struct writer *writer)
{
	const struct profile *profile = writer->profile;
	struct frame_ids ids = writer->frame_ids = frame_ids_create(profile);
	size_t count = ids.first[profile->location_count];
	struct frame *frames = writer->frames = g_new(struct frame, count + STACK_END_COUNT);
	for (uint32_t i = 0; i < profile->location_count; i++) {
		const struct profile_frame *frame = profile->locations[i].frames;
		for (size_t at = ids.first[i + 1]; at-- > ids.first[i]; frame++) {
			uint32_t label = writer->labels->of_function[SIDE_SHOWN][frame->function];
			// The format has one source file for each function.
			bool is_at_home =
				!g_strcmp0(frame->file, writer->labels->labels[label].source);
			frames[at] = (struct frame){ label, (uint32_t)(at - ids.first[i]),
						     is_at_home ? frame->line : 0, at };
		}
	}
	parallel_sort(pool, frames, count, sizeof(*frames), compare_frames, NULL);
	for (size_t i = 0; i < count; i++) {
		if (!i || compare_frames(&frames[writer->frame_count - 1], &frames[i], NULL))
			frames[writer->frame_count++] = frames[i];
		ids.ids[frames[i].place] = writer->frame_count - 1;
	}
	writer->first_mark = writer->frame_count;
	for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
		frames[writer->frame_count++] =
			(struct frame){ .label = writer->labels->of_end[end] };
}

static void get_stack(const void *context, size_t entry, id_list *out)
{
	const struct writer *writer = context;
	enum stack_end end = writer->profile->entries[entry]->labels.end;
	if (stack_end_is_incomplete(end))
		*VECTOR_PUSH(out) = writer->first_mark + end;
	frame_ids_of_stack(&writer->frame_ids, writer->profile->entries[entry], out);
}

#define FIRST_WAIT_CATEGORY (LABEL_THREAD + 1)

// The timeline colours a sample by the category of its innermost frame.
static int64_t category_of(enum label_kind kind)
{
	bool is_wait = kind >= LABEL_RUNNABLE && kind < LABEL_UNKNOWN_STATE;
	return is_wait ? FIRST_WAIT_CATEGORY + kind - LABEL_RUNNABLE : MIN(kind, LABEL_THREAD);
}

static json_t *categories(const struct profile *profile)
{
	// Indexed by enum label_kind, and then the default and the waits.
	static const char *const rows[][2] = {
		{ "User", "yellow" },
		{ "Inlined", "lightblue" },
		{ "Kernel", "orange" },
		{ "Kernel, inlined", "brown" },
		{ "JIT", "green" },
		{ "Other", "grey" },
		{ "Waiting for a CPU", "red" },
		{ "Sleeping", "blue" },
		{ "Uninterruptible", "purple" },
		{ "Sleeping or waiting for a CPU", "lightblue" },
		{ "Uninterruptible or waiting for a CPU", "magenta" },
		{ "Sleeping for an unmeasured time", "grey" },
		{ "Uninterruptible for an unmeasured time", "brown" },
	};
	_Static_assert(G_N_ELEMENTS(rows) ==
			       FIRST_WAIT_CATEGORY + LABEL_UNKNOWN_STATE - LABEL_RUNNABLE,
		       "a row for each kind of code");
	size_t count =
		profile_has(profile, DIMENSION(STATE)) ? G_N_ELEMENTS(rows) : FIRST_WAIT_CATEGORY;
	json_t *list = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, json_pack("{ss ss s[s]}", "name", rows[i][0], "color",
						      rows[i][1], "subcategories", "Other"));
	return list;
}

// How wide the timeline draws a sample: the mean period of the first clock.
static double interval_ms(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct profile_event *event = &profile->events[i];
		if (event->counts_time && event->period && event->samples)
			return (double)event->period / (double)event->samples / NS_PER_MS;
	}
	return 1;
}

static void add_meta(struct writer *writer)
{
	json_stream_members(
		writer->json,
		json_pack("{s{sf si si so ss si si si sb sb sb sb ss s[]}}", "meta", "interval",
			  interval_ms(writer->profile), "startTime", 0, "processType", 0,
			  "categories", categories(writer->profile), "product", "fastreport",
			  "stackwalk", 1, "version", GECKO_VERSION, "preprocessedProfileVersion",
			  PROCESSED_VERSION, "symbolicated", true, "symbolicationNotSupported",
			  true, "usesOnlyOneStackType", true, "sourceCodeIsNotOnSearchfox", true,
			  "importedFrom", "perf.data", "markerSchema"));
}

// A table of the format: an array for each column, and "length".
static json_t *table_create(const char *const *columns)
{
	json_t *table = json_pack("{si}", "length", 0);
	for (; *columns; columns++)
		json_object_set_new(table, *columns, json_array());
	return table;
}

#define TABLE(...) table_create((const char *const[]){ __VA_ARGS__, NULL })

// Takes `row`, an array with a value for each column. Returns the row's index.
static json_int_t table_add(json_t *table, json_t *row)
{
	const char *key;
	json_t *column, *length = json_object_get(table, "length");
	size_t i = 0;
	json_object_foreach(table, key, column)
	{
		if (column != length)
			json_array_append(column, json_array_get(row, i++));
	}
	json_decref(row);
	json_integer_set(length, json_integer_value(length) + 1);
	return json_integer_value(length) - 1;
}

struct name_tables {
	json_t *strings, *functions, *sources, *resources, *libraries;
	json_t *source_of_path, *resource_of_path;
};

static json_int_t add_string(struct name_tables *tables, const char *text)
{
	json_array_append_new(tables->strings, json_text(text));
	return (json_int_t)json_array_size(tables->strings) - 1;
}

static json_t *source_of(struct name_tables *tables, const char *path)
{
	if (path && !json_object_get(tables->source_of_path, path))
		json_object_set_new_nocheck(
			tables->source_of_path, path,
			json_integer(table_add(tables->sources,
					       json_pack("[nI]", add_string(tables, path)))));
	return path ? json_object_get(tables->source_of_path, path) : json_null();
}

static json_t *resource_of(struct name_tables *tables, const struct module *module)
{
	if (!module)
		return json_integer(NO_RESOURCE);
	json_t *resource = json_object_get(tables->resource_of_path, module->path);
	if (resource)
		return json_incref(resource);
	char id[BUILD_ID_TEXT_SIZE];
	json_array_append_new(
		tables->libraries,
		json_pack("{ss so so so so ss ss?}", "arch", "", "name",
			  json_text(module->short_name), "path", json_text(module->path),
			  "debugName", json_text(module->short_name), "debugPath",
			  json_text(module->path), "breakpadId", "", "codeId",
			  module->build_id.size ? build_id_format(&module->build_id, id) : NULL));
	json_int_t library = (json_int_t)json_array_size(tables->libraries) - 1;
	resource = json_integer(
		table_add(tables->resources,
			  json_pack("[IIni]", library, add_string(tables, module->short_name),
				    RESOURCE_LIBRARY)));
	json_object_set_nocheck(tables->resource_of_path, module->path, resource);
	return resource;
}

static const struct frame *used_frame(const struct writer *writer, size_t index)
{
	return &writer->frames[writer->used_frames.ids[index]];
}

static void list_functions(struct writer *writer, struct name_tables *tables)
{
	writer->function_of_label = g_new(uint32_t, writer->labels->count);
	for (size_t i = 0; i < writer->used_frames.count; i++) {
		uint32_t id = used_frame(writer, i)->label;
		if (i && id == used_frame(writer, i - 1)->label)
			continue;
		const struct label *label = &writer->labels->labels[id];
		json_int_t name = add_string(tables, label->name);
		json_t *resource = resource_of(tables, label->module);
		json_t *source = source_of(tables, label->source);
		writer->function_of_label[id] =
			(uint32_t)table_add(tables->functions, json_pack("[IbboOnn]", name, false,
									 false, resource, source));
	}
}

// Leaves "shared" open.
static void add_names(struct writer *writer)
{
	struct name_tables tables = {
		.strings = json_array(),
		.functions = TABLE("name", "isJS", "relevantForJS", "resource", "source",
				   "lineNumber", "columnNumber"),
		.sources = TABLE("uuid", "filename"),
		.resources = TABLE("lib", "name", "host", "type"),
		.libraries = json_array(),
		.source_of_path = json_object(),
		.resource_of_path = json_object(),
	};
	for (size_t i = 0; i < writer->markers.kinds.count; i++) // A marker's kind is its string.
		add_string(&tables, writer->markers.kinds.items[i].name);
	list_functions(writer, &tables);
	json_decref(tables.source_of_path);
	json_decref(tables.resource_of_path);
	json_stream_members(writer->json, json_pack("{so}", "libs", tables.libraries));
	json_stream_open(writer->json, "shared", '{');
	json_stream_members(writer->json,
			    json_pack("{so so so so so}", "stringArray", tables.strings,
				      "funcTable", tables.functions, "sources", tables.sources,
				      "resourceTable", tables.resources, "nativeSymbols",
				      TABLE("libIndex", "address", "name", "functionSize")));
}

#define COLUMN(name, value)                                                                        \
	static void name(const void *context, size_t first, size_t count, int64_t *ret)            \
	{                                                                                          \
		const struct writer *writer G_GNUC_UNUSED = context;                               \
		for (size_t i = first; i < first + count; i++)                                     \
			*ret++ = value;                                                            \
	}

COLUMN(nulls, NUMBER_NULL)
COLUMN(zeros, 0)
COLUMN(no_addresses, -1)
COLUMN(frame_depth, used_frame(writer, i)->inline_depth)
COLUMN(frame_category, category_of(writer->labels->labels[used_frame(writer, i)->label].kind))
COLUMN(frame_function, writer->function_of_label[used_frame(writer, i)->label])
COLUMN(frame_line, (int64_t)used_frame(writer, i)->line ?: NUMBER_NULL)
COLUMN(stack_frame, writer->used_frames.rank_of_id[writer->stacks.nodes[i].id])
COLUMN(stack_prefix, writer->stacks.nodes[i].depth ? writer->stacks.nodes[i].parent : NUMBER_NULL)

// All blocks of these logs but the last are full.
#define MOMENT_COLUMN(name, log, value)                                                            \
	static void name(const void *context, size_t first, size_t count, int64_t *ret)            \
	{                                                                                          \
		const struct writer *writer = context;                                             \
		struct moment block[MOMENTS_PER_BLOCK];                                            \
		for (size_t i = first, end = first + count; i < end; i++) {                        \
			size_t at = i % MOMENTS_PER_BLOCK;                                         \
			if (i == first || !at)                                                     \
				moment_log_read(writer->log, i / MOMENTS_PER_BLOCK, at + end - i,  \
						block);                                            \
			const struct moment *moment = &block[at];                                  \
			*ret++ = (int64_t)(value);                                                 \
		}                                                                                  \
	}

MOMENT_COLUMN(sample_stack, samples, moment->number)
MOMENT_COLUMN(sample_time, samples, moment->time)
MOMENT_COLUMN(sample_weight, samples, moment->period)
MOMENT_COLUMN(marker_name, markers.log, moment->number)
MOMENT_COLUMN(marker_start, markers.log, moment->time)
MOMENT_COLUMN(marker_end, markers.log, moment->time + moment->period)
MOMENT_COLUMN(marker_category, markers.log,
	      category_of(LABEL_RUNNING + writer->markers.kinds.items[moment->number].state))
COLUMN(marker_phase, PHASE_INTERVAL)

struct column {
	const char *key;
	number_source *fill;
	bool is_in_millionths;
};

// Leaves the table open.
static void add_table(struct writer *writer, const char *key, const struct column *columns,
		      size_t first, size_t count)
{
	json_stream_open(writer->json, key, '{');
	json_stream_members(writer->json, json_pack("{sI}", "length", (json_int_t)count));
	for (const struct column *column = columns; column->key; column++)
		json_stream_numbers(writer->json, column->key,
				    (struct number_array){ column->fill, writer, first, count,
							   column->is_in_millionths });
}

static void add_shared(struct writer *writer)
{
	static const struct column frame_columns[] = {
		{ "address", .fill = no_addresses },
		{ "inlineDepth", .fill = frame_depth },
		{ "category", .fill = frame_category },
		{ "subcategory", .fill = zeros },
		{ "func", .fill = frame_function },
		{ "nativeSymbol", .fill = nulls },
		{ "innerWindowID", .fill = nulls },
		{ "line", .fill = frame_line },
		{ "column", .fill = nulls },
		{ 0 },
	};
	static const struct column stack_columns[] = {
		{ "frame", .fill = stack_frame },
		{ "prefix", .fill = stack_prefix },
		{ 0 },
	};
	add_names(writer);
	add_table(writer, "frameTable", frame_columns, 0, writer->used_frames.count);
	json_stream_close(writer->json, '}');
	add_table(writer, "stackTable", stack_columns, 0, writer->stacks.node_count);
	json_stream_close(writer->json, '}');
	json_stream_close(writer->json, '}');
}

// The profiler shows only one main thread of a process, and hides the others. Where a main thread
// has several tracks, the title goes to the heaviest of its first event.
static GHashTable *find_main_tracks(const struct tracks *tracks)
{
	GHashTable *by_pid = g_hash_table_new(g_int_hash, g_int_equal);
	for (size_t i = 0; i < tracks->list.count; i++) {
		struct track *track = &tracks->list.items[i];
		const struct track *best = g_hash_table_lookup(by_pid, &track->pid);
		if (track->pid == track->tid &&
		    (!best || (best->event == track->event && best->period < track->period)))
			g_hash_table_insert(by_pid, &track->pid, track);
	}
	return by_pid;
}

static json_t *describe_thread(const struct writer *writer, const struct track *track)
{
	const struct track *first = writer->tracks->list.items;
	bool has_many_events = first->event != first[writer->tracks->list.count - 1].event;
	const char *event = writer->profile->events[track->event].name;
	g_autofree char *name = has_many_events ? g_strdup_printf("%s (%s)", track->comm, event)
						: g_strdup(track->comm);
	g_autofree char *pid = g_strdup_printf("%d", track->pid);
	const struct track *main_track = g_hash_table_lookup(writer->main_tracks, &track->pid);
	g_autofree char *process =
		main_track ? g_strdup(main_track->comm) : g_strdup_printf("pid %s", pid);
	return json_pack("{ss so si sn si sn s[] so sb ss si}", "processType", "default",
			 "processName", json_text(process), "processStartupTime", 0,
			 "processShutdownTime", "registerTime", 0, "unregisterTime", "pausedRanges",
			 "name", json_text(name), "isMainThread", track == main_track, "pid", pid,
			 "tid", track->tid);
}

static void add_markers(struct writer *writer, uint32_t track)
{
	static const struct column columns[] = {
		{ "data", nulls, false },
		{ "name", marker_name, false },
		{ "startTime", marker_start, true },
		{ "endTime", marker_end, true },
		{ "phase", marker_phase, false },
		{ "category", marker_category, false },
		{ 0 },
	};
	const size_t *first = &writer->markers.first[track];
	add_table(writer, "markers", columns, first[0], first[1] - first[0]);
	json_stream_close(writer->json, '}');
}

static void add_thread(struct writer *writer, uint32_t index, size_t first_sample)
{
	const struct track *track = &writer->tracks->list.items[index];
	bool counts_time = writer->profile->events[track->event].counts_time;
	const struct column columns[] = {
		{ "stack", sample_stack, false },
		{ "time", sample_time, true },
		{ "weight", sample_weight, counts_time },
		{ 0 },
	};
	json_stream_open(writer->json, NULL, '{');
	json_stream_members(writer->json, describe_thread(writer, track));
	add_markers(writer, index);
	add_table(writer, "samples", columns, first_sample, writer->sample_counts[index]);
	json_stream_members(writer->json, json_pack("{ss}", "weightType",
						    counts_time ? "tracing-ms" : "samples"));
	json_stream_close(writer->json, '}');
	json_stream_close(writer->json, '}');
}

static void add_profile(struct writer *writer)
{
	json_stream_open(writer->json, NULL, '{');
	add_meta(writer);
	add_shared(writer);
	json_stream_open(writer->json, "threads", '[');
	size_t first_sample = 0;
	for (uint32_t track = 0; track < writer->tracks->list.count; track++) {
		add_thread(writer, track, first_sample);
		first_sample += writer->sample_counts[track];
	}
	json_stream_close(writer->json, ']');
	json_stream_close(writer->json, '}');
}

struct error *firefox_write(struct pool *pool, const struct profile *profile, int fd)
{
	SCOPED(json_stream_destroy) struct json_stream *json = json_stream_create();
	SCOPED(label_table_destroy)
	struct label_table *labels =
		label_table_create(pool, (const struct profile *[SIDE_COUNT]){ profile }, NULL);
	struct writer writer = { .profile = profile, .labels = labels, .json = json };
	number_frames(pool, &writer);
	writer.stacks = stack_tree_build(pool, profile->entry_count, get_stack, &writer);
	writer.used_frames = stack_tree_used_ids(&writer.stacks, writer.frame_count);
	writer.tracks = tracks_create(pool, profile, writer.stacks.node_of_stack, UINT64_MAX);
	writer.sample_counts = g_new0(size_t, writer.tracks->list.count);
	writer.samples = tracks_list_tallies(pool, writer.tracks, writer.sample_counts);
	writer.markers = wait_markers_create(writer.tracks, writer.samples, writer.sample_counts);
	writer.main_tracks = find_main_tracks(writer.tracks);
	add_profile(&writer);
	struct error *err = json_stream_write(json, pool, fd);

	g_hash_table_unref(writer.main_tracks);
	wait_markers_deinit(&writer.markers);
	moment_log_destroy(writer.samples);
	g_free(writer.sample_counts);
	tracks_destroy(writer.tracks);
	used_ids_deinit(&writer.used_frames);
	stack_tree_deinit(&writer.stacks);
	frame_ids_deinit(&writer.frame_ids);
	g_free(writer.function_of_label);
	g_free(writer.frames);
	return err;
}
