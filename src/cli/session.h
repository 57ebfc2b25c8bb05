// One run of a subcommand: sets up what all of them need, and ends it with warnings, timings and
// an exit status.
// Ownership: what the session hands out lives until the program ends, unless a function says
//   otherwise. Freeing it is left to the kernel, which is faster, except under a sanitizer.
#pragma once

#include "cli/options/filter_options.h"
#include "cli/options/options.h"
#include "cli/process/message.h"
#include "cli/process/output_file.h"
#include "cli/process/progress_bar.h"
#include "profile/profile.h"
#include "workers/selector.h"

// What a view can show of an address besides its function. Each costs reading debug information.
enum name_detail {
	DETAIL_INLINES = 1 << 0, // Unless the user said --no-inline.
	DETAIL_LINES = 1 << 1,
	DETAIL_ALL = DETAIL_INLINES | DETAIL_LINES,
};

struct session {
	const struct shared_options *options;
	struct filter_options filters;
	const char *const *arguments; // The words that are no options; NULL-ended.
	struct run *run;

	// For the subcommand to set.
	bool is_quiet;		// No progress bar, and no warnings unless one tells of damage.
	bool crossed_threshold; // Ends with EXIT_STATUS_THRESHOLD.
	// Profiles get offsets in place of kernel addresses: to be shared, or to match saved ones.
	bool uses_kernel_offsets;
	const char *output; // If set, no input that a list names may be this file.
	// Sees each recording that is opened, as a pipe opens only once. May be NULL.
	void (*on_open)(void *context, const struct recording *recording);
	void *on_open_context;

	bool input_is_in_doubt;		 // A recording may yet come on standard input, too late.
	struct output_file *output_file; // NULL until session_open_output().
	struct symcache *symcaches[DETAIL_ALL + 1];
	struct progress_bar progress_bar;
	GArray *possessions;
};

struct command;

// `arguments` may be NULL. What the command does after the last pass that it ends is timed as
// "output".
enum exit_status session_main(const struct command *command, const char *const *arguments);

// `detail` is of enum name_detail. Equal details give the same cache.
struct symcache *session_symcache(struct session *session, unsigned detail);
// Starts the bar for one pipeline_run(); the end of the session erases it. May return NULL. Not
// for a subcommand that writes to the terminal meanwhile.
struct progress *session_progress(struct session *session);

// Ends the pass "open". The caller destroys the recording.
struct error *session_open_recording(struct session *session, const char *path,
				     struct recording **ret);
// For selection_create().
struct selection_options session_selection(const struct session *session);

// Sets `output_file`. Call it before any input is opened, as each may make it more private.
struct error *session_open_output(struct session *session, const char *path);
// For an input that session_open_recording() does not see.
void session_note_input(struct session *session, const char *path);
// Unless --strict has something against the run so far: appends `rest` to the output, waits for
// the disk, and puts the file in place. Without this, an earlier file of that name stays.
struct error *session_commit_output(struct session *session, struct bytes rest);

// Hands `object` over to the session. The last one given is the first destroyed.
void session_own(struct session *session, void *object, GDestroyNotify destroy);
