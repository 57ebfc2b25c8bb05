#include "symcache/runtimes/go/rules.h"

#include <string.h>

// Frame sizes do not say where stacks begin, nor that some functions of the runtime move to another
// stack. To follow them there would make frames out of stale words.
static const struct exception {
	const char *name;
	enum rule_kind kind; // In place of the rule, if not 0.
	enum caller_kind caller;
} exceptions[] = {
	{ "runtime.goexit", .kind = RULE_OUTERMOST },
	{ "runtime.mstart", RULE_NO_CFI, CALLER_GONE },
	{ "runtime.rt0_go", .kind = RULE_OUTERMOST },
	{ "gogo", .kind = RULE_SWITCHES_STACK },
	{ "runtime.mcall", RULE_NO_CFI, CALLER_GONE },
	// It never returns either: it frees the goroutine's stack, or runs the scheduler.
	{ "runtime.morestack", .caller = CALLER_GONE },
	{ "runtime.asmcgocall", .caller = CALLER_ON_OTHER_STACK },
	{ "runtime.nanotime1", .caller = CALLER_ON_OTHER_STACK },
	{ "runtime.switchToCrashStack0", .caller = CALLER_ON_OTHER_STACK },
	{ "runtime.systemstack", .caller = CALLER_ON_OTHER_STACK },
	{ "runtime.vgetrandom1", .caller = CALLER_ON_OTHER_STACK },
	{ "runtime.walltime", .caller = CALLER_ON_OTHER_STACK },
	{ "time.now", .caller = CALLER_ON_OTHER_STACK },
	// For a call from C, it goes back to the goroutine that called C.
	{ "runtime.cgocallback", .caller = CALLER_MADE_UP },
	{ "runtime.asyncPreempt", .caller = CALLER_INTERRUPTED },
	{ "runtime.debugCallV2", .caller = CALLER_INTERRUPTED },
	{ "runtime.sigpanic", .caller = CALLER_INTERRUPTED },
};

// The symbols of assembly have the name of its calling convention at their end.
static bool is_named(const char *symbol, const char *name)
{
	size_t length = strlen(name);
	return symbol && strncmp(symbol, name, length) == 0 &&
	       (!symbol[length] || strcmp(symbol + length, ".abi0") == 0);
}

static const struct exception *exception_for(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(exceptions); i++)
		if (is_named(name, exceptions[i].name))
			return &exceptions[i];
	return NULL;
}

// With a link register, a function that has a frame keeps the return address at its bottom.
static bool rule_of_frame(const struct arch *arch, int32_t size, struct unwind_rule *rule)
{
	bool has_link = arch->link != NO_REGISTER;
	if (size < 0 || size > (has_link ? INT16_MAX : INT32_MAX - arch->word_size))
		return false;
	*rule = (struct unwind_rule){ .kind = RULE_FROM_SP,
				      .cfa_offset = size + (int32_t)arch_call_size(arch),
				      .ra_offset = (int16_t)(has_link ? -size : -arch->word_size) };
	return true;
}

// A wrapper has the name of the assembly that it calls, and some of these functions are assembly on
// one CPU only.
static bool is_plain_namesake(const struct exception *exception, const struct go_function *function)
{
	return exception->caller == CALLER_ON_OTHER_STACK && !(function->flags & GO_WRITES_SP);
}

bool go_rule_find(const struct go_table *table, const struct arch *arch, uint64_t address,
		  const char *name, struct unwind_rule *rule)
{
	struct go_function function = { 0 };
	bool has_rule = arch && go_table_find(table, address, &function) &&
			rule_of_frame(arch, go_frame_size(table, &function, address), rule);
	// It saves C's frame pointer by hand, and since Go 1.21 gets the usual record as well.
	if (has_rule)
		rule->has_spare_record = is_named(name, "crosscall2");
	const struct exception *exception = exception_for(name);
	if (!exception || (has_rule && is_plain_namesake(exception, &function))) {
		if (function.flags & GO_WRITES_SP)
			*rule = (struct unwind_rule){ .kind = RULE_NO_CFI };
		return has_rule;
	}
	if (exception->kind)
		*rule = (struct unwind_rule){ .kind = exception->kind };
	else if (!has_rule)
		*rule = (struct unwind_rule){ .kind = RULE_ON_OTHER_STACK };
	if (exception->kind || has_rule)
		rule->caller = exception->caller;
	return has_rule || exception->caller != CALLER_INTERRUPTED;
}
