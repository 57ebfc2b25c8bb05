#include "output/pgo/pgo_export.h"

#include <inttypes.h>

#include "base/advice.h"
#include "output/pgo/bolt_fdata.h"
#include "output/pgo/gcc_afdo.h"
#include "output/pgo/llvm_text.h"
#include "profile/profile.h"

#define MOST_BAD_RUNS_PERCENT 10

static const char *debug_flags(enum pgo_format format)
{
	return format == PGO_LLVM ? "-g -fdebug-info-for-profiling" : "-g";
}

struct error *pgo_check_binary(const struct program *program, enum pgo_format format)
{
	const struct program_facts *facts = program_facts(program);
	if (format != PGO_BOLT && !facts->has_dwarf)
		return error_format("%s has no debug information; build it with %s, and do not "
				    "strip it",
				    facts->path, debug_flags(format));
	if (!facts->has_symbols)
		return error_format("%s has no symbols; use it as it was before it was stripped",
				    facts->path);
	if (format == PGO_BOLT && facts->is_from_bolt)
		return error_format("%s was made by BOLT, which cannot take it again; record the "
				    "original",
				    facts->path);
	if (format == PGO_LLVM && facts->has_pseudo_probes)
		return error_format("%s has pseudo probes, which take another kind of profile; "
				    "build it without -fpseudo-probe-for-profiling",
				    facts->path);
	return NULL;
}

// That of the busiest function that has one, as a binary may hold the libraries of others.
static const char *main_producer(const struct code_profile *code)
{
	const char *producer = NULL;
	uint64_t most = 0;
	for (size_t i = 0; i < code->functions.count; i++) {
		const struct counted_function *function = &code->functions.items[i];
		const char *own = !producer || function->samples > most
					  ? program_producer(code->program, function->symbol->start)
					  : NULL;
		if (own && !g_str_has_prefix(own, "GNU AS")) {
			producer = own;
			most = function->samples;
		}
	}
	return producer;
}

static struct source_dialect llvm_dialect(const struct program_facts *facts)
{
	return (struct source_dialect){
		.discriminators = facts->has_flow_sensitive_discriminators
					  ? DISCRIMINATORS_OF_LLVM_FLOW_SENSITIVE
					  : DISCRIMINATORS_OF_LLVM,
	};
}

static struct error *choose_dialect(const struct run *run, const struct code_profile *code,
				    struct pgo_target *target, struct source_dialect *ret)
{
	const struct program_facts *facts = program_facts(code->program);
	const char *producer = main_producer(code);
	unsigned built_by = gcc_version_of_producer(producer);
	bool is_for_gcc = target->format == PGO_GCC;
	target->gcc_version = target->gcc_version ?: built_by;
	if (is_for_gcc && producer && !target->gcc_version)
		return error_format("%s was not built by gcc, so it does not tell which gcc is to "
				    "read the profile%s",
				    facts->path, advice_text(ADVICE_NAME_GCC));
	*ret = is_for_gcc ? gcc_afdo_dialect(target->gcc_version) : llvm_dialect(facts);
	if (producer && is_for_gcc != (built_by != 0)) {
		ret->discriminators = DISCRIMINATORS_IGNORED;
		warnings_add(run->warnings, WARNING_NOTICE,
			     "%s was%s built by gcc, so its discriminators are left out; a profile "
			     "fits best the compiler that built the binary",
			     facts->path, built_by ? "" : " not");
	}
	return NULL;
}

// A compiler takes the functions that a profile lacks for ones that never ran.
static struct error *check_debug_files(const struct code_profile *code)
{
	for (size_t i = 0; i < code->functions.count; i++) {
		const struct program_function *symbol = code->functions.items[i].symbol;
		const char *missing = program_missing_file(code->program, symbol->start);
		if (missing)
			return error_format("%s has the debug information on %s, which ran, and is "
					    "missing or of another build; put it back, or build "
					    "and record again",
					    missing, symbol->name);
	}
	return NULL;
}

static struct error *write_by_source(const struct run *run, const struct code_profile *code,
				     struct pgo_target *target, struct buffer *out,
				     struct coverage *ret)
{
	struct source_dialect dialect;
	struct error *err = choose_dialect(run, code, target, &dialect);
	if (err)
		return err;
	SCOPED(source_profile_destroy)
	struct source_profile *profile = source_profile_create(run->pool, code, &dialect);
	*ret = profile->coverage;
	err = check_debug_files(code);
	if (err)
		return err;
	if (profile->shared_name)
		warnings_add(run->warnings, WARNING_NOTICE,
			     "static functions that share a name, such as %s, are left out unless "
			     "one has nearly all their samples; %s",
			     profile->shared_name,
			     target->format == PGO_LLVM
				     ? "build with -funique-internal-linkage-names"
				     : "give them names of their own");
	if (!ret->functions && !ret->bad_runs)
		return error_format("%s has no debug information on the functions that were "
				    "sampled; build them with %s",
				    program_facts(code->program)->path,
				    debug_flags(target->format));
	if (target->format == PGO_GCC)
		gcc_afdo_write(profile, target->gcc_version, out);
	else
		llvm_text_write(profile, out);
	return NULL;
}

// A few are the CPU's doing. Many mean another build, which without a build id nothing else shows.
static struct error *check_fit(const struct run *run, const struct code_profile *code,
			       const struct coverage *coverage)
{
	const char *path = program_facts(code->program)->path;
	double bad = percent_of(coverage->bad_runs, coverage->runs);
	const char *what = code->has_branches ? "branches" : "samples";
	if (bad > 50 || (!coverage->functions && coverage->runs))
		return error_format(
			"%.0f%% of the %s do not fit the code of %s; name the file that "
			"ran, or record this one",
			bad, what, path);
	if (!coverage->functions)
		return error_format("no sample is in a function of %s; name the file that ran, or "
				    "record it for longer",
				    path);
	if (bad > MOST_BAD_RUNS_PERCENT)
		warnings_add(run->warnings, WARNING_NOTICE,
			     "%.0f%% of the %s do not fit the code of %s, and are left out", bad,
			     what, path);
	return NULL;
}

static char *summarize(const struct code_profile *code, struct pgo_target target,
		       const struct coverage *coverage)
{
	g_autofree char *reader = target.format == PGO_GCC
					  ? g_strdup_printf(" for gcc %u", target.gcc_version)
					  : NULL;
	return g_strdup_printf("the profile%s covers %.1f%% of the %" PRIu64 " samples of %s, and "
			       "%.1f%% of those in %s: %zu function%s, from %s",
			       reader ?: "", percent_of(coverage->samples, code->event_samples),
			       code->event_samples, code->event->name,
			       percent_of(coverage->samples, code->samples),
			       program_facts(code->program)->path, coverage->functions,
			       coverage->functions == 1 ? "" : "s",
			       code->has_branches ? "branch stacks" : "plain samples");
}

struct error *pgo_export(const struct run *run, const struct code_profile *code,
			 struct pgo_target target, struct buffer *out, char **summary)
{
	struct coverage coverage = { 0 };
	struct error *err = NULL;
	if (target.format == PGO_BOLT)
		coverage = bolt_fdata_write(run->pool, code, out);
	else
		err = write_by_source(run, code, &target, out, &coverage);
	err = err ?: check_fit(run, code, &coverage);
	if (!err)
		*summary = summarize(code, target, &coverage);
	return err;
}
