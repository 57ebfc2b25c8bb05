#include "base/advice.h"

static const char *const plain_names[SETTING_COUNT] = {
	[SETTING_COMMS] = "the filter on thread names",
	[SETTING_DSOS] = "the filter on binaries",
	[SETTING_SYMBOLS] = "the filter on functions",
	[SETTING_EVENTS] = "the filter on events",
	[SETTING_HOSTS] = "the filter on hosts",
	[SETTING_FILES] = "the filter on inputs",
	[SETTING_PIDS] = "the filter on processes",
	[SETTING_TIDS] = "the filter on threads",
	[SETTING_CPUS] = "the filter on CPUs",
	[SETTING_FOCUS] = "the pattern of wanted frames",
	[SETTING_IGNORE] = "the pattern of unwanted frames",
	[SETTING_HIDE] = "the pattern of hidden frames",
	[SETTING_ONLY] = "the pattern of shown frames",
	[SETTING_TIME] = "the filter on time",
	[SETTING_TIME_SHARES] = "a filter on time in percent",
	[SETTING_IGNORE_CALLEES] = "the pattern of ignored callees",
	[SETTING_SWITCH_ON] = "the switch that starts the count",
	[SETTING_SWITCH_OFF] = "the switch that stops the count",
	[SETTING_SOCKET] = "the filter on sockets",
	[SETTING_WHERE] = "the filter on fields",
	[SETTING_WEIGHT] = "weighing by a field",
	[SETTING_OFF_CPU] = "off-CPU time",
	[SETTING_MEMORY] = "a view of memory accesses",
	[SETTING_SPAN] = "the time of spans",
	[SETTING_STITCH] = "stitching",
	[SETTING_STITCH_CALLS] = "the stitching of LBR stacks",
	[SETTING_CHILDREN] = "the time with children",
	[SETTING_FIELDS] = "the field list",
	[SETTING_DROP_LABELS] = "fewer labels",
};

static const struct advice_words no_words, *installed = &no_words;

void advice_install(const struct advice_words *words)
{
	installed = words;
}

const char *setting_name(enum setting setting)
{
	return installed->settings[setting] ?: plain_names[setting];
}

const char *advice_text(enum advice advice)
{
	return installed->advice[advice] ?: "";
}
