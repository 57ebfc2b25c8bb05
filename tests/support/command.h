// Runs fastreport, compilers, perf and other programs from a test.
// A program that dies of a signal or prints a sanitizer's report fails the test.
#pragma once

#include "support/test.h"

struct command {
	const char *const *argv;
	const char *const *more_args; // Appended to argv.
	const char *const *env;	      // NAME=VALUE, added to the test's environment.
	const char *stdin_path;	      // Default: /dev/null. For a pipe, use shell().
	const char *stdout_path;      // Default: collected in the outcome.
	bool may_be_killed;	      // Then a signal gives the status 128 + its number.
	bool must_succeed;
};

struct outcome {
	int status;
	const char *out; // Followed by a NUL.
	size_t out_size;
	const char *err;
};

#define run_command(...) command_run(&(struct command){ __VA_ARGS__ })
struct outcome command_run(const struct command *command);
const char *command_output(const char *const *argv);

// Each takes the arguments as strings. The _ok forms need status 0 and return standard output.
#define run(...) run_command(.argv = STRINGS(__VA_ARGS__))
#define run_ok(...) command_output(STRINGS(__VA_ARGS__))
#define fastreport(...) run("fastreport", ##__VA_ARGS__)
#define fastreport_ok(...) run_ok("fastreport", ##__VA_ARGS__)

// Each takes a printf format that gives a bash command line. Any failure in a pipe counts.
#define shell(...) run("bash", "-o", "pipefail", "-c", format(__VA_ARGS__))
#define shell_ok(...) run_ok("bash", "-o", "pipefail", "-c", format(__VA_ARGS__))

// Returns the path of a program on PATH, or skips the test.
const char *require_tool(const char *name);

struct compilation {
	const char *source;   // A file in tests/programs/, or an absolute path; or else:
	const char *text;     // C source, unless `flags` has -x.
	const char *compiler; // Default: gcc. Skips the test if it is missing.
	const char *flags;    // Split as by a shell. Default: "-O2 -g".
	const char *libs;     // The same, but placed after the source.
	const char *output;   // Default: "program".
	bool with_sampler;    // Links the sampler in, for programs that cannot preload it.
};

// Returns the absolute path of the output.
#define compile(...) compile_program(&(struct compilation){ __VA_ARGS__ })
const char *compile_program(const struct compilation *compilation);

// Unless told the format, nm first loads the linker plugins of every compiler: ten times its work.
#define NM_FLAG "--target=default"
#define NM "nm " NM_FLAG

// The build id of an ELF file, in hex.
const char *build_id_of(const char *path);
// The value of a symbol in an ELF file, as nm prints it.
uint64_t symbol_address(const char *path, const char *symbol);

// The perfs to compare with: those in FASTREPORT_TEST_PERFS (colon-separated), else the one on
// PATH. Written for TEST_LOOP(name, perf_count()), so with no perf the count is 1, and
// require_perf() skips the test.
int perf_count(void);
const char *require_perf(int index);

// Runs `perf record -o OUTPUT ARGS...`, without its slow extras; skips if perf may not record.
#define perf_record(perf, output, ...) perf_record_args(perf, output, STRINGS(__VA_ARGS__))
void perf_record_args(const char *perf, const char *output, const char *const *args);
