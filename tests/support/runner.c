// Runs the tests that registered themselves, on every core.
//
//   CK_RUN_SUITE=NAME[,NAME...]  only these files, without "_test.c"; * and ? are wildcards
//   CK_RUN_CASE=NAME[,NAME...]   only these tests
//   CK_VERBOSITY=verbose         name the tests that pass, with their times, and those skipped
//   CK_FORK=no                   run in this process, for a debugger
//   FASTREPORT_TEST_JOBS=N       how many tests run at once
//   FASTREPORT_TEST_KEEP=1       leave the scratch folders behind
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/sandbox.h"
#include "support/test.h"

// Only there to end a hang: it must hold under a sanitizer on a busy machine.
#define TIMEOUT_SECONDS 180
#define MAX_MESSAGE_SIZE (1 << 20)
#define MAX_REASON_SIZE 128

// One iteration of one test.
struct job {
	const TTest *test;
	int iteration;
	char *name;
};

// Shared by the worker processes. main() reads the counts once they have all exited.
struct progress {
	atomic_uint next_job;
	atomic_uint passed;
	atomic_uint skipped;
	char skip_reasons[][MAX_REASON_SIZE]; // The first `skipped` are filled.
};

static GArray *jobs;

static bool is_selected(const char *variable, const char *name)
{
	const char *selection = g_getenv(variable);
	if (!selection || !*selection)
		return true;
	g_auto(GStrv) patterns = g_strsplit(selection, ",", 0);
	for (char **pattern = patterns; *pattern; pattern++)
		if (g_pattern_match_simple(*pattern, name))
			return true;
	return false;
}

void test_register(const TTest *test, int count)
{
	if (!jobs)
		jobs = g_array_new(false, false, sizeof(struct job));
	g_autofree char *suite = g_path_get_basename(test->file);
	suite[strlen(suite) - strlen("_test.c")] = '\0';
	if (!is_selected("CK_RUN_SUITE", suite) || !is_selected("CK_RUN_CASE", test->name))
		return;
	for (int i = 0; i < count; i++) {
		struct job job = { .test = test, .iteration = i };
		job.name = count == 1 ? g_strdup_printf("%s.%s", suite, test->name)
				      : g_strdup_printf("%s.%s.%d", suite, test->name, i);
		g_array_append_val(jobs, job);
	}
}

static SRunner *check_runner_for(const struct job *job)
{
	TCase *tcase = tcase_create(job->test->name);
	tcase_set_timeout(tcase, TIMEOUT_SECONDS);
	tcase_add_loop_test(tcase, job->test, job->iteration, job->iteration + 1);
	Suite *suite = suite_create(job->name);
	suite_add_tcase(suite, tcase);
	return srunner_create(suite);
}

// Unlike the clock's time, that of the CPU hardly depends on which other tests run meanwhile.
static double cpu_seconds_of_children(void)
{
	struct tms used;
	times(&used);
	return (double)(used.tms_cutime + used.tms_cstime) / (double)sysconf(_SC_CLK_TCK);
}

static void run_job(unsigned int index, struct progress *progress)
{
	const struct job *job = &g_array_index(jobs, struct job, index);
	// A number, as a test's name in a path could pass for the text that the test looks for.
	g_autofree char *folder = g_strdup_printf("%u", index);
	int64_t start = g_get_monotonic_time();
	double cpu_at_start = cpu_seconds_of_children();
	SRunner *runner = check_runner_for(job);
	sandbox_enter(folder);
	srunner_run_all(runner, CK_SILENT);
	g_autofree char *skip_reason = sandbox_leave();

	bool is_verbose = g_strcmp0(g_getenv("CK_VERBOSITY"), "verbose") == 0;
	TestResult **results = srunner_results(runner);
	if (tr_rtype(results[0]) != CK_PASS) {
		printf("FAIL %s (folder %s)\n%s:%d: %s\n\n", job->name, folder,
		       tr_lfile(results[0]), tr_lno(results[0]), tr_msg(results[0]));
	} else if (skip_reason) {
		if (is_verbose)
			printf("skip %s: %s\n", job->name, skip_reason);
		g_strlcpy(progress->skip_reasons[progress->skipped++], skip_reason,
			  MAX_REASON_SIZE);
	} else {
		if (is_verbose)
			printf("ok %6.2f s, %6.2f s of CPU: %s\n",
			       (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC,
			       cpu_seconds_of_children() - cpu_at_start, job->name);
		progress->passed++;
	}
	fflush(stdout);
	free(results);
	srunner_free(runner);
}

static void work(struct progress *progress)
{
	for (unsigned int index; (index = progress->next_job++) < jobs->len;)
		run_job(index, progress);
}

// Workers are processes because Check forks each test, which is not safe beside threads.
static void work_in_parallel(struct progress *progress)
{
	const char *wanted = g_getenv("FASTREPORT_TEST_JOBS");
	unsigned long workers = wanted ? strtoul(wanted, NULL, 10) : g_get_num_processors();
	for (unsigned long i = 0; i < MAX(workers, 1); i++) {
		if (fork() == 0) {
			work(progress);
			_exit(EXIT_SUCCESS);
		}
	}
	while (wait(NULL) > 0)
		continue;
}

static int compare_reasons(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void print_skips_by_cause(struct progress *progress)
{
	unsigned int count = progress->skipped;
	if (count == 0)
		return;
	qsort(progress->skip_reasons, count, MAX_REASON_SIZE, compare_reasons);
	puts("Skipped (`make test-all` installs every tool):");
	for (unsigned int first = 0, end = 0; first < count; first = end) {
		const char *reason = progress->skip_reasons[first];
		while (end < count && strcmp(progress->skip_reasons[end], reason) == 0)
			end++;
		printf("%6u  %s\n", end - first, reason);
	}
}

int main(void)
{
	if (!jobs || jobs->len == 0) {
		fputs("no test matches CK_RUN_SUITE and CK_RUN_CASE\n", stderr);
		return EXIT_FAILURE;
	}
	// The selection is made; Check would apply it again, without wildcards.
	g_unsetenv("CK_RUN_SUITE");
	g_unsetenv("CK_RUN_CASE");
	check_set_max_msg_size(MAX_MESSAGE_SIZE);

	size_t size = sizeof(struct progress) + (size_t)jobs->len * MAX_REASON_SIZE;
	struct progress *progress =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	g_assert(progress != MAP_FAILED);
	sandbox_init();
	if (g_strcmp0(g_getenv("CK_FORK"), "no") == 0)
		work(progress);
	else
		work_in_parallel(progress);
	sandbox_deinit();

	print_skips_by_cause(progress);
	if (!has_corpus())
		puts("FASTREPORT_CORPUS is not set, so public recordings were not tried.");
	// Counted this way, a test that took its worker down has failed too.
	unsigned int failed = jobs->len - progress->passed - progress->skipped;
	printf("%u passed, %u failed, %u skipped\n", progress->passed, failed, progress->skipped);
	return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
