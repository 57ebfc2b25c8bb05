#include "cli/recorder/call_graph.h"

#include <glib.h>

#include "symcache/runtimes/go/program.h"

static bool all_keep_frame_pointers(const char *ids)
{
	g_auto(GStrv) list = g_strsplit(ids ?: "", ",", 0);
	for (char **id = list; *id; id++) {
		g_autofree char *path = g_strdup_printf("/proc/%s/exe", *id);
		if (!go_program_examine(path).keeps_frame_pointers)
			return false;
	}
	return true;
}

bool call_graph_prefers_frame_pointers(const struct recorder_request *request)
{
	if (request->pids || request->tids)
		return all_keep_frame_pointers(request->pids) &&
		       all_keep_frame_pointers(request->tids);
	if (!recorder_request_watches_command(request) || !request->command[0])
		return false;
	// A command may be a mere launcher of the program that matters.
	g_autofree char *path = g_find_program_in_path(request->command[0]);
	struct go_program program = path ? go_program_examine(path) : (struct go_program){ 0 };
	return program.keeps_frame_pointers && !program.starts_programs;
}
