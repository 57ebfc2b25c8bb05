// The engine as a library: no command line is linked into these tests.
#include "load/views/report.h"
#include "load/views/save.h"
#include "support/given.h"

struct engine {
	struct run *run;
	struct filter *filter;
	struct request request;
	struct loader *loader;
};

// `request` needs no filter, shard or depth. `comms` may be NULL.
static void engine_start(struct engine *engine, struct request request, const char *comms,
			 const struct load_hooks *hooks)
{
	const char *texts[FILTER_KEY_COUNT] = { [FILTER_COMM] = comms };
	ck_assert_ptr_null(run_create(1, &engine->run));
	ck_assert_ptr_null(filter_create(texts, &engine->filter));
	engine->request = request;
	engine->request.filter = engine->filter;
	engine->request.shard.count = 1;
	engine->request.max_stack = DEFAULT_MAX_STACK;
	engine->loader = loader_create(engine->run, &engine->request, hooks);
}

static void engine_stop(struct engine *engine)
{
	loader_destroy(engine->loader);
	filter_destroy(engine->filter);
	run_destroy(engine->run);
}

static void given_two_threads(void)
{
	given_comm(.time = 1, .pid = 7, .tid = 7, .name = "busy");
	given_comm(.time = 1, .pid = 8, .tid = 8, .name = "idle");
	for (unsigned i = 0; i < 4; i++)
		given_sample(.time = 10 + i, .pid = i ? 7 : 8, .tid = i ? 7 : 8, .ip = 0x1000);
	write_recording();
}

static const struct profile *load(const struct engine *engine)
{
	const struct profile *profile;
	struct error *err = load_profile(engine->loader, NULL, &(struct view_needs){ 0 }, &profile);
	ck_assert_msg(!err, "%s", err ? err->message : "");
	return profile;
}

static const char *failure(const struct engine *engine, const char *path,
			   const struct dimension *required)
{
	const struct profile *profile;
	const struct view_needs needs = { .required_dimensions = { required != NULL,
								   { required } } };
	SCOPED(error_destroy)
	struct error *err = load_profile(engine->loader, path, &needs, &profile);
	ck_assert_ptr_nonnull(err);
	return format("%s", err->message);
}

TEST(two_requests_in_one_process_do_not_touch_each_other)
{
	given_two_threads();
	const struct request request = { STRINGS("perf.data"), .shares_are_relative = true };
	struct engine busy, idle;
	engine_start(&busy, request, "busy", NULL);
	engine_start(&idle, request, "idle", NULL);
	ck_assert_uint_eq(load(&busy)->events[0].samples, 3);
	ck_assert_uint_eq(load(&idle)->events[0].samples, 1);
	ck_assert_uint_eq(load(&busy)->events[0].samples, 3);
	engine_stop(&idle);
	engine_stop(&busy);
}

TEST(an_error_says_what_is_wrong_and_names_no_flag)
{
	given_two_threads();
	struct engine plain, sleeps;
	engine_start(&plain, (struct request){ .inputs = STRINGS("perf.data") }, NULL, NULL);
	const struct save_request saving = { STRINGS("perf.data"), .output_name = "saved" };
	struct buffer packed = { 0 };
	ck_assert_ptr_null(save_profile(plain.loader, &saving, &packed));
	write_file("saved", packed.data, packed.size);
	buffer_deinit(&packed);
	ck_assert_str_eq(failure(&plain, "saved", DIMENSION(CPU)),
			 "cannot use saved: this view needs CPU numbers, which the saved profile "
			 "lacks; use the recording");
	engine_start(&sleeps, (struct request){ .off_cpu = true }, NULL, NULL);
	ck_assert_str_eq(failure(&sleeps, "saved", NULL),
			 "cannot use saved: off-CPU time needs context switches, which the saved "
			 "profile lacks; use the recording");
	engine_stop(&sleeps);
	engine_stop(&plain);
}

static unsigned opened;

static void count_input(const char *path G_GNUC_UNUSED,
			const struct recording *recording G_GNUC_UNUSED)
{
	opened++;
}

static struct error *refuse(const void *refused, const char *path)
{
	return g_str_equal(path, refused) ? error_format("not %s", path) : NULL;
}

TEST(every_input_of_a_list_is_vetted_before_one_is_opened)
{
	given_two_threads();
	write_text("list", "perf.data\nz.data\n");
	const struct load_hooks hooks = { refuse, .on_input = count_input, .context = "z.data" };
	struct engine engine;
	engine_start(&engine, (struct request){ STRINGS("perf.data"), .keeps_going = true }, NULL,
		     &hooks);
	ck_assert_str_eq(failure(&engine, "@list", NULL), "not z.data");
	ck_assert_uint_eq(opened, 0);
	load(&engine);
	ck_assert_uint_eq(opened, 1);
	engine_stop(&engine);
}

TEST(a_report_loads_only_what_its_keys_need)
{
	given_two_threads();
	struct engine engine;
	engine_start(&engine, (struct request){ .inputs = STRINGS("perf.data") }, NULL, NULL);
	const struct report_request request = {
		.use = REPORT_AS_DATA,
		.sort = { key_list_of("pid"), .is_given = true, .replaces_default = true },
	};
	struct report report;
	ck_assert_ptr_null(report_load(engine.loader, &request, &report));
	ck_assert_uint_eq(report.profile->needs & (NEEDS_SYMBOLS | NEEDS_STACKS), 0);
	ck_assert_uint_eq(report.profile->dimensions.count, 1);
	ck_assert(profile_has(report.profile, DIMENSION(TID)));
	ck_assert_uint_eq(report.options.columns.count, 2);
	ck_assert_str_eq(report.options.columns.keys[1]->name, "pid");
	engine_stop(&engine);
}
