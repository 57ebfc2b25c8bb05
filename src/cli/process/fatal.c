#include "cli/process/fatal.h"

#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/run/input_end.h"
#include "cli/process/message.h"

#define MOST_UNFINISHED_FILES 8
#define OUT_OF_MEMORY "out of memory; fewer --jobs need less"
// What the allocator takes to set itself up, with some to spare.
#define LEAST_FREE_BYTES ((size_t)12 << 20)
// A program like timeout sends its signal twice.
#define ECHO_MICROSECONDS 50000
#define SIGNAL_STACK_BYTES (64 << 10)

static const char *_Atomic unfinished_files[MOST_UNFINISHED_FILES];
static void (*_Atomic first_to_call)(void);
static void (*_Atomic diversion)(int number, bool is_from_terminal);
static atomic_bool line_in_use;
static atomic_flag dying = ATOMIC_FLAG_INIT;

static void say(const char *text)
{
	G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, text, strlen(text));
}

// Safe in a signal handler. Several workers can fail at once: only the first returns.
static void last_words(const char *text)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (atomic_flag_test_and_set(&dying))
		pause();
	void (*hook)(void) = first_to_call;
	if (hook)
		hook();
	for (size_t i = 0; i < MOST_UNFINISHED_FILES; i++) {
		const char *path = unfinished_files[i];
		if (path)
			unlink(path);
	}
	say(line_in_use ? "\r\033[Kfastreport: " : "fastreport: ");
	say(text);
	say("\n");
}

// The first Ctrl-C only ends a recording that is being made, or piped in.
static bool ends_only_input(const siginfo_t *signal)
{
	static atomic_int_least64_t first_time;
	int64_t now = g_get_monotonic_time(), never = 0;
	if (!diversion && signal->si_signo != SIGINT)
		return false;
	if (!atomic_compare_exchange_strong(&first_time, &never, now))
		return now - first_time < ECHO_MICROSECONDS;
	if (diversion) {
		diversion(signal->si_signo,
			  signal->si_signo == SIGINT && signal->si_code == SI_KERNEL);
		return true;
	}
	if (!input_end_request())
		return false;
	if (!first_to_call) { // Else the screen is taken.
		say(line_in_use ? "\r\033[K" : "");
		say("fastreport: interrupted: the input ends here; interrupt again to quit\n");
	}
	return true;
}

// Dies of the signal itself, so that a calling shell stops its script too.
static void on_interrupt(int number, siginfo_t *details, void *context G_GNUC_UNUSED)
{
	int saved_errno = errno;
	if (ends_only_input(details)) {
		errno = saved_errno;
		return;
	}
	last_words("interrupted");
	signal(number, SIG_DFL);
	raise(number); // Delivered when the handler returns.
}

static void on_bus_error(G_GNUC_UNUSED int number)
{
	last_words("a file shrank or could not be read while it was in use; "
		   "try again once nothing is writing to it");
	_exit(EXIT_STATUS_FAILED);
}

static void on_glib_error(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
			  const char *message, G_GNUC_UNUSED void *context)
{
	bool is_memory = !message || strstr(message, "alloc") || strstr(message, "out of memory");
	last_words(is_memory ? OUT_OF_MEMORY : message);
	_exit(EXIT_STATUS_FAILED);
}

static G_NORETURN void die_of_memory(void)
{
	last_words(OUT_OF_MEMORY);
	_exit(EXIT_STATUS_FAILED);
}

static bool has_free_memory(void)
{
	void *trial = mmap(NULL, LEAST_FREE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return trial != MAP_FAILED && munmap(trial, LEAST_FREE_BYTES) == 0;
}

// A crash with memory to spare is a bug, and stays one.
static void on_crash(int number)
{
	if (errno == ENOMEM || !has_free_memory())
		die_of_memory();
	signal(number, SIG_DFL);
	raise(number);
}

static void handle(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART };
	sigfillset(&action.sa_mask);
	sigaction(number, &action, NULL);
}

static void handle_interrupt(int number)
{
	struct sigaction action = { .sa_sigaction = on_interrupt,
				    .sa_flags = SA_ONSTACK | SA_RESTART | SA_SIGINFO };
	sigfillset(&action.sa_mask);
	sigaction(number, &action, NULL);
}

static bool is_ignored(int number)
{
	struct sigaction inherited;
	return sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN;
}

// Unlike SIG_IGN, a handler is not passed on to the programs that we run.
static void do_nothing(G_GNUC_UNUSED int number)
{
}

static bool is_limited(int resource)
{
	struct rlimit limit;
	return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

void fatal_watch_memory_limit(void)
{
	if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA))
		return;
	if (!has_free_memory())
		die_of_memory();
	// The main thread's stack can fail to grow. The pool gives its threads theirs.
	static char stack[SIGNAL_STACK_BYTES];
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	handle(SIGSEGV, on_crash);
	handle(SIGABRT, on_crash);
}

void fatal_install_handlers(void)
{
	static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP };
	for (size_t i = 0; i < G_N_ELEMENTS(interrupts); i++)
		if (!is_ignored(interrupts[i])) // As under nohup.
			handle_interrupt(interrupts[i]);
	static const int failed_writes[] = { SIGPIPE, SIGXFSZ };
	for (size_t i = 0; i < G_N_ELEMENTS(failed_writes); i++)
		if (!is_ignored(failed_writes[i]))
			handle(failed_writes[i], do_nothing);
	handle(SIGBUS, on_bus_error);
	GLogLevelFlags levels = G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION;
	g_log_set_handler("GLib", levels, on_glib_error, NULL);
	g_log_set_handler(NULL, levels, on_glib_error, NULL);
	json_set_alloc_funcs(g_malloc, g_free); // Or it would leave out what it has no room for.
}

void fatal_divert_first_signal(void (*hook)(int number, bool is_from_terminal))
{
	diversion = hook;
	handle_interrupt(SIGINT);
}

static void replace_unfinished(const char *old, const char *new)
{
	size_t i = 0;
	while (i < MOST_UNFINISHED_FILES && unfinished_files[i] != old)
		i++;
	g_assert(i < MOST_UNFINISHED_FILES);
	unfinished_files[i] = new;
}

void fatal_remove_on_death(const char *path)
{
	replace_unfinished(NULL, path);
}

void fatal_forget(const char *path)
{
	replace_unfinished(path, NULL);
}

void fatal_set_line_in_use(bool in_use)
{
	line_in_use = in_use;
}

void fatal_call_first(void (*hook)(void))
{
	first_to_call = hook;
}
