// The one file that a subcommand writes. It destroys no input, is no more readable than they are,
// and appears only if the run succeeds.
// Threads: only the main thread.
#pragma once

#include "cli/invocation/invocation.h"
#include "cli/process/output_file.h"

struct output_request {
	const char *path;	 // "-" is standard output.
	const char *other_input; // One that the request does not name. May be NULL.
	// It may replace a saved profile, even an input, and no other file.
	bool replaces_only_profiles;
	const char *terminal_refusal; // What to say of a terminal, or NULL if one will do.
};

// Call it before any input is opened, as each may make the file more private.
struct error *output_open(const struct invocation *call, const struct output_request *request,
			  const struct output_file **ret);
// Unless --strict has something against the run so far: appends `rest`, waits for the disk, and
// puts the file in place. Without this, an earlier file of that name stays.
struct error *output_commit(const struct invocation *call, struct bytes rest);
// The same, but only if `err` is NULL. Either way, it frees `rest`.
struct error *output_commit_buffer(const struct invocation *call, struct error *err,
				   struct buffer *rest);

// The loader calls these for each input. `recording` may be NULL.
struct error *output_vet_input(const char *path);
void output_note_input(const char *path, const struct recording *recording);

// At the end of a run: makes the checks of output_commit(), unless there is a file.
struct error *output_check_last(const struct invocation *call);
// Removes what was not committed.
void output_close(void);
