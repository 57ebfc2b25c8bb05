#include "cli/save.h"

#include "pprof/pprof.h"

enum label {
	HOST,
	FILE_NAME,
	THREAD,
	CGROUP,
	TRACE,
	CPU,
	LABEL_COUNT
};

static const char *const label_names[LABEL_COUNT + 1] = {
	[HOST] = "host",     [FILE_NAME] = "file", [THREAD] = "thread",
	[CGROUP] = "cgroup", [TRACE] = "trace",	   [CPU] = "cpu",
};

static const unsigned label_needs[LABEL_COUNT] = {
	[HOST] = NEEDS_HOSTS,	  [FILE_NAME] = NEEDS_FILES, [THREAD] = NEEDS_THREADS,
	[CGROUP] = NEEDS_CGROUPS, [TRACE] = NEEDS_TRACES,    [CPU] = NEEDS_CPUS,
};

static struct {
	char **kept, **dropped;
} typed;

const struct poptOption save_option_table[] = {
	{ "keep", 0, POPT_ARG_ARGV, &typed.kept, 0, "also save these labels: cpu", "LABELS" },
	{ "drop", 0, POPT_ARG_ARGV, &typed.dropped, 0,
	  "leave out these: host, file, thread, cgroup, trace", "LABELS" },
	POPT_TABLEEND,
};

static struct error *parse_labels(const char *flag, char **lists, bool *is_named)
{
	for (; lists && *lists; lists++) {
		g_auto(GStrv) names = g_strsplit(*lists, ",", 0);
		for (char **name = names; *name; name++) {
			unsigned label;
			struct error *err =
				option_choice(flag, g_strstrip(*name), label_names, &label);
			if (err)
				return err;
			is_named[label] = true;
		}
	}
	return NULL;
}

// A label that was asked for must be in every input; the usual ones are kept if they are.
static struct error *choose_labels(const struct session *session, struct profile_request *request)
{
	bool is_kept[LABEL_COUNT] = { 0 }, is_dropped[LABEL_COUNT] = { 0 };
	struct error *err = parse_labels("--keep", typed.kept, is_kept);
	err = err ?: parse_labels("--drop", typed.dropped, is_dropped);
	for (enum label label = 0; !err && label < LABEL_COUNT; label++) {
		bool is_usual = label != CPU && !(label == TRACE && session->filters.off_cpu);
		if (is_kept[label] && is_dropped[label])
			err = error_usage("--keep and --drop both name %s", label_names[label]);
		request->needs |= is_kept[label] ? label_needs[label] : 0;
		request->optional |= is_usual && !is_dropped[label] ? label_needs[label] : 0;
	}
	return err;
}

struct error *save_profile(struct session *session, const char *const *inputs, enum shard_rule rule)
{
	struct profile_request request = { NEEDS_SYMBOLS | NEEDS_STACKS, .detail = DETAIL_ALL };
	const struct sum_options options = { .is_for_saving = true };
	struct profile_part part;
	session->uses_kernel_offsets = true;
	struct error *err = choose_labels(session, &request);
	err = err ?: load_sum(session, inputs, &request, &options, rule, &part);
	if (err)
		return err;
	session_own(session, part.profile, (GDestroyNotify)profile_destroy);

	struct buffer packed = { 0 };
	err = error_wrap(pprof_write(&part, session->run->pool, &packed),
			 "the profile needs --drop host,file,thread,trace to fit in %s",
			 session->output_file->name);
	err = err ?: session_commit_output(session, (struct bytes){ packed.data, packed.size });
	buffer_deinit(&packed);
	return err;
}
