// Every view, with any filter, gives the right totals for any mix of inputs: one or several,
// recorded or saved, full, empty or filtered out.
#include <jansson.h>

#include "support/command.h"
#include "support/given.h"

#define MOST_INPUTS 4
#define MIXES 24

struct total {
	uint64_t samples, period, branches;
};

struct mix {
	GRand *random;
	unsigned filter;
	const char *options; // The inputs and the filter.
	bool has_saved;
	unsigned input_count;
	struct total of_input[MOST_INPUTS], all; // Of what passes the filter.
};

// Each passes the samples whose traits have its bit.
static const char *const filters[] = { "", "--comms wanted", "--tid 101", "--dsos wanted.so",
				       "--hosts wanted" };
enum {
	ANY = 1,
	COMM = 2,
	THREAD = 4,
	DSO = 8,
	HOST = 16
};

static unsigned below(const struct mix *mix, unsigned end)
{
	return (unsigned)g_rand_int_range(mix->random, 0, (int)end);
}

static void start_recording(unsigned traits)
{
	forget_recording();
	given_event(.name = "faults", .sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
		    .attr = { .type = PERF_TYPE_SOFTWARE,
			      .config = PERF_COUNT_SW_PAGE_FAULTS,
			      .branch_sample_type = PERF_SAMPLE_BRANCH_ANY });
	given_string_feature(GIVEN_HOSTNAME, traits & HOST ? "wanted" : "other");
	for (int tid = 100; tid <= 101; tid++)
		given_comm(.time = 1, .tid = tid, .name = traits & COMM ? "wanted" : "other");
	given_mmap(.time = 2, .start = 0x1000, .size = 0x1000, .path = "/wanted.so");
	given_mmap(.time = 2, .start = 0x2000, .size = 0x1000, .path = "/other.so");
}

static void add_input(struct mix *mix)
{
	// The traits that its samples may have.
	unsigned possible = ANY | below(mix, 32);
	struct total *total = &mix->of_input[mix->input_count];
	start_recording(possible);
	for (unsigned i = below(mix, 3) ? 1 + below(mix, 30) : 0; i > 0; i--) {
		unsigned traits = possible & (ANY | COMM | HOST | below(mix, 32));
		uint64_t ip = (traits & DSO ? 0x1000 : 0x2000) + below(mix, 4);
		uint64_t period = 1 + below(mix, 1000), branches = below(mix, 3);
		const uint64_t stack[] = { branches, ip, 0x1100 + below(mix, 3), 1, ip, 0x2200, 2 };
		given_sample(.time = 100 + below(mix, 100000), .tid = traits & THREAD ? 101 : 100,
			     .ip = ip, .period = period,
			     .chain = WORDS(PERF_CONTEXT_USER, ip, 0x2800 + below(mix, 3)),
			     .branches = { stack, 1 + 3 * branches });
		if (traits & 1u << mix->filter)
			*total = (struct total){ total->samples + 1, total->period + period,
						 total->branches + branches };
	}
	mix->all =
		(struct total){ mix->all.samples + total->samples, mix->all.period + total->period,
				mix->all.branches + total->branches };
	const char *name = format("input%u", mix->input_count++);
	write_recording(.path = name);
	if (mix->has_saved && below(mix, 2)) {
		fastreport_ok("merge", name, "-o", format("%s.pb.gz", name));
		name = format("%s.pb.gz", name);
	}
	mix->options = format("%s -i %s", mix->options, name);
}

// Of the first two numbers in the rows that have `part`.
static struct total add_rows(const char *report, const char *part)
{
	struct total total = { 0 };
	for (const char *const *line = split_lines(report); *line; line++) {
		char *rest;
		if (**line == '#' || !strstr(*line, part))
			continue;
		total.samples += g_ascii_strtoull(*line, &rest, 10);
		total.period += g_ascii_strtoull(rest, NULL, 10);
	}
	return total;
}

static void assert_total(struct total actual, struct total expected, const char *what)
{
	ck_assert_msg(actual.samples == expected.samples && actual.period == expected.period,
		      "%s: %ju samples weigh %ju, not %ju and %ju", what, (uintmax_t)actual.samples,
		      (uintmax_t)actual.period, (uintmax_t)expected.samples,
		      (uintmax_t)expected.period);
}

static const char *report(const struct mix *mix, const char *options, const char *keys)
{
	return shell_ok(
		"fastreport report %s --jobs %u --no-children -g none -s %s -F sample,period,%s",
		options, 1 + below(mix, 3), keys, keys);
}

static void check_reports(const struct mix *mix)
{
	// The last two need recordings.
	static const char *const keys[] = { "comm",   "dso,sym", "pid,host", "srcline,stack",
					    "parent", "time",	 "cpu,sym" };
	static const char *const branch_keys[] = { "symbol_to", "dso_from,dso_to",
						   "mispredict,file" };
	const char *key = keys[below(mix, G_N_ELEMENTS(keys) - 2 * mix->has_saved)];
	assert_total(add_rows(report(mix, mix->options, key), ""), mix->all, key);
	const char *by_file = report(mix, mix->options, "file");
	for (unsigned i = 0; i < mix->input_count; i++)
		assert_total(add_rows(by_file, format("input%u", i)), mix->of_input[i], "a file");
	if (mix->has_saved)
		return;
	key = branch_keys[below(mix, G_N_ELEMENTS(branch_keys))];
	const char *options = format("%s %s", mix->options, below(mix, 2) ? "-b" : "");
	assert_total(add_rows(report(mix, options, key), ""),
		     (struct total){ mix->all.branches, .period = mix->all.branches }, key);
}

static uint64_t firefox_weight(const char *text)
{
	json_t *profile = json_loads(text, 0, NULL), *threads = json_object_get(profile, "threads");
	ck_assert_ptr_nonnull(threads);
	uint64_t sum = 0;
	for (size_t i = 0; i < json_array_size(threads); i++) {
		json_t *weights = json_object_get(
			json_object_get(json_array_get(threads, i), "samples"), "weight");
		for (size_t j = 0; j < json_array_size(weights); j++)
			sum += (uint64_t)json_integer_value(json_array_get(weights, j));
	}
	json_decref(profile);
	return sum;
}

static void check_exports(const struct mix *mix)
{
	uint64_t period = 0;
	for (const char *const *line =
		     split_lines(shell_ok("fastreport export --format folded %s", mix->options));
	     *line; line++)
		period += g_ascii_strtoull(strrchr(*line, ' '), NULL, 10);
	ck_assert_uint_eq(period, mix->all.period);
	shell_ok("fastreport merge %s -o sum", mix->options);
	assert_total(add_rows(report(mix, "-i sum", "sym"), ""), mix->all, "the saved sum");
	assert_same_text(
		shell_ok("fastreport flamegraph -o - %s --jobs 1", mix->options),
		shell_ok("fastreport flamegraph -o - %s --jobs 3 --split cpu", mix->options));
	if (!mix->has_saved)
		ck_assert_uint_eq(firefox_weight(shell_ok("fastreport export --format firefox %s",
							  mix->options)),
				  mix->all.period);
}

TEST_LOOP(any_mix_of_inputs_gives_the_right_totals, MIXES)
{
	g_autoptr(GRand) random = g_rand_new_with_seed((uint32_t)_i);
	struct mix mix = { random, .filter = (unsigned)_i % G_N_ELEMENTS(filters),
			   .has_saved = _i % 3 == 2 };
	mix.options = filters[mix.filter];
	while (mix.input_count <= (unsigned)_i % MOST_INPUTS)
		add_input(&mix);
	check_reports(&mix);
	check_exports(&mix);
}
