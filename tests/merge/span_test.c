// --span: the time from one event to another on a thread.
#include <inttypes.h>

#include "ingest/header/recording.h"
#include "support/command.h"
#include "support/given_tracepoints.h"

static int enter_event, exit_event;

static void given_pair(const char *enter, const char *exit, const char *field)
{
	const char *fields = format("\tfield:long %s;\toffset:8;\tsize:8;\tsigned:1;\n", field);
	enter_event =
		given_tracepoint(.name = enter, .fields = fields, .sample_type = CHAIN_SAMPLE_TYPE);
	exit_event =
		given_tracepoint(.name = exit, .fields = fields, .sample_type = CHAIN_SAMPLE_TYPE);
	g_setenv("SPAN", format("--span %s,%s", enter, exit), true);
}

static void given_probes(void)
{
	given_pair("probe_app:work", "probe_app:work__return", "id");
}

static void given_system_calls(void)
{
	given_pair("raw_syscalls:sys_enter", "raw_syscalls:sys_exit", "id");
}

#define ENTER(when, id, ...)                                                                       \
	given_sample(.time = (when), .ip = 0x10, TRACE_DATA(enter_event, int64_t, id), __VA_ARGS__)
#define EXIT(when, id, ...)                                                                        \
	given_sample(.time = (when), .ip = 0x20, TRACE_DATA(exit_event, int64_t, id), __VA_ARGS__)

#define COLUMNS "report --stdio -q -g none --no-children --ns -F period,count,mean,max"

static const char *rows(const char *options)
{
	write_recording();
	return squeeze(shell_ok("fastreport " COLUMNS " $SPAN %s", options));
}

static const char *warnings(void)
{
	return shell("fastreport report --stdio $SPAN").err;
}

TEST(spans_nest_and_have_the_fields_of_their_enter)
{
	given_probes();
	EXIT(5, 9);
	ENTER(10, 1);
	ENTER(20, 2);
	ENTER(25, 2, .tid = 101);
	EXIT(30, 7);
	EXIT(75, 7, .tid = 101);
	EXIT(110, 7);
	assert_same_text(rows("-s id"), "100 1 100 100 1\n60 2 30 50 2\n");
	assert_same_text(warnings(), "");
}

TEST(the_usual_columns_are_count_mean_and_max)
{
	given_probes();
	ENTER(1000, 1);
	EXIT(1500, 1);
	ENTER(2000, 1);
	EXIT(2002000, 1);
	write_recording();
	const char *shown =
		squeeze(fastreport_ok("report", "--span", "work, work__return", "-s", "id"));
	assert_contains(shown, "of event 'probe_app:work..probe_app:work__return'");
	assert_contains(shown, "Count Mean Max id");
	assert_contains(shown, "100.00% 2 1.00 ms 2.00 ms 1\n");
	assert_contains(shell_ok("fastreport export --format json $SPAN"), "\"max\":2000000");
}

TEST(a_caller_has_the_count_and_max_of_its_children)
{
	given_probes();
	ENTER(10, 1, .chain = WORDS(PERF_CONTEXT_USER, 0x10, 0x51));
	EXIT(40, 1);
	given_sample(.time = 50, TRACE_DATA(enter_event, int64_t, 1),
		     .chain = WORDS(PERF_CONTEXT_USER, 0x30, 0x51), .ip = 0x30);
	EXIT(60, 1);
	assert_contains(rows("--children -s symbol"), "0 2 20 30 [.] 0x000000000000005");
}

TEST(one_without_an_exit_lasts_until_its_thread_or_the_recording_ends)
{
	given_probes();
	ENTER(10, 1);
	ENTER(20, 2, .tid = 101);
	given_exit(.time = 50, .tid = 101);
	EXIT(1000, 0, .tid = 102);
	assert_same_text(rows("-s id"), "990 1 990 990 1\n30 1 30 30 2\n");
	assert_contains(warnings(), "outlast the recording, counted up to its last record: 1\n");
}

TEST(a_span_whose_end_is_only_estimated_is_marked_unknown)
{
	given_probes();
	ENTER(10, 1, .tid = 101);
	EXIT(30, 1, .tid = 101);
	ENTER(40, 1, .tid = 101);
	given_command_line("perf record -p 100 -- sleep 1");
	write_recording();
	shell_ok("touch -d '1 hour ago' perf.data"); // So that the file's times say nothing.
	assert_matches(
		squeeze(shell_ok("fastreport $SPAN -q -g none --no-children -F period,symbol")),
		"^999999970 \\[.\\] \\[unknown state\\]\n20 ");
}

TEST(a_span_that_outlasts_the_command_ends_with_it)
{
	given_probes();
	given_comm(.pid = 200, .name = "perf-exec");
	ENTER(40, 1, .tid = 101);
	given_exit(.time = 100, .pid = 200);
	given_command_line("perf record command");
	write_recording();
	assert_matches(squeeze(shell_ok("fastreport $SPAN -q -g none --no-children -F period")),
		       "^60\n");
}

TEST(a_function_that_is_left_by_longjmp_takes_no_other_exit)
{
	given_pair("probe_app:work", "probe_app:work__return", "__probe_ip");
	for (int32_t tid = 101; tid <= 103; tid++) {
		ENTER(10, 1, .tid = tid);
		ENTER(20, 2, .tid = tid);
		EXIT(30, 0, .tid = tid);
	}
	EXIT(110, 0, .tid = 101);
	given_exit(.tid = 102, .time = 120);
	assert_same_text(rows("-s __probe_ip"), "100 1 100 100 1\n10 1 10 10 2\n");
	assert_contains(warnings(), "may lack their end: 4\n");
}

TEST(an_exit_does_not_end_the_span_of_an_earlier_thread_with_its_id)
{
	given_probes();
	ENTER(10, 1, .tid = 101);
	given_fork(.time = 20, .tid = 101, .ppid = DEFAULT_PID, .ptid = DEFAULT_PID);
	EXIT(30, 1, .tid = 101);
	assert_same_text(rows("-s id"), "");
}

TEST(a_thread_that_takes_the_main_id_by_exec_leaves_no_endless_span)
{
	given_system_calls();
	ENTER(10, 59, .tid = 101);
	given_comm(.time = 20, .name = "new", .exec = true);
	EXIT(30, 59);
	EXIT(9000, 1);
	assert_same_text(rows("-s id"), "");
}

TEST(each_cpu_has_its_own_idle_thread)
{
	given_pair("irq:softirq_entry", "irq:softirq_exit", "id");
	ENTER(10, 1, .pid = IDLE_PID);
	ENTER(11, 2, .pid = IDLE_PID, .cpu = 1);
	EXIT(15, 1, .pid = IDLE_PID);
	EXIT(31, 2, .pid = IDLE_PID, .cpu = 1);
	assert_same_text(rows("-s id"), "5 1 5 5 1\n20 1 20 20 2\n");
}

TEST(a_system_call_ends_only_with_its_own_exit)
{
	given_system_calls();
	ENTER(10, 1);
	ENTER(20, 2);
	EXIT(25, 2);
	EXIT(30, 1);
	ENTER(40, 3);
	EXIT(50, 4);
	ENTER(60, 15);
	EXIT(62, -1);
	assert_same_text(rows("-s id"), "5 1 5 5 2\n2 1 2 2 15\n");
	assert_contains(warnings(), "spans left out, as the recording may lack their end: 2\n");
}

TEST(a_mutex_that_begins_twice_is_waited_for_once)
{
	given_pair("lock:contention_begin", "lock:contention_end", "lock_addr");
	ENTER(10, 1);
	ENTER(20, 2);
	EXIT(23, 2);
	ENTER(30, 1);
	EXIT(50, 1);
	EXIT(9000, 3);
	assert_same_text(rows("-s lock_addr"), "40 1 40 40 1\n3 1 3 3 2\n");
}

TEST(filters_choose_by_the_enter_and_leave_the_nesting_alone)
{
	given_probes();
	ENTER(1000, 1);
	ENTER(2000, 2, .cpu = 1);
	EXIT(3000, 0);
	EXIT(5000, 0, .cpu = 1);
	assert_same_text(rows("-s id --cpu 0"), "4000 1 4000 4000 1\n");
	assert_same_text(rows("-s id --time 0.0000015,0.0000025"), "1000 1 1000 1000 2\n");
	assert_same_text(rows("-s id --where 'id == 1'"), "4000 1 4000 4000 1\n");
}

TEST(a_loss_that_only_the_total_tells_of_puts_spans_in_doubt)
{
	given_probes();
	ENTER(10, 1);
	EXIT(12, 1);
	ENTER(20, 2);
	EXIT(900, 3, .cpu = 1);
	given_lost_samples(.count = 2);
	assert_same_text(rows("-s id"), "2 1 2 2 1\n");
}

// CPU 1 falls silent at 12. If it is the one that lost records, they may be an exit and an enter
// between 20 and 900.
static const struct {
	int cpu; // Of the loss; -1 if the recording does not tell.
	const char *rows;
} last_losses[] = {
	{ -1, "2 1 2 2 1\n" },
	{ 1, "2 1 2 2 1\n" },
	{ 0, "2 1 2 2 1\n880 1 880 880 2\n" },
};

TEST_EACH(a_loss_without_a_date_lasts_from_the_last_sample_of_its_cpu, last_losses)
{
	given_system_calls();
	const uint64_t index[] = { 1, given_event_id(exit_event), 0, last_losses[_i].cpu, 0 };
	given_record(.type = RECORD_ID_INDEX, .body = index, .size = sizeof(index));
	ENTER(10, 1, .cpu = 1);
	EXIT(12, 1, .cpu = 1);
	ENTER(20, 2);
	EXIT(900, 2);
	given_lost_samples(.count = 2, .event = exit_event);
	assert_same_text(rows("-s id"), last_losses[_i].rows);
}

static const struct {
	const char *command;
	bool has_all_cpus; // Of four.
} cpu_lists[] = {
	{ "perf record -e a,b -C 1 sleep 1", false },
	{ "perf record -gC0-2", false },
	{ "perf record -g --cpu=0,1,1,3", false },
	{ "perf record -m 8 --cpu 1-4", false },
	{ "perf record -C 0-2,3", true },
	{ "perf record --cpu=0-3", true },
	{ "perf record -e a,b make -C src", true },
	{ "perf record -e a,b -g grep -C 3 x", true },
};

TEST_EACH(threads_have_no_spans_if_cpus_are_missing, cpu_lists)
{
	given_system_calls();
	given_command_line(cpu_lists[_i].command);
	given_feature(FEATURE_NRCPUS, (uint32_t[]){ 4, 4 }, 2 * sizeof(uint32_t));
	ENTER(10, 1);
	EXIT(900, 1);
	write_recording();
	struct outcome outcome = shell("fastreport " COLUMNS " $SPAN -s id");
	ck_assert_int_eq(outcome.status, !cpu_lists[_i].has_all_cpus);
	if (cpu_lists[_i].has_all_cpus)
		assert_same_text(squeeze(outcome.out), "890 1 890 890 1\n");
	else
		assert_contains(outcome.err, "it has only some CPUs");
}

TEST(interrupts_have_spans_on_a_single_cpu)
{
	given_pair("irq:softirq_entry", "irq:softirq_exit", "id");
	given_command_line("perf record -C 0");
	ENTER(10, 1);
	EXIT(15, 1);
	assert_same_text(rows("-s id"), "5 1 5 5 1\n");
}

TEST(no_span_reaches_across_damage)
{
	given_probes();
	ENTER(10, 1);
	given_bytes((const uint64_t[8]){ 0 }, 64);
	for (uint64_t time = 900; time < 910; time++)
		EXIT(time, 2);
	assert_same_text(rows("-s id"), "");
	assert_contains(warnings(), "may lack their end: 1\n");
}

TEST(count_mean_and_max_survive_saving_and_adding_up)
{
	given_probes();
	ENTER(10, 1);
	EXIT(40, 1);
	write_recording(.path = "first.data");
	ENTER(50, 1);
	EXIT(140, 1);
	write_recording();
	const char *sum = "150 3 50 90 :100\n";
	assert_same_text(rows("-s comm -i first.data -i perf.data"), sum);
	shell_ok("fastreport merge $SPAN first.data -o a.pb.gz && fastreport merge $SPAN perf.data "
		 "-o b.pb.gz && fastreport merge a.pb.gz b.pb.gz -o sum.pb.gz");
	assert_same_text(rows("-s comm -i sum.pb.gz"), sum);
	assert_contains(squeeze(fastreport_ok("report", "-i", "sum.pb.gz")), " 3 50 ns 90 ns ");
	assert_lacks(fastreport_ok("report", "-i", "sum.pb.gz", "--weight", "id", "-F", "+max"),
		     " ns");

	fastreport_ok("merge", "perf.data", "-o", "plain.pb.gz");
	assert_contains(shell("fastreport report $SPAN -i plain.pb.gz").err, "save it with --span");
	assert_contains(fastreport_ok("report", "-F", "max", "-i", "plain.pb.gz"), "N/A");
}

static const struct {
	const char *options, *message;
	int status;
} mistakes[] = {
	{ "--span work", "--span needs two events", 2 },
	{ "--span work,", "--span needs two events", 2 },
	{ "--span work,done", "no event called 'done'; its events are probe_app:work, ", 1 },
	{ "--span work,probe_app:work", "both names are of probe_app:work", 1 },
	{ "--span work,rare", "as it was recorded with a -c above 1", 1 },
	{ "$SPAN --off-cpu", "cannot be used with", 2 },
	{ "$SPAN -s left", "has no field 'left'", 2 },
	{ "$SPAN --where left==1", "has no field 'left'", 2 },
	{ "$SPAN --mem-mode", "cannot be used with", 2 },
};

TEST_EACH(a_mistake_is_named, mistakes)
{
	given_probes();
	given_tracepoint(.name = "probe_app:rare", .fields = FIELD("int left", 8, 4, 1),
			 .attr.sample_period = 5);
	ENTER(10, 1);
	write_recording();
	struct outcome outcome = shell("fastreport report %s", mistakes[_i].options);
	assert_contains(outcome.err, mistakes[_i].message);
	ck_assert_int_eq(outcome.status, mistakes[_i].status);
}

// A machine whose threads wander among its CPUs, and whose buffers are drained in turn.

#define CPUS 3
#define THREADS 5
#define DEEPEST 4
#define STEPS 60000
#define STEPS_PER_ROUND 3000

struct step {
	uint64_t time;
	int32_t tid;
	int64_t id; // Of an enter, else -1.
};

struct machine {
	GRand *random;
	struct thread {
		unsigned cpu, depth;
		int64_t open[DEEPEST];
	} threads[THREADS];
	GArray *buffers[CPUS];
	uint64_t lost[CPUS];
	uint64_t lengths[STEPS + THREADS * DEEPEST + 1]; // By id, which is the step of its enter.
};

static void take_step(struct machine *machine, struct thread *thread, int64_t number, bool enters)
{
	struct step step = { 10 * (uint64_t)number, 100 + (int32_t)(thread - machine->threads),
			     -1 };
	if (enters) {
		step.id = thread->open[thread->depth++] = number;
	} else {
		int64_t id = thread->open[--thread->depth];
		machine->lengths[id] = 10 * (uint64_t)(number - id);
	}
	g_array_append_val(machine->buffers[thread->cpu], step);
}

static void drain(struct machine *machine, unsigned cpu, bool overflows)
{
	GArray *buffer = machine->buffers[cpu];
	unsigned kept = overflows ? buffer->len * 9 / 10 : buffer->len;
	for (unsigned i = 0; i < kept; i++) {
		const struct step *step = &g_array_index(buffer, struct step, i);
		if (machine->lost[cpu])
			given_lost(.time = step->time, .cpu = cpu, .count = machine->lost[cpu]);
		machine->lost[cpu] = 0;
		if (step->id < 0)
			EXIT(step->time, 0, .tid = step->tid, .cpu = cpu);
		else
			ENTER(step->time, step->id, .tid = step->tid, .cpu = cpu);
	}
	machine->lost[cpu] += buffer->len - kept;
	g_array_set_size(buffer, 0);
}

// Returns how many spans there were.
static unsigned run_machine(struct machine *machine, bool loses)
{
	unsigned count = 0;
	int64_t number = 1;
	for (; number <= STEPS; number++) {
		struct thread *thread =
			&machine->threads[g_rand_int_range(machine->random, 0, THREADS)];
		if (!g_rand_int_range(machine->random, 0, 20))
			thread->cpu = (unsigned)g_rand_int_range(machine->random, 0, CPUS);
		bool enters = !thread->depth ||
			      (thread->depth < DEEPEST && g_rand_boolean(machine->random));
		take_step(machine, thread, number, enters);
		count += enters;
		if (number % STEPS_PER_ROUND)
			continue;
		for (unsigned cpu = 0; cpu < CPUS; cpu++)
			drain(machine, cpu,
			      loses && number < STEPS && !g_rand_int_range(machine->random, 0, 8));
		given_round();
	}
	for (struct thread *thread = machine->threads; thread < machine->threads + THREADS;
	     thread++)
		while (thread->depth)
			take_step(machine, thread, number++, false);
	for (unsigned cpu = 0; cpu < CPUS; cpu++)
		drain(machine, cpu, false);
	return count;
}

TEST_LOOP(every_span_shown_is_true_however_the_work_is_split, 2)
{
	bool loses = _i;
	static struct machine machine;
	machine.random = g_rand_new_with_seed(17);
	for (unsigned cpu = 0; cpu < CPUS; cpu++)
		machine.buffers[cpu] = g_array_new(FALSE, FALSE, sizeof(struct step));
	given_probes();
	unsigned count = run_machine(&machine, loses), found = 0;
	write_recording();

	const char *command = "fastreport report -q -g none -F id,period $SPAN";
	const char *shown = shell_ok("%s --jobs 1", command);
	for (char *at = (char *)shown; *at; found++, at += strspn(at, " \n")) {
		uint64_t id = strtoull(at, &at, 10);
		ck_assert_uint_le(id, STEPS);
		ck_assert_uint_eq(strtoull(at, &at, 10), machine.lengths[id]);
	}
	ck_assert_uint_ge(found, loses ? count * 8 / 10 : count);
	assert_same_text(shell_ok("%s --jobs 3 --split cpu", command), shown);
	if (loses)
		return;
	shell_ok(
		"for i in 1 2; do fastreport merge $SPAN perf.data --shard $i/2 -o $i.pb.gz; done");
	assert_same_text(shell_ok("fastreport " COLUMNS " -s pid -i 1.pb.gz -i 2.pb.gz"),
			 shell_ok("fastreport " COLUMNS " -s pid $SPAN"));
}
