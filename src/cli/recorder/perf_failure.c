#include "cli/recorder/perf_failure.h"

#include <unistd.h>

#include "cli/recorder/limits.h"

#define LEAST_BUFFER_BYTES (256 << 10) // A few samples.
#define MOST_MESSAGE_LINES 3

static bool tells_of_denial(const char *messages)
{
	const char *error = strstr(messages, "Error:") ?: messages;
	return strstr(error, "perf_event_paranoid") || strstr(error, "No permission");
}

bool perf_failure_lowers(const char *messages, struct perf_abilities *abilities)
{
	const struct perf_abilities before = *abilities;
	// The user's other recordings take from the same allowance, by how much we cannot see.
	if ((strstr(messages, "error mapping pages") || strstr(messages, "failed to mmap")) &&
	    (size_t)abilities->buffer_pages * getpagesize() > LEAST_BUFFER_BYTES)
		abilities->buffer_pages /= 2;
	else if (strstr(messages, "unknown option `buildid-mmap"))
		abilities->has_build_ids = abilities->takes_pings = false;
	else if (strstr(messages, "no support to record build id"))
		abilities->has_build_ids = false;
	else if (tells_of_denial(messages))
		abilities->is_denied_kernel = true;
	return abilities->buffer_pages != before.buffer_pages ||
	       abilities->is_denied_kernel != before.is_denied_kernel ||
	       abilities->has_build_ids != before.has_build_ids;
}

struct error *perf_failure_quote(const char *messages)
{
	const char *error = strstr(messages, "Error:");
	g_auto(GStrv) lines = g_strsplit(error ? error + strlen("Error:") : messages, "\n", 0);
	g_autoptr(GString) text = g_string_new(NULL);
	for (size_t i = 0, count = 0; lines[i] && count < MOST_MESSAGE_LINES; i++) {
		if (g_str_has_prefix(g_strstrip(lines[i]), "Usage:"))
			break;
		if (*lines[i] && !g_str_has_prefix(lines[i], "callchain: "))
			g_string_append_printf(text, "%s%s", count++ ? " " : "", lines[i]);
	}
	return error_format("perf record failed%s%s", text->len ? ": " : "", text->str);
}

struct error *perf_failure_explain(const struct recorder_request *request, const char *messages)
{
	if (strstr(messages, "No permissions to read"))
		return error_format("tracepoints%s are for root here; use sudo",
				    request->watches_waits ? ", which --wall needs," : "");
	if (request->cpus && strstr(messages, "streaming masks"))
		return error_format("this machine lacks some of the CPUs %s; lscpu lists its own",
				    request->cpus);
	if (tells_of_denial(messages))
		return limits_explain_denial(recorder_request_is_cpu_wide(request));
	if (strstr(messages, "error mapping pages"))
		return error_format(
			"perf may not lock memory for its buffers; raise 'ulimit -l', or "
			"run 'sudo sysctl kernel.perf_event_mlock_kb=16384'");
	return perf_failure_quote(messages);
}
