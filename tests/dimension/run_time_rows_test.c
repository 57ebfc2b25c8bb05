// Rows that are made at run time, and fitted to each recording, go wherever the table's rows go.
#include "dimension/observation.h"
#include "load/views/save.h"
#include "profile/rows/rows.h"
#include "support/given.h"

#define FIELD_COUNT 40

// A byte of the raw data. In the recordings of the host "mirror" they are in reverse order.
struct field {
	struct dimension row;
	size_t index;
	struct sort_key key;
};

static struct error *bind_field(const struct dimension *row, const struct recording *recording,
				struct arena *arena, const void **layout)
{
	if (!dimension_is_in_any(row, &recording->events))
		return error_format("%s lacks %s", recording->name, row->name);
	size_t index = CONTAINER_OF(row, struct field, row)->index;
	size_t offset = g_strcmp0(recording->hostname, "mirror") ? index : FIELD_COUNT - 1 - index;
	*layout = arena_copy(arena, &offset, sizeof(offset));
	return NULL;
}

static struct raw_value take_field(const struct observation *seen, const void *layout)
{
	return (struct raw_value){ .number = seen->sample->raw.data[*(const size_t *)layout] };
}

static unsigned resolved; // By the one worker.

static struct label_value resolve_field(G_GNUC_UNUSED const struct observation *seen,
					G_GNUC_UNUSED const void *layout, struct raw_value raw)
{
	resolved++;
	return (struct label_value){ .text = (const char *[]){ "no", "yes" }[raw.number] };
}

struct view {
	struct field fields[FIELD_COUNT];
	struct view_needs needs;
	struct row_query query;
	struct run *run;
	struct filter *filter;
	struct request request;
	struct loader *loader;
};

static void view_start(struct view *view, const char *const *inputs)
{
	*view = (struct view){ 0 };
	for (size_t i = 0; i < FIELD_COUNT; i++) {
		struct field *field = &view->fields[i];
		const char *name = format("made.field%zu", i);
		field->index = i;
		field->row = (struct dimension){
			.name = name,
			.what = name,
			.type = LABEL_IS_TEXT,
			.sample_type = PERF_SAMPLE_RAW,
			.bind = bind_field,
			.take = take_field,
			.resolve = resolve_field,
			.keys = { { name, name, SHOWS_LABEL } },
			.saving = SAVED_IF_KEPT,
		};
		field->key = sort_key_of(&field->row, &field->row.keys[0]);
		key_list_add(&view->query.keys, &field->key);
	}
	view->needs.required_dimensions = key_list_dimensions(&view->query.keys);
	ck_assert_ptr_null(run_create(1, &view->run));
	ck_assert_ptr_null(filter_create((const char *[FILTER_KEY_COUNT]){ 0 }, &view->filter));
	view->request = (struct request){ inputs, .shard.count = 1, .filter = view->filter };
	view->loader = loader_create(view->run, &view->request, NULL);
}

static void view_stop(struct view *view)
{
	loader_destroy(view->loader);
	filter_destroy(view->filter);
	run_destroy(view->run);
}

// For each row, its samples and the fields that say "yes".
static const char *rows_of(struct view *view, const char *path)
{
	const struct profile *profile;
	ck_assert_ptr_null(load_profile(view->loader, path, &view->needs, &profile));
	SCOPED(row_table_destroy)
	struct row_table *table = row_table_create(view->run->pool, profile, &view->query);
	GString *text = g_string_new(NULL);
	for (const struct row *row = table->rows; row < table->rows + table->count; row++) {
		g_string_append_printf(text, "%d:", (int)row->weights->self_samples);
		for (unsigned i = 0; i < FIELD_COUNT; i++)
			if (strcmp(row->values[i].text, "yes") == 0)
				g_string_append_printf(text, " %u", i);
		g_string_append_c(text, '\n');
	}
	return keep(g_string_free(text, FALSE));
}

// Three samples have only their first byte set, and one its last.
static void given_fields(const char *host, const char *path)
{
	forget_recording();
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_RAW);
	given_string_feature(GIVEN_HOSTNAME, host);
	for (int i = 0; i < 4; i++) {
		uint8_t raw[FIELD_COUNT] = { [0] = i < 3, [FIELD_COUNT - 1] = i == 3 };
		given_sample(.time = 1 + i, .ip = 0x10, .raw = raw, .raw_size = sizeof(raw));
	}
	write_recording(.path = path);
}

TEST(each_distinct_set_of_raw_values_is_resolved_once)
{
	given_fields("plain", "a.data");
	struct view view;
	view_start(&view, STRINGS("a.data"));
	assert_same_text(rows_of(&view, NULL), "3: 0\n1: 39\n");
	ck_assert_uint_eq(resolved, 2 * FIELD_COUNT);
	view_stop(&view);
}

TEST(recordings_with_different_layouts_add_up_and_are_saved)
{
	given_fields("plain", "a.data");
	given_fields("mirror", "b.data");
	struct view view;
	view_start(&view, STRINGS("a.data", "b.data"));
	assert_same_text(rows_of(&view, "b.data"), "3: 39\n1: 0\n");
	assert_same_text(rows_of(&view, NULL), "4: 39\n4: 0\n");

	const struct save_request request = { view.request.inputs,
					      .kept = view.needs.required_dimensions };
	struct buffer packed = { 0 };
	ck_assert_ptr_null(save_profile(view.loader, &request, &packed));
	write_file("saved.pb.gz", packed.data, packed.size);
	buffer_deinit(&packed);
	assert_same_text(rows_of(&view, "saved.pb.gz"), "4: 39\n4: 0\n");
	view_stop(&view);
}

TEST(a_row_may_refuse_a_recording)
{
	given_sample(.ip = 0x10);
	write_recording();
	struct view view;
	view_start(&view, STRINGS("perf.data"));
	const struct profile *profile;
	SCOPED(error_destroy)
	struct error *err = load_profile(view.loader, NULL, &view.needs, &profile);
	ck_assert_ptr_nonnull(err);
	assert_contains(err->message, "perf.data lacks made.field0");
	view_stop(&view);
}
