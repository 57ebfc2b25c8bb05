// No record says whether a thread that sleeps has work to do. This goes by what it sleeps in.
#include <pthread.h>

#include "profile/waits/wait_builder.h"

// A thread is in the background if it spends this much of its known time in one wait.
#define LEAST_BACKGROUND_SHARE 0.9
// Frames of a program that lie further out do not say what it waits for.
#define MOST_TELLING_FRAMES 8

// The first that a stack matches counts: a condition variable's frames also name its lock.
enum call {
	CALL_JOIN,
	CALL_CONDITION,
	CALL_LOCK,
	CALL_EVENTS,
	CALL_PAUSE,
	CALL_OTHER, // Such as a read, whose result the thread needs.
};

static const char *const patterns[CALL_OTHER] = {
	[CALL_JOIN] = "^(do_wait|kernel_wait4|_*(GI_+)?(wait4|waitpid|waitid))$|pthread_\\w*join",
	[CALL_CONDITION] = "pthread_cond_|condition_variable|Condvar",
	[CALL_LOCK] = "(^|[^a-zA-Z])(rd|wr|rw|spin|f|clock|timed)?lock([^a-z]|$)|(?<!Un)Lock|"
		      "[mM]utex",
	[CALL_EVENTS] = "epoll_p?wait|ep_poll|do_sys_poll|do_select|sem_\\w*wait|accept|"
			"sigtimedwait|sigsuspend|io_cqring_wait|^kthread$|"
			"^runtime\\.(notet?sleep|futexsleep)|thread::park|^gomp_\\w*barrier",
	[CALL_PAUSE] = "nanosleep|sys_pause",
};

static GRegex *compiled[CALL_OTHER]; // Written once, and never freed.

static void compile_patterns(void)
{
	for (enum call call = 0; call < CALL_OTHER; call++)
		compiled[call] = g_regex_new(patterns[call], G_REGEX_RAW, 0, NULL);
}

// The types in a template's arguments are not what it does.
static bool frame_is_of(const struct wait_frame *frame, enum call call)
{
	size_t length = *frame->name ? 1 + strcspn(frame->name + 1, "<(") : 0;
	return frame->has_symbol &&
	       g_regex_match_full(compiled[call], frame->name, (gssize)length, 0, 0, NULL, NULL);
}

static enum call call_of(struct wait_stack stack)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, compile_patterns);
	enum call best = CALL_OTHER;
	for (size_t level = 0, told = 0; level < stack.depth && told < MOST_TELLING_FRAMES;
	     level++) {
		told += stack.frames[level]->owner == IN_PROGRAM;
		for (enum call call = 0; call < best; call++)
			best = frame_is_of(stack.frames[level], call) ? call : best;
	}
	return best;
}

bool wait_is_for_lock(const struct wait *wait)
{
	return call_of(wait->stack) == CALL_LOCK;
}

bool stack_sends_signal(struct wait_stack stack)
{
	for (size_t level = 0; level < stack.depth; level++) {
		const struct wait_frame *frame = stack.frames[level];
		if (frame->owner == IN_KERNEL && (strstr(frame->name, "send_signal") ||
						  strstr(frame->name, "zap_other_threads") ||
						  strstr(frame->name, "do_group_exit")))
			return true;
	}
	return false;
}

// Timers and signals end most of it, or nothing does: no thread hands it results.
static bool is_in_background(const struct wait *wait)
{
	uint64_t known = 0, served = 0;
	for (size_t i = 0; i < wait->waiters.count; i++)
		known += wait->waiters.items[i].thread->known;
	for (size_t i = 0; i < wait->endings.count; i++) {
		const struct wait_ending *ending = &wait->endings.items[i];
		const char *waker = ending->wakers.items[0].name;
		if (strcmp(waker, WAKER_TIMER) != 0 && strcmp(waker, WAKER_UNKNOWN) != 0 &&
		    strcmp(waker, WAKER_NONE) != 0 && !stack_sends_signal(ending->stack))
			served += ending->total.length;
	}
	return (double)wait->total.length >= LEAST_BACKGROUND_SHARE * (double)known &&
	       served < wait->total.length / 2;
}

enum idleness idleness_of(const struct wait *wait)
{
	enum call call = wait->state == STATE_SLEEPING ? call_of(wait->stack) : CALL_OTHER;
	if (call == CALL_JOIN)
		return IDLE_JOINING;
	if (call == CALL_LOCK || call == CALL_OTHER)
		return NOT_IDLE;
	if (call != CALL_PAUSE && wait->waiters.count > 1)
		return IDLE_POOL;
	return is_in_background(wait) ? IDLE_BACKGROUND : NOT_IDLE;
}

const char *idleness_name(enum idleness idleness)
{
	static const char *const names[] = {
		[IDLE_POOL] = "pool", [IDLE_BACKGROUND] = "background", [IDLE_JOINING] = "joining"
	};
	return names[idleness];
}
