#include "cli/invocation/stand_in.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/standard_output.h"
#include "cli/invocation/output.h"
#include "cli/invocation/pager.h"
#include "cli/options/config.h"
#include "cli/process/pipe_head.h"
#include "cli/process/progress_bar.h"
#include "cli/process/real_perf.h"
#include "ingest/header/recording.h"

// What perf reads without -i.
enum default_input {
	PIPE_OR_FILE, // Standard input if that is a pipe, whatever comes through it.
	ALWAYS_STANDARD_INPUT,
	ALWAYS_FILE,
};

// The subcommands that mean here what they do in perf.
static const struct shared_command {
	const char *name;
	const char *flags_for_perf[4];	  // Their meaning or their layout differs.
	const char *settings_for_perf[6]; // They change what perf prints, and we lack them.
	enum default_input default_input;
	bool has_verbose_text;
	bool writes_files;     // So it cannot be tried out.
	bool writes_unseen;    // By standard_output_was_written().
	bool needs_no_samples; // So what fails on a recording's header fails on all of it.
} shared_commands[] = {
	{ "annotate", .flags_for_perf = { "--stdio2" },
	  .settings_for_perf = { "annotate.demangle", "annotate.disassembler_style",
				 "annotate.hide_src_code", "annotate.show_nr_samples",
				 "annotate.show_total_period" } },
	{ "buildid-list", .writes_unseen = true },
	{ "diff", .settings_for_perf = { "hist.percentage" }, .default_input = ALWAYS_FILE },
	{ "evlist", .has_verbose_text = true },
	{ "inject", .default_input = ALWAYS_STANDARD_INPUT, .writes_files = true,
	  .writes_unseen = true },
	{ "report", .flags_for_perf = { "-D", "--dump-raw-trace" },
	  .settings_for_perf = { "hist.percentage" }, .has_verbose_text = true },
	{ .name = "sched" },
	{ "script",
	  .flags_for_perf = { "-D", "--dump-raw-trace", "--dump-unsorted-raw-trace", "-d" },
	  .needs_no_samples = true },
};

// With these we go through a recording twice, which a pipe does not allow.
static const char *const flags_for_files[] = { "-T",	      "--threads",    "--stitch-lbr",
					       "--switch-on", "--switch-off", NULL };

static struct {
	char **argv;			      // NULL under our own name.
	const struct shared_command *command; // Likewise.
	sigset_t ignored, blocked;
	off_t input_offset; // Negative for a pipe.
	bool needs_file;
	bool is_trial;
	bool has_opened_input;
	bool is_committed; // To an input that cannot be read twice.
} state;

void stand_in_start(char **argv)
{
	g_autofree char *name = g_path_get_basename(argv[0] ?: "");
	if (strcmp(name, "perf") != 0)
		return;
	state.argv = argv;
	state.input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
	pthread_sigmask(SIG_BLOCK, NULL, &state.blocked);
	for (int number = 1; number < SIGSYS; number++) {
		struct sigaction action;
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			sigaddset(&state.ignored, number);
	}
}

bool stand_in_is_active(void)
{
	return state.argv != NULL;
}

static void restore_inheritance(void)
{
	for (int number = 1; number < SIGSYS; number++)
		signal(number, sigismember(&state.ignored, number) ? SIG_IGN : SIG_DFL);
	pthread_sigmask(SIG_SETMASK, &state.blocked, NULL);
	if (state.input_offset >= 0)
		lseek(STDIN_FILENO, state.input_offset, SEEK_SET);
}

void stand_in_hand_over(void)
{
	if (state.is_trial)
		_exit(EXIT_STATUS_USAGE);
	if (!state.argv || state.is_committed)
		return;
	g_autofree char *perf = NULL;
	SCOPED(error_destroy) struct error *absent = real_perf_find(&perf);
	if (absent)
		return;
	progress_bar_erase();
	pager_finish();
	output_close();
	restore_inheritance();
	state.argv[0] = perf;
	execv(perf, state.argv);
	_exit(message_conclude(error_wrap(error_from_errno(errno), "cannot run %s", perf)));
}

static const struct shared_command *find_shared(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(shared_commands); i++)
		if (g_strcmp0(shared_commands[i].name, name) == 0)
			return &shared_commands[i];
	return NULL;
}

struct error *stand_in_vet_command(const char *name)
{
	state.command = state.argv ? find_shared(name) : NULL;
	if (!state.argv || state.command)
		return NULL;
	stand_in_hand_over();
	return error_format("this is for perf itself, and there is no other perf on PATH");
}

static void vet_flag(const char *word)
{
	g_autofree char *flag = g_strndup(word, strcspn(word, "="));
	state.needs_file |= g_strv_contains(flags_for_files, flag);
	if (strcmp(flag, "-v") == 0 || strcmp(flag, "--verbose") == 0) {
		if (!state.command->has_verbose_text) // Then it asks for perf's log.
			stand_in_hand_over();
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(state.command->flags_for_perf); i++)
		if (g_strcmp0(state.command->flags_for_perf[i], flag) == 0)
			stand_in_hand_over();
}

static bool takes_value(const GPtrArray *options, char letter)
{
	for (unsigned i = 0; i < options->len; i++) {
		const struct poptOption *option = options->pdata[i];
		unsigned kind = option->argInfo & POPT_ARG_MASK;
		if (option->shortName == letter)
			return kind != POPT_ARG_NONE && kind != POPT_ARG_VAL;
	}
	return false;
}

// As in "-fDi".
static void vet_letters(const GPtrArray *options, const char *letters)
{
	for (; *letters; letters++) {
		vet_flag((char[]){ '-', *letters, 0 });
		if (takes_value(options, *letters))
			return;
	}
}

void stand_in_vet_flags(const struct command *command, const char *const *words)
{
	if (!state.command)
		return;
	g_autoptr(GPtrArray) options = options_list(command->options);
	for (; *words; words++) {
		if (g_str_has_prefix(*words, "--"))
			vet_flag(*words);
		else if (**words == '-')
			vet_letters(options, *words + 1);
	}
	for (const char *const *name = state.command->settings_for_perf; *name; name++)
		if (config_value(*name))
			stand_in_hand_over();
}

bool stand_in_chooses_input(bool *is_standard_input)
{
	if (!state.command)
		return false;
	struct stat status;
	bool is_pipe = fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
	*is_standard_input = state.command->default_input == ALWAYS_STANDARD_INPUT ||
			     (state.command->default_input == PIPE_OR_FILE && is_pipe);
	return true;
}

// Only its events tell whether a sort key is a tracepoint's field, or one that only perf has.
static void try_on_head(int head)
{
	pid_t child = fork();
	if (child == 0) {
		int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
		dup2(head, STDIN_FILENO);
		dup2(nowhere, STDOUT_FILENO);
		dup2(nowhere, STDERR_FILENO);
		state.is_trial = true;
		return;
	}
	int status = 0;
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 ||
	    (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_STATUS_USAGE))
		stand_in_hand_over();
}

static void vet_piped_input(void)
{
	int head = pipe_head_copy(STDIN_FILENO);
	if (head < 0 || state.needs_file)
		stand_in_hand_over();
	else if (!state.command->writes_files)
		try_on_head(head);
	close(head);
	state.is_committed = true;
}

void stand_in_vet_inputs(const char *const *inputs)
{
	for (; state.argv && *inputs; inputs++) {
		struct stat status;
		bool is_standard_input = strcmp(*inputs, "-") == 0;
		if (is_standard_input && state.input_offset < 0)
			vet_piped_input();
		else if (!is_standard_input && stat(*inputs, &status) == 0 &&
			 S_ISFIFO(status.st_mode))
			stand_in_hand_over();
	}
}

static bool can_unwind(const struct recording *recording)
{
	for (size_t i = 0; i < recording->events.all.count; i++)
		if (event_has_stack_copies(&recording->events.all.items[i]))
			return arch_of(recording->elf_machine) != NULL;
	return true;
}

void stand_in_vet_recording(const struct recording *recording)
{
	if (!state.argv)
		return;
	// We would give what is left of a file that is cut short, where perf's callers expect a
	// failure.
	if (recording && (recording->has_aux_trace || !can_unwind(recording) ||
			  warnings_tell_of_damage(recording->run->warnings)))
		stand_in_hand_over();
	state.has_opened_input = true;
}

// perf may do what we cannot, and if not, its callers know its words and its status.
static bool is_worth_a_retry(const struct error *err)
{
	if (!state.has_opened_input)
		return true;
	if (err->is_as_in_perf)
		return false;
	if (state.is_trial)
		return state.command->needs_no_samples;
	return !state.command->writes_unseen && !standard_output_was_written();
}

void stand_in_vet_error(const struct error *err)
{
	if (err && err->kind != ERROR_OUTPUT_CLOSED &&
	    (err->kind == ERROR_USAGE || is_worth_a_retry(err)))
		stand_in_hand_over();
}
