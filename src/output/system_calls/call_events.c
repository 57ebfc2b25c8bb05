#include "output/system_calls/call_events.h"

#include <elf.h>

#include "arch/arch.h"

#define NAMED_ENTER "sys_enter_"
#define NAMED_EXIT "sys_exit_"

static const struct event *find_tracepoint(const struct event_list *events, const char *system,
					   const char *name)
{
	for (size_t i = 0; i < events->all.count; i++) {
		const struct trace_format *format = events->all.items[i].trace_format;
		if (format && strcmp(format->system, system) == 0 &&
		    strcmp(format->name, name) == 0)
			return &events->all.items[i];
	}
	return NULL;
}

// A few tracepoints have the name of the kernel's function, and not that of the call.
static const char *name_of_call(const char *traced)
{
	static const char *const renamed[][2] = {
		{ "newstat", "stat" },	 { "newlstat", "lstat" },      { "newfstat", "fstat" },
		{ "newuname", "uname" }, { "sendfile64", "sendfile" }, { "umount", "umount2" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
		if (strcmp(traced, renamed[i][0]) == 0)
			return renamed[i][1];
	return traced;
}

static struct error *add_pair(struct call_event *all, const struct event *enter,
			      const struct event *exit, const char *name)
{
	struct span_events pair;
	struct error *err = span_events_pair(enter, exit, &pair);
	const struct trace_field *result = span_event_integer(exit, "ret");
	if (!err && (!result || (!name && !pair.enter.key)))
		err = error_format("the samples of %s lack their fields", exit->name);
	all[enter->index] = (struct call_event){ pair.enter, .name = name };
	all[exit->index] = (struct call_event){ pair.exit, true, result, name };
	return err;
}

static struct error *add_named_pairs(const struct event_list *events, struct call_event *all)
{
	struct error *err = NULL;
	bool has_any = false;
	for (size_t i = 0; !err && i < events->all.count; i++) {
		const struct event *enter = &events->all.items[i];
		const char *name = enter->trace_format ? enter->trace_format->name : "";
		if (!g_str_has_prefix(name, NAMED_ENTER) ||
		    enter != find_tracepoint(events, "syscalls", name))
			continue;
		name += strlen(NAMED_ENTER);
		g_autofree char *exit_name = g_strconcat(NAMED_EXIT, name, NULL);
		const struct event *exit = find_tracepoint(events, "syscalls", exit_name);
		if (exit)
			err = add_pair(all, enter, exit, name_of_call(name));
		has_any |= exit != NULL;
	}
	return has_any ? err
		       : error_format("it lacks their enters or exits; record with `perf record -e "
				      "raw_syscalls:sys_enter,raw_syscalls:sys_exit`");
}

struct error *call_events_find(const struct recording *recording, struct call_event **ret)
{
	const struct event_list *events = &recording->events;
	const struct event *enter = find_tracepoint(events, "raw_syscalls", "sys_enter");
	const struct event *exit = find_tracepoint(events, "raw_syscalls", "sys_exit");
	*ret = g_new0(struct call_event, events->all.count);
	// The raw events have every call, so the named ones would count some again.
	struct error *err =
		enter && exit ? add_pair(*ret, enter, exit, NULL) : add_named_pairs(events, *ret);
	return error_wrap(err, "cannot count the system calls in %s", recording->name);
}

// A 64-bit task has at least its vdso above 4 GB.
uint16_t call_machine_of(const struct recording *recording, const struct task_view *task)
{
	const struct arch *arch = arch_of(recording->elf_machine);
	if (!arch)
		return EM_NONE;
	bool is_narrow = arch->word_size == 8 && address_space_touches(task->user, 0, UINT32_MAX) &&
			 !address_space_touches(task->user, UINT32_MAX, UINT64_MAX);
	return is_narrow ? arch->elf_machine_32 : arch->elf_machine;
}
