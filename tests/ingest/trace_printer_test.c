// The compiled printers of tracepoints, against libtraceevent's own and against perf.
#include <event-parse.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "ingest/format/format_trial.h"
#include "ingest/trace_text/trace_printer.h"
#include "support/command.h"
#include "support/given_tracepoints.h"

#define TRACEFS "/sys/kernel/tracing"
#define PAYLOAD_SIZE 8192
#define KNOWN_STRING UINT64_C(0xffffffff82000000)

struct comparison {
	struct tep_handle *tep;
	GHashTable *strings;
	GRand *random;
	unsigned compared, refused;
	GString *differences;
};

static const char *name_odd_addresses(void *context G_GNUC_UNUSED, uint64_t address,
				      uint64_t *start)
{
	*start = address & ~UINT64_C(0xff);
	return address & 1 ? "handler" : NULL;
}

static char *name_for_library(void *context, unsigned long long *address, char **module)
{
	uint64_t start;
	const char *name = name_odd_addresses(context, *address, &start);
	*address = start;
	*module = NULL;
	return (char *)name;
}

static struct comparison start_comparison(void)
{
	static const char strings[] = "0xffffffff82000000 : \"a \\\"known\\\" string\\n\"\n";
	struct comparison all = {
		tep_alloc(),
		kernel_strings_parse((struct bytes){ (const uint8_t *)strings, strlen(strings) }),
		g_rand_new_with_seed(17),
		.differences = g_string_new(NULL),
	};
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(all.tep, 8);
	tep_set_function_resolver(all.tep, name_for_library, NULL);
	tep_parse_printk_formats(all.tep, strings);
	return all;
}

static void end_comparison(struct comparison *all)
{
	ck_assert_msg(!all->differences->len, "%.3000s", all->differences->str);
	tep_free(all->tep);
	g_hash_table_unref(all->strings);
	g_rand_free(all->random);
	g_string_free(all->differences, TRUE);
}

static uint64_t some_number(GRand *random)
{
	uint64_t any = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
	const uint64_t kinds[] = { 0,	any % 4,	 any % 40,    -(any % 40), 1ULL << any % 64,
				   any, any >> any % 64, KNOWN_STRING };
	return kinds[g_rand_int_range(random, 0, G_N_ELEMENTS(kinds))];
}

// Mostly a string, or else a socket's address or any bytes. The library needs it to end in a NUL.
static void fill_array(GRand *random, uint8_t *array, size_t size)
{
	int kind = g_rand_int_range(random, 0, 6);
	size_t length = kind < 3 ? g_rand_int(random) % size : size - 1;
	for (size_t i = 0; i < length; i++)
		array[i] = (uint8_t)(kind < 3 ? g_rand_int_range(random, ' ', '~')
					      : g_rand_int_range(random, 0, 256));
	if (kind > 3 && size >= 16)
		memcpy(array, (uint8_t[]){ kind == 4 ? 2 : 10, 0 }, 2);
}

// Returns its size.
static size_t make_payload(GRand *random, const struct trace_fields *fields, uint8_t *payload)
{
	memset(payload, 0, PAYLOAD_SIZE);
	size_t end = fields->fixed_size;
	FOR_EACH_TRACE_FIELD (field, fields) {
		uint64_t number = some_number(random);
		// The library crashes on a negative length.
		if (strstr(field->name, "len"))
			number %= 40;
		if (field->place == TRACE_DATA_LOC || field->place == TRACE_REL_LOC) {
			size_t size = 8 * (size_t)g_rand_int_range(random, 1, 5);
			fill_array(random, payload + end, size);
			number = size << 16 |
				 (field->place == TRACE_DATA_LOC ? end : end - field->offset - 4);
			end += size;
		}
		if (field->kind == TRACE_INTEGER || field->place != TRACE_IN_PLACE)
			memcpy(payload + field->offset, &number, field->size);
		else
			fill_array(random, payload + field->offset, field->size);
	}
	memcpy(payload, &fields->type_word, sizeof(fields->type_word));
	return end + 64;
}

// Once a text was not printable, the library would never again take its field for one.
static void print_by_library(struct tep_event *event, uint8_t *payload, size_t size,
			     struct trace_seq *out)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new();
	for (struct tep_format_field *field = event->format.fields; field; field = field->next)
		if (field->flags & TEP_FIELD_IS_STRING)
			g_ptr_array_add(texts, field);
	tep_print_event(event->tep, out, &(struct tep_record){ .data = payload, .size = (int)size },
			"%s", TEP_PRINT_INFO);
	trace_seq_terminate(out);
	for (unsigned i = 0; i < texts->len; i++)
		((struct tep_format_field *)texts->pdata[i])->flags |= TEP_FIELD_IS_STRING;
}

// False if the texts differ.
static bool compare_payload(struct comparison *all, struct tep_event *event,
			    const struct trace_fields *fields, const struct trace_printer *printer)
{
	uint8_t payload[PAYLOAD_SIZE];
	size_t size = make_payload(all->random, fields, payload);
	struct buffer ours = { 0 };
	struct trace_seq theirs;
	trace_seq_init(&theirs);
	bool fits =
		trace_printer_print(printer, (struct bytes){ payload, size },
				    &(struct function_namer){ .name = name_odd_addresses }, &ours);
	if (fits) // Else the library would read beyond it.
		print_by_library(event, payload, size, &theirs);
	all->compared += fits;
	all->refused += !fits;
	bool is_same = !fits || strcmp(buffer_as_string(&ours), theirs.buffer) == 0;
	if (!is_same)
		g_string_append_printf(all->differences, "%s:%s\n  ours:   %s\n  theirs: %s\n",
				       event->system, event->name, ours.data, theirs.buffer);
	buffer_deinit(&ours);
	trace_seq_destroy(&theirs);
	return is_same;
}

static void compare_format(struct comparison *all, const char *system, const char *text,
			   unsigned payload_count)
{
	const struct trace_format described = { system,
						.text = { (const uint8_t *)text, strlen(text) } };
	struct tep_event *event = format_parse(all->tep, &described);
	ck_assert_msg(event, "not parsed: %.200s", text);
	struct arena arena = { 0 };
	const struct trace_fields fields = trace_fields_parse(
		described.text, (uint32_t)event->id, (struct trace_abi){ .long_size = 8 }, &arena);
	const struct trace_printer *printer =
		trace_printer_compile(event, &fields, all->strings, &arena);
	ck_assert_msg(printer, "not compiled: %.200s", text);
	// Version 1.7 knows no %c, and has arrays in decimal. `exceptions` below has those.
	if (strstr(text, "%c") || strstr(text, "__print_array") || strstr(text, "__print_dynamic"))
		payload_count = 0;
	while (payload_count-- && compare_payload(all, event, &fields, printer))
		continue;
	arena_deinit(&arena);
}

static void require_tracefs(void)
{
	if (!g_file_test(TRACEFS "/events", G_FILE_TEST_IS_DIR))
		run(require_perf(0), "list", "tracepoint"); // It mounts tracefs if it may.
	if (access(TRACEFS "/events/sched/sched_switch/format", R_OK) != 0)
		skip_test("tracefs cannot be read");
}

PLAIN_TEST(every_tracepoint_of_this_kernel_prints_as_in_libtraceevent)
{
	require_tracefs();
	struct comparison all = start_comparison();
	glob_t found;
	ck_assert_int_eq(glob(TRACEFS "/events/*/*/format", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *system = found.gl_pathv[i] + strlen(TRACEFS "/events/");
		if (!g_str_has_prefix(system, "ftrace/") ||
		    g_str_has_prefix(system, "ftrace/function/"))
			compare_format(&all, format("%.*s", (int)strcspn(system, "/"), system),
				       read_file(found.gl_pathv[i], NULL), 20);
	}
	ck_assert_uint_gt(all.compared, 100 * all.refused);
	globfree(&found);
	end_comparison(&all);
}

#define MIXED_FIELDS                                                                               \
	FIELD("long n", 8, 8, 1)                                                                   \
	FIELD("int len", 16, 4, 1)                                                                 \
	FIELD("u8 v4[4]", 20, 4, 0)                                                                \
	FIELD("u8 v6[16]", 24, 16, 0)                                                              \
	FIELD("u8 mac[6]", 40, 6, 0)                                                               \
	FIELD("short tiny", 46, 2, 1)                                                              \
	FIELD("__data_loc char[] text", 48, 4, 0)                                                  \
	FIELD("__rel_loc char[] near", 52, 4, 0) FIELD("u8 socket[28]", 56, 28, 0)

// What this kernel may have no example of. Each argument is used for every conversion.
static const struct {
	const char *conversions, *argument;
} rarities[] = {
	{ "%hhd %hhu %hd %hx %i %-6d| %06d %.3d %8.3d %.0d %#x %#10lx %#010X %#o %o %Lu "
	  "%zd %-08d| %#.4x %p %ps %pS %pF %s",
	  "REC->n" },
	{ "%*d| %-*x| %.*u", "REC->len, REC->n" },
	{ "%*s| %-*s| %.*s|", "REC->len, __get_str(text)" },
	{ "%*ph %*phC %*phD %*phN", "REC->len, __get_dynamic_array(text)" },
	{ "%s %12s %-12s| %.3s", "__get_rel_str(near)" },
	{ "%pI4 %pi4 %pI4h %pI4l %pI4b %pI6", "REC->v4" },
	{ "%pI6 %pi6 %pI6c %pU %pUl %pUL %pUB %pI4 %pM", "REC->v6" },
	{ "%pM %pm %pMR %pMF %pU", "REC->mac" },
	{ "%pIS %pISp %pISc %pISpc %piS", "REC->socket" },
	{ "%s", "__get_bitmask(text)" },
	{ "%s", "__get_cpumask(text)" },
	{ "%s", "__print_hex(REC->v6, REC->len % 16)" },
	{ "%s %5s", "__print_flags(REC->n, \",\", { 1, \"a\" }, { 6, \"b\" }, { NONE, \"-\" })" },
	{ "%s %5s", "__print_symbolic(REC->n, { NET_TX_SOFTIRQ, \"tx\" }, { -1, \"minus\" })" },
	{ "%lx", "((u8)REC->n) + ((short)REC->n) * ((unsigned int)REC->n) - REC->v6[3]" },
	{ "%lx", "(~REC->n | -REC->len) >> (REC->len < 9) << (REC->n >= 2 || !REC->tiny)" },
	{ "%d", "REC->n == 1 ? REC->n / 3 : (REC->n != 2 && REC->n <= 30) + (REC->len > 5)" },
	{ "100%% \\t\\\"%d\\\"", "__get_dynamic_array_len(text)" },
	{ "%d", "unknown(REC->n)" },
};

TEST_EACH(rare_conversions_print_as_in_libtraceevent, rarities)
{
	const char *conversions = rarities[_i].conversions, *arguments = "";
	for (size_t count = count_occurrences(conversions, "%"); count; count--)
		arguments = format("%s, %s", arguments, rarities[_i].argument);
	struct comparison all = start_comparison();
	compare_format(&all, "made",
		       format("name: up\nID: 7\nformat:\n%s\n%s\nprint fmt: \"%s\"%s\n",
			      FIELD("unsigned short common_type", 0, 2, 0), MIXED_FIELDS,
			      conversions, arguments),
		       300);
	ck_assert_uint_eq(all.compared, all.differences->len ? all.compared : 300);
	end_comparison(&all);
}

struct numbers {
	int32_t number;
	uint32_t located;
	char rest[8];
};

static const struct {
	const char *print;
	struct numbers data;
	const char *shown, *warning;
} exceptions[] = {
	{ "\"%d\", 84 / REC->number", { .number = 0 }, "number=0 text=", "" },
	{ "\"%d %d\", REC->number", { .number = 1 }, "[FAILED TO PARSE] number=1 text=", "" },
	{ "\"%+d\t%+3d\", REC->number, sizeof(u64)", { .number = 1 }, "+1\\x09 +8", "" },
	{ "\"%s\", !REC->number ? \"a:\" : REC->number == 1 ? \"b\" : \"c\"",
	  { .number = 0 },
	  "a:",
	  "" },
	{ "\"%s\", __print_dynamic_array(text, 2)",
	  { 0, 4 << 16 | 16, "abc" },
	  "{0x6261,0x63}",
	  "" },
	{ "\"%s\", __print_symbolic(REC->number, { 0, \"EXIT_\" \"IO\" })",
	  { .number = 0 },
	  "EXIT_IO",
	  "" },
	{ "\"%c|\", REC->number ? 'y' : 'n'", { .number = 1 }, "y|", "" },
	{ "\"%.*s\", REC->number, __get_str(text)", { -5, 3 << 16 | 16, "abcdefgh" }, "abc", "" },
	{ "\"%s\", __get_str(text)",
	  { 0, 8 << 16 | 16, "\033[2J\n\xff" },
	  "\\x1b[2J\\x0a\\xff",
	  "" },
	{ "\"%s\", __get_str(text)", { .located = 100 << 16 | 16 }, "", "outside their record: 1" },
	{ "\"%s\", __print_hex(__get_dynamic_array(text), REC->number)",
	  { INT32_MAX, 8 << 16 | 16, "" },
	  "",
	  "leads outside their record" },
	{ "\"%s\", __print_array(__get_dynamic_array(text), REC->number, 4)",
	  { -1, 8 << 16 | 16, "" },
	  "",
	  "leads outside their record" },
};

TEST_EACH(what_libtraceevent_gets_wrong_or_dies_of_is_shown_safely, exceptions)
{
	int tick = given_tracepoint(.name = "clock:tick",
				    .fields = FIELD("int number", 8, 4, 1)
					    FIELD("__data_loc char[] text", 12, 4, 0),
				    .print = exceptions[_i].print);
	given_sample(.time = 1, .event = tick, .raw_size = 8 + sizeof(struct numbers),
		     .raw = trace_data_of(tick, &exceptions[_i].data, sizeof(struct numbers)));
	write_recording();
	struct outcome script = fastreport("script", "-F", "trace");
	ck_assert_str_eq(g_strstrip((char *)script.out), exceptions[_i].shown);
	assert_contains(script.err, exceptions[_i].warning);
	ck_assert_int_eq(fastreport("report", "--strict").status, *exceptions[_i].warning != '\0');
	assert_contains(fastreport_ok("report", "-s", "trace"),
			*exceptions[_i].shown ? exceptions[_i].shown : "N/A");
}

// `script` remembers texts. Samples differ in one thing at a time, and some come again much later.
TEST(a_line_never_gets_the_text_of_a_similar_one)
{
	static const char *const functions[] = { "first", "second" }, *const names[] = { "a", "b" };
	for (int i = 0; i < 2; i++)
		given_tracepoint(.name = format("made:e%d", i),
				 .fields = FIELD("long function", 8, 8, 0) FIELD("int n", 16, 4, 1),
				 .print = format("\"%d %%ps %%d\", REC->function, REC->n", i));
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	g_autoptr(GString) expected = g_string_new(NULL);
	for (uint64_t i = 0; i < 4000; i++) {
		uint64_t time = 999000000 + 777 * i, half = i / 2000;
		if (i % 2000 == 0) {
			given_ksymbol(.time = time, .start = 0x40, .size = 8,
				      .name = functions[half]);
			given_comm(.time = time, .name = names[half]);
		}
		int event = g_rand_boolean(random), cpu = g_rand_int_range(random, 0, 400);
		int32_t data[] = { 0x40, 0, g_rand_int_range(random, -2, event ? 2 : 900) };
		given_sample(.time = time + 1, .cpu = cpu, .event = event, .raw_size = 20,
			     .raw = trace_data_of(event, data, sizeof(data)));
		g_string_append_printf(expected, "%s 100 [%03d] %.9f: made:e%d: %d %s %d\n",
				       names[half], cpu, (double)(time + 1) / 1e9, event, event,
				       functions[half], data[2]);
	}
	write_recording();
	assert_same_text(squeeze(fastreport_ok("script", "--ns", "--jobs", "1")),
			 squeeze(expected->str));
}

static const char *const subsystems[] = {
	"sched:sched_switch,sched:sched_waking,sched:sched_stat_runtime,sched:sched_process_exec",
	"sched:sched_process_fork,sched:sched_process_exit,task:*,signal:*",
	"raw_syscalls:*,syscalls:sys_enter_openat,syscalls:sys_exit_openat",
	"kmem:kmalloc,kmem:kfree,kmem:mm_page_alloc,exceptions:page_fault_user,timer:hrtimer_start",
};

PLAIN_TEST_EACH(real_tracepoints_print_as_in_perf, subsystems)
{
	require_tracefs();
	const char *perf = require_perf(0);
	perf_record(perf, "perf.data", "-e", subsystems[_i], "--", "sh", "-c",
		    "ls /; sleep 0.01; trap : USR1; kill -USR1 $$");
	const char *ours = fastreport_ok("script");
	ck_assert_uint_gt(count_occurrences(ours, "\n"), 10);
	const char *theirs = run_ok(perf, "script");
	if (g_str_has_prefix(run_ok(perf, "version"),
			     "perf version 6.1.")) // Its columns are narrower.
		assert_same_text(squeeze(ours), squeeze(theirs));
	else
		assert_same_text(ours, theirs);
}
