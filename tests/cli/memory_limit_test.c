// Whatever `ulimit` leaves, a run gives the right answer or says what it lacks.
#include "support/command.h"
#include "support/given.h"

#define LOADER_FAILED 127

static const struct {
	const char *limit;
	unsigned first_kb, step_kb;
} sweeps[] = {
	{ "-v", 30000, 1500 },
	{ "-d", 4000, 1500 },
};

PLAIN_TEST_EACH(no_limit_gives_a_crash_or_another_answer, sweeps)
{
	const char *program = compile(.text = "int main(void) {}");
	given_mmap(.start = 0x10000, .size = 0x2000, .path = program);
	for (uint64_t i = 1; i < 2000; i++)
		given_sample(.time = i, .ip = 0x11000 + i % 512);
	write_recording();
	const char *command = "fastreport export --format json -s sym,srcline --jobs 2";
	const char *right = shell_ok("%s", command);
	unsigned failures = 0, successes = 0;
	for (unsigned kb = sweeps[_i].first_kb; successes < 5; kb += sweeps[_i].step_kb) {
		struct outcome outcome =
			shell("ulimit %s %u; exec %s", sweeps[_i].limit, kb, command);
		if (outcome.status == 0) {
			assert_same_text(outcome.out, right);
			successes++;
		} else if (outcome.status != LOADER_FAILED) {
			ck_assert_int_eq(outcome.status, 1);
			assert_matches(outcome.err, "^fastreport: .*(memory|fewer --jobs)");
			failures++;
		}
	}
	ck_assert_uint_gt(failures, 0);
}
