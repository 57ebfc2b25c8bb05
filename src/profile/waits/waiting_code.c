#include "profile/waits/waiting_code.h"

#include <linux/perf_event.h>

#include "base/code/thread_state.h"
#include "base/text.h"

#define ENTRIES_PER_TASK 1024

// Each list has the starts of names.
static const char *const scheduler_functions[] = {
	"__schedule",
	"schedule",
	"io_schedule",
	"preempt_schedule",
	"__cond_resched",
	"_cond_resched",
	"dynamic_cond_resched",
	"dynamic_might_resched",
	"context_switch",
	"perf_trace_sched_",
	"__traceiter_sched_",
	"trace_sched_",
	"try_to_wake_up",
	"default_wake_function",
	"wake_up_process",
	"wake_up_state",
	"wake_up_q",
	// On the way from an interrupt or a system call to a preemption.
	"exit_to_user_mode",
	"syscall_exit_",
	"irqentry_exit",
	"raw_irqentry_exit",
	"asm_sysvec_",
	"asm_common_interrupt",
	"do_notify_resume",
	NULL,
};
static const char *const runtime_libraries[] = {
	"libc.so", "libc-",   "libpthread", "librt",   "ld-linux", "ld-musl", "libstdc++",
	"libc++",  "libgomp", "libomp",	    "libstd-", "[vdso]",   NULL,
};
// Those that are linked into the program.
static const char *const runtime_functions[] = {
	"__gthread_", "pthread_", "__pthread_", "___pthread_", "__lll_",
	"__futex_",   "__libc_",  "__GI_",	"std::",       "<std::",
	"runtime.",   "runtime/", "internal/",	"syscall.",    NULL,
};
// A program's own wrappers have names of such words alone, which say how it waits but not what for.
static const char *const waiting_verbs[] = { "wait",	  "timedwait", "sleep", "usleep",
					     "nanosleep", "msleep",    "park",	"poll",
					     "epoll",	  "select",    "lock",	NULL };
static const char *const waiting_nouns[] = {
	"acquire", "event",	"set",	    "latch", "socket",	 "sem",	    "semaphore",
	"cond",	   "condition", "variable", "futex", "mutex",	 "monitor", "parker",
	"proc",	   "thread",	"platform", "api",   "sys",	 "timed",   "timeout",
	"block",   "slow",	"low",	    "impl",  "internal", NULL
};
#define LONGEST_PREFIX 2 // As in pg_usleep and uv_cond_wait.

// A function without a name yields to a caller in its binary that has one, and is this near.
#define MOST_NAMELESS_FRAMES 3

bool function_has_symbol(const struct profile_function *function)
{
	const char *name = function->name, *binary = function->module->short_name;
	return name &&
	       !(g_str_has_prefix(name, binary) && g_str_has_prefix(name + strlen(binary), "+0x"));
}

bool function_is_of_runtime(const struct profile_function *function)
{
	return text_starts_with_any(function->module->short_name, runtime_libraries) ||
	       text_starts_with_any(function->name, runtime_functions);
}

// Of the word that starts there: "PGSemaphoreLock" has three.
static size_t word_length(const char *word)
{
	size_t length = 1;
	while (g_ascii_isupper(word[0]) && g_ascii_isupper(word[length]) &&
	       !g_ascii_islower(word[length + 1]))
		length++;
	while (g_ascii_islower(word[length]))
		length++;
	return length;
}

static bool is_word_among(const char *word, size_t length, const char *const *words)
{
	for (; *words; words++)
		if (strlen(*words) == length && g_ascii_strncasecmp(word, *words, length) == 0)
			return true;
	return false;
}

static bool names_wrapper(const char *name)
{
	bool has_verb = false;
	for (size_t length; name && *name && !strchr("(<.@", *name); name += length) {
		length = g_ascii_isalpha(*name) ? word_length(name) : 1;
		if (is_word_among(name, length, waiting_verbs))
			has_verb = true;
		else if (length > LONGEST_PREFIX && !is_word_among(name, length, waiting_nouns))
			return false;
	}
	return has_verb;
}

bool function_is_passed_over(const struct profile_function *function)
{
	return function_is_of_runtime(function) || names_wrapper(function->name);
}

// The later, the better it names a wait.
enum role {
	ROLE_SCHEDULER,
	ROLE_STATE,
	ROLE_WAKER,
	ROLE_NONE, // A gap, or an address that is not mapped.
	ROLE_KERNEL,
	ROLE_RUNTIME,
	ROLE_WRAPPER,
	ROLE_PROGRAM,
};

static enum role role_of(const struct profile *profile, uint32_t location)
{
	const struct profile_function *function =
		&profile->functions[profile_real_function(profile, location)];
	const struct module *module = function->module;
	if (module_is_marker(module))
		return module_tells_waker(module) ? ROLE_WAKER : ROLE_STATE;
	if (module->in_kernel)
		return text_starts_with_any(function->name, scheduler_functions) ? ROLE_SCHEDULER
										 : ROLE_KERNEL;
	if (module->kind == MODULE_UNKNOWN || module_is_gap(module))
		return ROLE_NONE;
	// What the runtime's templates have inlined may be the program's.
	const struct profile_location *at = &profile->locations[location];
	enum role role = ROLE_RUNTIME;
	for (uint32_t i = 0; i < at->frame_count; i++) {
		const struct profile_function *inner = &profile->functions[at->frames[i].function];
		if (!function_is_of_runtime(inner))
			role = MAX(role, names_wrapper(inner->name) ? ROLE_WRAPPER : ROLE_PROGRAM);
	}
	return role;
}

// `stack` starts at the code that waited.
static uint32_t named_location(const struct profile *profile, const uint32_t *stack, size_t depth)
{
	const struct module *binary = profile->locations[stack[0]].module;
	for (size_t level = 0; level < depth && level <= MOST_NAMELESS_FRAMES &&
			       profile->locations[stack[level]].module == binary;
	     level++)
		if (function_has_symbol(
			    &profile->functions[profile_real_function(profile, stack[level])]))
			return stack[level];
	return stack[0];
}

static void find_in_entry(const struct profile *profile, const uint8_t *roles,
			  struct profile_entry *entry)
{
	struct profile_labels *labels = &entry->labels;
	size_t marker = 0;
	while (marker < labels->depth && roles[entry->stack[marker]] != ROLE_STATE)
		marker++;
	if (marker == labels->depth) // It ran.
		return;
	labels->leaf = entry->stack[marker];
	// Where a thread may have run since, it is not known to have waited.
	enum thread_state state;
	module_tells_state(profile->locations[labels->leaf].module, &state);
	bool is_wait = state != STATE_UNKNOWN;
	uint16_t depth = 0, leaf_level = 0;
	bool is_innermost = true; // Of the sleeper or of the waker.
	for (size_t level = 0; level < labels->depth; level++) {
		uint32_t location = entry->stack[level];
		if (is_innermost && roles[location] == ROLE_SCHEDULER)
			continue;
		is_innermost = level == marker;
		if (is_wait && level > marker &&
		    roles[location] > MAX(roles[labels->leaf], ROLE_NONE)) {
			labels->leaf = location;
			leaf_level = depth;
		}
		entry->stack[depth++] = location;
	}
	labels->depth = depth;
	if (roles[labels->leaf] == ROLE_PROGRAM)
		labels->leaf =
			named_location(profile, entry->stack + leaf_level, depth - leaf_level);
	labels->cpumode = roles[labels->leaf] > ROLE_KERNEL    ? PERF_RECORD_MISC_USER
			  : roles[labels->leaf] == ROLE_KERNEL ? PERF_RECORD_MISC_KERNEL
							       : PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

bool entry_is_wait(const struct profile *profile, const struct profile_entry *entry)
{
	for (uint32_t level = 0; level < entry->labels.depth; level++)
		if (module_is_marker(profile->locations[entry->stack[level]].module))
			return true;
	return false;
}

bool entry_is_unmeasured(const struct profile *profile, const struct profile_entry *entry)
{
	enum thread_state state;
	return entry->labels.depth &&
	       module_tells_state(profile->locations[entry->stack[0]].module, &state) &&
	       thread_state_is_unmeasured(state);
}

struct search {
	struct profile *profile;
	const uint8_t *roles; // By location.
};

static void find_in_entries(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct search *search = context;
	FOR_EACH_IN_TASK (i, task, ENTRIES_PER_TASK, search->profile->entry_count)
		find_in_entry(search->profile, search->roles, search->profile->entries[i]);
}

void profile_find_waiting_code(struct pool *pool, struct profile *profile)
{
	uint8_t *roles = g_malloc(profile->location_count);
	for (uint32_t i = 0; i < profile->location_count; i++)
		roles[i] = profile->locations[i].module ? role_of(profile, i) : ROLE_NONE;
	pool_for(pool, pool_task_count(profile->entry_count, ENTRIES_PER_TASK), find_in_entries,
		 &(struct search){ profile, roles });
	g_free(roles);
}
