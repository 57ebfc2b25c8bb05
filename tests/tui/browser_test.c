// The browser's model, without a terminal: keys go in, and screens come out as text.
#include "ingest/open_recording.h"
#include "merge/aggregate.h"
#include "support/toy.h"
#include "tui/browser.h"

#define WIDE_NAME                                                                                  \
	"解析_e\u0301tendu_with_a_name_that_goes_on_and_on_until_no_screen_can_hold_it_END"

static struct {
	struct run *run;
	struct filter *filter;
	struct symcache *cache;
	struct profile *profile;
	struct source_files *sources;
	struct browser *browser;
	const char *symfs;
	int width, height;
	bool has_quit;
} test = { .width = 80, .height = 24 };

static void record_service(void)
{
	given_event(.name = "cycles");
	given_event(.name = "empty");
	given_event(.name = "faults");
	given_toy_thread(DEFAULT_PID, "app");
	given_toy_thread(101, "worker");
	given_toy_thread(102, "worker");
	given_toy_thread(103, "\033[2J日本");
	given_toy_file("app", "main", "serve", "parse", "render", "work", WIDE_NAME);
	given_toy_file("libz.so", "inflate", "copy");
	given_toy_samples(.count = 30, .stack = "main;serve;parse");
	given_toy_samples(.count = 20, .stack = "main;serve;parse;copy");
	given_toy_samples(.count = 10, .stack = "main;serve;render;copy");
	given_toy_samples(.count = 14, .stack = "work;inflate", .tid = 101);
	given_toy_samples(.count = 25, .stack = "work;inflate", .tid = 102);
	given_toy_samples(.count = 1, .stack = WIDE_NAME, .tid = 103);
	given_toy_samples(.count = 4, .stack = "main;render", .event = 2);
	write_recording();
}

static void succeed(struct error *err)
{
	ck_assert_msg(!err, "%s", err ? err->message : "");
}

static void open_browser(const char *path, const struct browser_options *options)
{
	succeed(run_create(2, &test.run));
	succeed(filter_create((const char *[FILTER_KEY_COUNT]){ 0 }, &test.filter));
	test.cache = symcache_create(
		test.run,
		&(struct symcache_options){ .inlines = true, .lines = true, .symfs = test.symfs });
	SCOPED(recording_destroy) struct recording *recording = NULL;
	succeed(recording_open(test.run, path, &recording));
	const struct aggregate_options aggregation = {
		.needs = NEEDS_SYMBOLS | NEEDS_STACKS,
		.dimensions = { 2, { DIMENSION(PID), DIMENSION(TID) } },
		.selection = { test.filter, .unwind.max_stack = DEFAULT_MAX_STACK },
	};
	succeed(aggregate_recording(recording, test.cache, &aggregation, &test.profile));
	test.sources = source_files_create(&(struct source_relocation){ 0 });
	static const char *const warnings[] = { "something is amiss", NULL };
	const struct browser_input input = { test.profile, test.run->pool,
					     .annotator = { test.cache, test.sources,
							    .syntax = SYNTAX_ATT },
					     .warnings = warnings };
	test.browser = browser_create(&input, options);
}

static void close_browser(void)
{
	browser_destroy(test.browser);
	source_files_destroy(test.sources);
	profile_destroy(test.profile);
	symcache_destroy(test.cache);
	filter_destroy(test.filter);
	run_destroy(test.run);
}

static struct browser_options default_options(void)
{
	return (struct browser_options){
		.query = { .keys = key_list_of("comm,dso,symbol"), .children = true },
		.trees.least_percent = 0.5,
	};
}

static const char *service_recording(void)
{
	return format("%s/perf.data", shared_fixture("browsed-service", record_service));
}

static void open_service(void)
{
	struct browser_options options = default_options();
	open_browser(service_recording(), &options);
}

// One line for each row, without trailing blanks.
static const char *canvas_text(const struct canvas *canvas)
{
	GString *text = g_string_new("");
	for (int i = 0; i < canvas->width * canvas->height; i++) {
		for (int j = 0; j < CELL_CHARACTERS && canvas->cells[i].characters[j]; j++)
			g_string_append_unichar(text, canvas->cells[i].characters[j]);
		if ((i + 1) % canvas->width)
			continue;
		while (text->len && text->str[text->len - 1] == ' ')
			g_string_truncate(text, text->len - 1);
		g_string_append_c(text, '\n');
	}
	return keep(g_string_free(text, FALSE));
}

// The line under the cursor starts with '>'.
static const char *screen(void)
{
	SCOPED(canvas_destroy) struct canvas *canvas = canvas_create(test.width, test.height);
	browser_draw(test.browser, canvas);
	const char *const *lines = split_lines(canvas_text(canvas));
	GString *marked = g_string_new("");
	for (int row = 0; row < test.height; row++) {
		ck_assert_int_le(text_columns(lines[row]), test.width);
		bool is_selected =
			canvas->cells[row * test.width + test.width / 2].style == STYLE_SELECTED;
		g_string_append_printf(marked, "%s%s\n", is_selected ? ">" : "", lines[row]);
	}
	return keep(g_string_free(marked, FALSE));
}

// Arrows stand for their keys, and a newline for Enter. Returns the screen after the last.
static const char *press(const char *keys)
{
	for (; *keys; keys = g_utf8_next_char(keys)) {
		static const gunichar stand_ins[][2] = {
			{ U'↑', INPUT_UP },	   { U'↓', INPUT_DOWN },    { U'←', INPUT_LEFT },
			{ U'→', INPUT_RIGHT },	   { U'⇲', INPUT_END },	    { U'⇱', INPUT_HOME },
			{ U'⇟', INPUT_PAGE_DOWN }, { U'⇞', INPUT_PAGE_UP }, { '\n', INPUT_ENTER },
		};
		uint32_t key = g_utf8_get_char(keys);
		for (size_t i = 0; i < G_N_ELEMENTS(stand_ins); i++)
			key = key == stand_ins[i][0] ? stand_ins[i][1] : key;
		screen();
		test.has_quit = !browser_press(test.browser, key);
	}
	return screen();
}

// The rows and trees alone, squeezed.
static const char *page(const char *keys)
{
	const char *const *lines = split_lines(press(keys));
	const char *text = "";
	for (int i = 2; i < test.height - 1; i++)
		text = format("%s%s\n", text, lines[i]);
	return squeeze(text);
}

TEST(the_first_screen_ranks_rows_by_children)
{
	open_service();
	assert_matches(screen(), "^ cycles: 100 samples +Tab: next event  children, caller order$");
	assert_contains(screen(), "  Children     Self  Command      Shared Object  Symbol\n"
				  ">+   60.00%    0.00%  app          app            [.] main\n"
				  "+   60.00%    0.00%  app          app            [.] serve\n"
				  "+   50.00%   30.00%  app          app            [.] parse\n"
				  "+   39.00%   39.00%  worker       libz.so        [.] inflate\n");
	close_browser();
}

TEST(the_runtime_s_frames_can_be_shown_alone_with_the_time_of_their_native_callees)
{
	uint64_t load = given_jit_function("py::load"), parse = given_jit_function("py::parse");
	const uint64_t native = 0x1000;
	given_mmap(.start = native, .size = 0x1000, .path = "/python");
	for (int i = 0; i < 3; i++)
		given_sample(.ip = native, .chain = WORDS(PERF_CONTEXT_USER, native, parse,
							  native + 8, load, native + 8));
	given_sample(.ip = native, .chain = WORDS(PERF_CONTEXT_USER, native, native + 8));
	write_recording();
	struct browser_options options = default_options();
	options.query.keys = key_list_of("symbol");
	test.symfs = ".";
	open_browser("perf.data", &options);
	const char *all = page("");
	assert_contains(press("o"), "4 samples > the runtime's frames");
	assert_same_text(page("⇱"), ">+ 75.00% 75.00% [.] py::parse\n"
				    "+ 75.00% 0.00% [.] py::load\n"
				    "+ 25.00% 25.00% [.] [no matching frame]\n");
	assert_contains(page("↓\n"), "- 75.00% py::load\npy::parse\n+ 25.00%");
	assert_same_text(page("\ns←s⇱"), all);
	close_browser();
}

TEST(native_code_alone_has_no_runtime_to_show)
{
	open_service();
	assert_contains(press("o"), "No frame here is an interpreter's");
	close_browser();
}

TEST(enter_unfolds_one_level_and_folds_it_again)
{
	open_service();
	const char *folded = screen();
	assert_contains(page("\n"),
			">- 60.00% 0.00% app app [.] main\n"
			"- 60.00% main\nserve\n+ 50.00% parse\n+ 10.00% render\n+ 60.00%");
	assert_contains(page("↓↓↓\n"), "> - 50.00% parse\n20.00% copy\n+ 10.00% render\n");
	// From within a run, Enter folds the run's branch.
	assert_contains(page("↑\n"), "[.] main\n> + 60.00% main\n+ 60.00% 0.00%");
	assert_same_text(press("↑\n"), folded);
	close_browser();
}

TEST(all_rows_expand_and_collapse)
{
	open_service();
	const char *folded = screen();
	assert_contains(page("E"), "- 50.00% parse\n20.00% copy\n- 10.00% render\ncopy\n- 60.00%");
	assert_matches(page("⇲"), "^> 1.00% 解析");
	assert_same_text(press("⇱C"), folded);
	close_browser();
}

TEST(one_key_each_flips_children_and_order)
{
	open_service();
	assert_matches(press("s"),
		       "self, caller order\n  Overhead  Command .*\n>\\+   39.00% .*inflate");
	assert_contains(page("/copy\nre"), "- 30.00% copy\n- 20.00% parse\nserve\nmain\n"
					   "- 10.00% render\nserve\nmain");
	assert_contains(page("r"), "- 30.00% main\nserve\n- 20.00% parse\ncopy\n");
	assert_contains(press("s"), "Children");
	close_browser();
}

TEST(left_undoes_zooms_in_reverse_order)
{
	open_service();
	const char *whole = press("↓↓↓");
	assert_same_text(page("d"), squeeze(">+ 39.00% 39.00% worker libz.so [.] inflate\n"
					    "+ 30.00% 30.00% app libz.so [.] copy"));
	const char *in_library = screen();
	assert_same_text(page("t"), squeeze(">+ 25.00% 25.00% worker libz.so [.] inflate"));
	assert_contains(screen(), "cycles: 25 samples > DSO libz.so > thread worker (102)");
	assert_contains(page("F"), "100.00% 100.00% worker");
	assert_same_text(press("F←"), in_library);
	assert_same_text(press("←"), whole);
	assert_contains(press("←"), "Nothing to go back to");
	ck_assert(!test.has_quit);
	close_browser();
}

TEST(a_zoom_key_also_zooms_out)
{
	open_service();
	const char *whole = press("↓↓↓");
	assert_contains(press("T"), "39 samples > command worker");
	assert_contains(press("k"), "No rows match");
	assert_same_text(press("kT⇱↓↓↓"), whole);
	close_browser();
}

TEST(a_zoom_into_a_thread_also_narrows_the_trees)
{
	open_service();
	assert_contains(page("↓↓↓te"), "[.] inflate\n- 25.00% work\ninflate\n");
	close_browser();
}

TEST(arrows_and_enter_are_enough)
{
	open_service();
	const char *whole = press("↓↓↓");
	assert_matches(press("→"),
		       ">.*│ a +Annotate inflate +│.*\n.*│ d +Zoom into DSO libz.so +│");
	assert_same_text(press("←"), whole);
	assert_contains(press("→↓↓\n"), "> thread worker (102)");
	assert_contains(press("→"), "Zoom out of thread worker (102)");
	assert_contains(press("\n"), " inflate in libz.so\n");
	assert_contains(screen(), "25 samples of cycles");
	assert_same_text(press("←←"), whole);
	press("→⇲\n");
	ck_assert(test.has_quit);
	close_browser();
}

TEST(a_search_narrows_as_it_is_typed)
{
	open_service();
	assert_same_text(page("/RE"), squeeze(""));
	assert_same_text(page("\177\177ren"), squeeze(">+ 10.00% 0.00% app app [.] render"));
	assert_contains(press("\n"), "> search 'ren'");
	assert_matches(press("←"), "main(.*\n)+>.*render");
	assert_contains(page("/解\n"), "解析");
	press("/q");
	ck_assert(!test.has_quit);
	press("\003");
	ck_assert(test.has_quit);
	close_browser();
}

TEST(tab_goes_round_the_events_that_have_samples)
{
	open_service();
	const char *first = screen();
	assert_contains(press("\t"), " faults: 4 samples");
	assert_contains(page(""), "100.00% 100.00% app app [.] render");
	assert_same_text(press("\t"), first);
	close_browser();
}

TEST(help_and_warnings_are_a_key_away)
{
	open_service();
	const char *first = screen();
	assert_contains(first, "w 1 warning");
	assert_contains(press("w"), "something is amiss");
	assert_matches(press("←h"), "^ d +Zoom into the DSO");
	assert_matches(press("←?⇲"), "^ q Ctrl-C +Quit");
	assert_same_text(press("←"), first);
	close_browser();
}

TEST(odd_names_stay_text_and_keep_their_columns)
{
	open_service();
	assert_contains(
		screen(),
		"1.00%  \\x1b[2J日本  app            [.] 解析_e\u0301tendu_with_a_name_th…\n");
	assert_matches(press("⇲>>>>>>"), "^>\\+ +1.00% +1.00%  .*_END$");
	assert_matches(press("i"), "hold_it_END");
	close_browser();
}

TEST(rows_without_code_refuse_what_needs_it)
{
	struct browser_options options = default_options();
	options.query.keys = key_list_of("comm");
	open_browser(service_recording(), &options);
	assert_contains(press("d"), "names no DSO");
	assert_contains(press("a"), "names no function");
	assert_contains(press("↓t"), "thread worker (102)");
	close_browser();
}

TEST(columns_and_limits_follow_the_options)
{
	struct browser_options options = default_options();
	options.query.children = false;
	options.columns = key_list_of("overhead,sample,symbol");
	options.least_percent = 35;
	options.no_trees = true;
	open_browser(service_recording(), &options);
	assert_same_text(page(""), squeeze("> 39.00% 39 [.] inflate"));
	assert_contains(press("\n"), "Annotate inflate");
	close_browser();
}

TEST(grouped_events_stand_side_by_side)
{
	struct browser_options options = default_options();
	options.query.children = false;
	options.all_events_together = true;
	open_browser(service_recording(), &options);
	assert_contains(screen(), " cycles, empty, faults: 104 samples");
	assert_contains(page(""), "0.00% 0.00% 100.00% app app [.] render");
	assert_contains(press("\t"), "No other event");
	close_browser();
}

static void record_loop(void)
{
	const char *source = write_text("loop.s", ".text\n.file 1 \"loop.c\"\n"
						  ".type spin, @function\nspin:\n"
						  ".loc 1 1\nxor %eax, %eax\n"
						  ".loc 1 2\n1: inc %eax\ncall rest\n"
						  ".loc 1 3\njne 1b\nret\n.size spin, .-spin\n"
						  ".type rest, @function\nrest: pause\nret\n"
						  ".size rest, .-rest\n");
	write_text("loop.c", "int n = 0;\ndo rest(++n);\nwhile (n);\n");
	const char *file = compile(.source = source, .flags = "-g -shared -nostdlib");
	uint64_t spin = 0x100000 + symbol_address(file, "spin");
	given_mmap(.time = 1, .start = 0x100000, .size = 0x10000, .path = file);
	given_sample(.time = 2, .ip = spin + 2, .period = 30);
	given_sample(.time = 3, .ip = spin + 9, .period = 70);
	write_recording();
}

static void open_loop(void)
{
	struct browser_options options = default_options();
	open_browser(format("%s/perf.data", shared_fixture("browsed-loop", record_loop)), &options);
}

TEST(a_listing_opens_at_its_hottest_instruction)
{
	open_loop();
	assert_matches(page("a"), "^30.00 do rest\\(\\+\\+n\\); loop.c:2\n30.00 ┌→ \\w+ inc %eax\n"
				  "│ \\w+ call \\w+ <rest>\n70.00 │ while \\(n\\); loop.c:3\n"
				  "> 70.00 └─ \\w+ jne \\w+$");
	assert_matches(page("\t"), "^> 30.00 \\w+ inc");
	assert_matches(page("t"), "^> 1 \\w+ inc");
	assert_lacks(page("s"), "loop.c");
	assert_same_text(page("ttl"),
			 squeeze("> 70.00 while (n); loop.c:3\n30.00 do rest(++n); loop.c:2"));
	assert_matches(page("↓\n"), "^> 30.00 \\w+ inc");
	assert_matches(page("/ret\n"), "^> \\w+ ret");
	close_browser();
}

TEST(enter_follows_jumps_and_calls_and_left_returns)
{
	open_loop();
	const char *rows = screen(), *at_jump = press("a");
	assert_matches(page("\n"), "^> 30.00 \\w+ inc");
	assert_matches(press("↓\n"), " rest in program\n(.*\n)+>.*pause");
	assert_matches(page("←"), "^>.*call");
	assert_same_text(press("←"), at_jump);
	assert_same_text(press("←"), rows);
	close_browser();
}

// Two functions that consist of the same inlined one. A third calls them.
static void record_twins(void)
{
	const char *file = compile(.flags = "-O1 -g -shared -nostdlib",
				   .text = "static inline void rest(void) { __asm__(\"pause\"); }\n"
					   "void left(void) { rest(); }\n"
					   "void right(void) { rest(); }\n"
					   "void top(void) { __asm__(\"nop; nop\"); }\n");
	given_mmap(.time = 1, .start = 0x100000, .size = 0x10000, .path = file);
	for (int i = 0; i < 3; i++) {
		uint64_t leaf = 0x100000 + symbol_address(file, i ? "left" : "right");
		given_sample(.time = 2, .ip = leaf,
			     .chain = WORDS(PERF_CONTEXT_USER, leaf,
					    0x100001 + symbol_address(file, "top")));
	}
	write_recording();
}

TEST(an_inlined_frame_is_annotated_in_the_function_that_holds_it)
{
	record_twins();
	struct browser_options options = default_options();
	open_browser("perf.data", &options);
	assert_matches(page("e↓↓↓"), "left\n> rest \\(inlined\\)");
	assert_contains(press("a"), " left in program");
	assert_contains(press("←↓↓a"), " right in program");
	assert_matches(page("←s↓re↓"), "right\n> - 33.33% rest \\(inlined\\)");
	assert_contains(press("a"), " right in program");
	close_browser();
}

TEST_LOOP(no_keys_at_no_size_break_it, 4)
{
	static const char *const keys[] = { "↑",  "↓",	"↓",  "←",  "←",   "→", "⇲", "⇱", "⇟",
					    "⇞",  "\t", "a",  "d",  "t",   "T", "k", "s", "r",
					    "e",  "c",	"E",  "C",  "F",   "i", "l", "n", "N",
					    "H",  "/",	">",  "<",  "?",   "w", "p", "b", "é",
					    "日", "\n", "\n", "\n", "\177" };
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	if (_i % 2)
		open_loop();
	else
		open_service();
	for (int step = 0; step < 600; step++) {
		if (step % 20 == 0) {
			test.width = g_rand_int_range(random, 1, step % 40 ? 100 : 12);
			test.height = g_rand_int_range(random, 1, step % 60 ? 20 : 5);
		}
		const char *text = press(keys[g_rand_int_range(random, 0, G_N_ELEMENTS(keys))]);
		ck_assert(g_utf8_validate(text, -1, NULL) && !strchr(text, '\033'));
	}
	close_browser();
}

static void open_nested_service(bool has_trees)
{
	struct browser_options options = default_options();
	options.query.children = false;
	options.is_nested = true;
	options.no_trees = !has_trees;
	open_browser(service_recording(), &options);
}

TEST(nested_rows_unfold_one_key_at_a_time)
{
	open_nested_service(true);
	assert_contains(screen(), "  Overhead  Command / Shared Object / Symbol\n"
				  ">+   60.00%  app\n+   39.00%  worker\n");
	assert_contains(press("\n↓\n↓\n"), "-   60.00%  app\n"
					   "   -   30.00%  app\n"
					   ">      -   30.00%  [.] parse\n"
					   "         - 30.00% main\n");
	assert_contains(screen(), "\n   +   30.00%  libz.so\n");
	assert_contains(press("C"), ">+   60.00%  app\n+   39.00%  worker\n");
	assert_contains(page("↓e"), "- 39.00% worker\n- 39.00% libz.so\n- 39.00% [.] inflate\n");
	close_browser();
}

TEST(nested_rows_keep_their_folds_through_zooms)
{
	open_nested_service(false);
	assert_contains(press("d"), "This line names no DSO");
	assert_contains(press("a"), "This line names no function");
	assert_lacks(press("i"), "Symbol:");
	assert_same_text(page("←↓\n↓\n↓t"),
			 squeeze("- 25.00% worker\n- 25.00% libz.so\n> 25.00% [.] inflate"));
	assert_contains(page("t"),
			"+ 60.00% app\n- 39.00% worker\n- 39.00% libz.so\n> 39.00% [.] inflate");
	assert_same_text(page("/parse\nE"),
			 squeeze(">- 60.00% app\n- 30.00% app\n30.00% [.] parse"));
	close_browser();
}
