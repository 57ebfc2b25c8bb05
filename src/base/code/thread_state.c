#include "base/code/thread_state.h"

#include <glib.h>
#include <string.h>

#define STATE_PATH "[state]"
#define WAKER_PATH "[waker]"

static const struct {
	const char *name, *frame;
} states[STATE_COUNT] = {
	[STATE_RUNNING] = { "running", "[not sampled]" },
	[STATE_RUNNABLE] = { "waiting for a CPU", "[waiting for a CPU]" },
	[STATE_SLEEPING] = { "sleeping", "[sleeping]" },
	[STATE_UNINTERRUPTIBLE] = { "uninterruptible", "[uninterruptible]" },
	[STATE_SLEEPING_UNSPLIT] = { "sleeping or waiting for a CPU",
				     "[sleeping or waiting for a CPU]" },
	[STATE_UNINTERRUPTIBLE_UNSPLIT] = { "uninterruptible or waiting for a CPU",
					    "[uninterruptible or waiting for a CPU]" },
	[STATE_SLEEPING_UNMEASURED] = { "sleeping for an unmeasured time",
					"[sleeping for an unmeasured time]" },
	[STATE_UNINTERRUPTIBLE_UNMEASURED] = { "uninterruptible for an unmeasured time",
					       "[uninterruptible for an unmeasured time]" },
	[STATE_UNKNOWN] = { "unknown", "[unknown state]" },
};

const char *thread_state_name(enum thread_state state)
{
	return states[state].name;
}

enum thread_state thread_state_named(const char *name)
{
	enum thread_state state = 0;
	while (state < STATE_UNKNOWN && g_strcmp0(states[state].name, name) != 0)
		state++;
	return state;
}

static const struct module *marker(struct module_table *table, const char *path, const char *frame)
{
	const struct module module = {
		.kind = MODULE_FUNCTION, .path = path, .short_name = path, .symbol = frame
	};
	return module_table_intern(table, &module);
}

const struct module *module_of_state(struct module_table *table, enum thread_state state)
{
	return marker(table, STATE_PATH, states[state].frame);
}

const struct module *module_of_waker(struct module_table *table, const char *name)
{
	g_autofree char *frame = g_strdup_printf("[woken by %s]", name);
	return marker(table, WAKER_PATH, frame);
}

static bool is_marker_of(const struct module *module, const char *path)
{
	return module->kind == MODULE_FUNCTION && g_strcmp0(module->path, path) == 0;
}

bool module_tells_state(const struct module *module, enum thread_state *ret)
{
	if (!is_marker_of(module, STATE_PATH))
		return false;
	for (*ret = 0; *ret < STATE_UNKNOWN && strcmp(states[*ret].frame, module->symbol) != 0;)
		++*ret;
	return true;
}

bool module_tells_waker(const struct module *module)
{
	return is_marker_of(module, WAKER_PATH);
}

bool module_is_marker(const struct module *module)
{
	return is_marker_of(module, STATE_PATH) || is_marker_of(module, WAKER_PATH);
}
