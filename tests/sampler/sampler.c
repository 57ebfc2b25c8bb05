// A profiler that needs no privileges and knows the right answer. Preloaded or linked into a
// program, it writes what `perf record --call-graph dwarf` would, and beside each sample the chain
// that libgcc's unwinder finds on the live stack (see truth_format.h).
//
//   SAMPLER_OUTPUT=FILE       where to write; without it the sampler does nothing
//   SAMPLER_STACK_SIZE=BYTES  the size of each stack copy (8192)
//   SAMPLER_FREQUENCY=HZ      samples per second of a thread's CPU time (4000)
//   SAMPLER_TRUTH=0           leaves the chains empty
//
// It follows threads and libraries, but not child processes. The program must end by exit(), must
// not exec, and must leave SIGPROF alone.
//
// CPU-time timers fire only on the kernel's tick, too seldom for a short test. So that timer merely
// finds the threads that are running; each then paces itself with a precise timer of its own, for
// as long as it keeps using the CPU.
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#include "writer.h"

#define NS_PER_SECOND 1000000000
#define THREAD_NAME_SIZE 16
// Of periods in which a thread slept. One that was merely preempted is not idle.
#define MAX_IDLE_PERIODS 3

struct thread_state {
	bool known;
	timer_t timer;
	uint64_t resumed_cpu_ns; // When the handler last returned: its own time does not count.
	uint64_t unsampled_ns;
	unsigned idle_periods;
	long sleeps;
	char name[THREAD_NAME_SIZE];
};

// With this model, the first use in a signal handler allocates nothing.
static __thread struct thread_state this_thread __attribute__((tls_model("initial-exec")));

// Set before the first signal.
static struct sampler_settings settings;
static pid_t sampled_pid;
static bool wants_truth;

// Guards what follows it, the mappings and the writer. Held only while SIGPROF is blocked.
static atomic_flag lock = ATOMIC_FLAG_INIT;
static struct capture capture;
static pid_t newest_tid;
static bool finished;
static sigjmp_buf after_unwinding;

static void acquire_lock(void)
{
	while (atomic_flag_test_and_set(&lock))
		sched_yield();
}

static uint64_t thread_cpu_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (uint64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static _Unwind_Reason_Code add_true_frame(struct _Unwind_Context *context, void *unused)
{
	(void)unused;
	struct truth_sample *truth = &capture.truth;
	int exact;
	uint64_t runtime_addr = _Unwind_GetIPInfo(context, &exact);
	if (truth->frame_count == 0 && !exact)
		return _URC_NO_REASON; // Still the sampler's own frames.

	// That is how libgcc shows the caller of a frame whose return address is undefined.
	truth->complete = runtime_addr == 0;
	const struct mapping *mapping = maps_find(runtime_addr);
	if (!mapping || truth->frame_count == TRUTH_MAX_FRAMES)
		return _URC_END_OF_STACK;
	capture.frames[truth->frame_count++] = (struct truth_frame){
		.runtime_addr = runtime_addr,
		.file_offset = runtime_addr - mapping->start + mapping->file_offset,
		.stack_pointer = _Unwind_GetCFA(context), // Of the frame that this one called.
		.exact = exact,
	};
	return _URC_NO_REASON;
}

static void capture_stack(void)
{
	uintptr_t sp = capture.registers[ARCH_SP];
	const struct mapping *stack = maps_find(sp);
	uint64_t available = stack ? stack->end - sp : 0;
	capture.stack = (const void *)sp;
	capture.stack_size = available < settings.stack_size ? available : settings.stack_size;
}

static void on_fault(int signal)
{
	(void)signal;
	siglongjmp(after_unwinding, 1);
}

// gcc's tables are wrong for the last instructions of a realigned frame, and libgcc then crashes a
// frame or two further on. The truth is what it had found until then.
static void run_libgcc(void)
{
	struct sigaction previous;
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_fault }, &previous);
	if (sigsetjmp(after_unwinding, true) == 0)
		_Unwind_Backtrace(add_true_frame, NULL);
	sigaction(SIGSEGV, &previous, NULL);
}

static void capture_truth(void)
{
	struct truth_sample *truth = &capture.truth;
	*truth = (struct truth_sample){ 0 };
	if (wants_truth)
		run_libgcc();
	if (truth->frame_count == 0)
		return;

	// All that leads to a frame was saved below its stack pointer.
	uint64_t sp = capture.registers[ARCH_SP];
	capture.frames[0].stack_pointer = sp;
	while (truth->reachable_count < truth->frame_count &&
	       capture.frames[truth->reachable_count].stack_pointer - sp <= capture.stack_size)
		truth->reachable_count++;
}

static void meet_thread(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF };
	event._sigev_un._tid = gettid();
	if (timer_create(CLOCK_MONOTONIC, &event, &this_thread.timer) != 0)
		abort();
	if (gettid() != sampled_pid)
		write_new_thread();
	this_thread.known = true;
}

// On a busy machine, a thread can run for long without ever being the one that a tick finds.
static void signal_new_threads(void)
{
	static _Alignas(struct dirent64) char entries[8192];
	int folder = open("/proc/self/task", O_RDONLY | O_CLOEXEC);
	ssize_t size = getdents64(folder, entries, sizeof(entries));
	close(folder);
	for (ssize_t at = 0; at < size;) {
		const struct dirent64 *entry = (const void *)(entries + at);
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (tid > newest_tid) {
			newest_tid = tid;
			tgkill(sampled_pid, tid, SIGPROF);
		}
		at += entry->d_reclen;
	}
}

static void note_thread_name(void)
{
	char name[THREAD_NAME_SIZE] = "";
	prctl(PR_GET_NAME, name);
	if (strcmp(name, this_thread.name) != 0) {
		memcpy(this_thread.name, name, sizeof(name));
		write_thread_name(name);
	}
}

static void take_sample(const ucontext_t *interrupted)
{
	note_thread_name();
	maps_refresh(write_mapping); // Every time, as a library may have taken another's place.
	for (int i = 0; i < ARCH_REGISTERS; i++)
		capture.registers[i] = arch_register(&interrupted->uc_mcontext, i);
	capture_stack();
	capture_truth();
	write_sample(&capture);
	this_thread.unsampled_ns = 0;
	this_thread.idle_periods = 0;
}

static bool has_slept(void)
{
	struct rusage usage = { 0 };
	getrusage(RUSAGE_THREAD, &usage);
	long before = this_thread.sleeps;
	this_thread.sleeps = usage.ru_nvcsw;
	return this_thread.sleeps != before;
}

static void pace_thread(void)
{
	struct itimerspec once = { .it_value.tv_nsec = settings.period_ns };
	timer_settime(this_thread.timer, 0, &once, NULL);
}

static void on_timer(int signal, siginfo_t *info, void *interrupted)
{
	(void)signal;
	(void)info;
	int saved_errno = errno;
	this_thread.unsampled_ns += thread_cpu_ns() - this_thread.resumed_cpu_ns;
	acquire_lock();
	if (!finished) {
		if (!this_thread.known)
			meet_thread();
		signal_new_threads();
		if (this_thread.unsampled_ns >= settings.period_ns / 2)
			take_sample(interrupted);
		if (!has_slept() || this_thread.idle_periods++ < MAX_IDLE_PERIODS)
			pace_thread();
	}
	atomic_flag_clear(&lock);
	this_thread.resumed_cpu_ns = thread_cpu_ns();
	errno = saved_errno;
}

static uint32_t number_setting(const char *name, uint32_t usual, uint32_t min, uint32_t max)
{
	const char *text = getenv(name);
	if (!text)
		return usual;
	char *end;
	unsigned long number = strtoul(text, &end, 10);
	if (*end || number < min || number > max)
		errx(EXIT_FAILURE, "sampler: %s must be from %u to %u", name, min, max);
	return number;
}

__attribute__((constructor)) static void sampler_start(void)
{
	settings.path = getenv("SAMPLER_OUTPUT");
	if (!settings.path)
		return;
	unsetenv("SAMPLER_OUTPUT"); // Or a child would write to the same file.
	settings.stack_size = number_setting("SAMPLER_STACK_SIZE", 8192, 8, MAX_STACK_COPY) / 8 * 8;
	settings.period_ns = NS_PER_SECOND / number_setting("SAMPLER_FREQUENCY", 4000, 2, 50000);
	wants_truth = number_setting("SAMPLER_TRUTH", 1, 0, 1);
	sampled_pid = newest_tid = getpid();

	writer_open(&settings);
	meet_thread();
	note_thread_name();
	maps_refresh(write_mapping);
	capture_truth(); // libgcc allocates on first use, which a signal handler must not.

	// No other handler may run on top of this one: its frames would hide the sampled ones.
	struct sigaction action = { .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART };
	sigfillset(&action.sa_mask);
	sigdelset(&action.sa_mask, SIGSEGV);
	sigaction(SIGPROF, &action, NULL);
	struct timeval period = { .tv_usec = settings.period_ns / 1000 };
	setitimer(ITIMER_PROF, &(struct itimerval){ period, period }, NULL);
	this_thread.resumed_cpu_ns = thread_cpu_ns();
	pace_thread();
}

__attribute__((destructor)) static void sampler_stop(void)
{
	if (getpid() != sampled_pid)
		return;
	sigset_t profiling;
	sigemptyset(&profiling);
	sigaddset(&profiling, SIGPROF);
	pthread_sigmask(SIG_BLOCK, &profiling, NULL);
	acquire_lock();
	finished = true;
	writer_close();
	atomic_flag_clear(&lock);
}
