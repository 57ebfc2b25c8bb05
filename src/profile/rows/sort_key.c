#include "profile/rows/sort_key.h"

#include <inttypes.h>

#include "base/code/frame_kind.h"
#include "base/code/tiers.h"
#include "base/text.h"

#define KEY_VALUE(name) static struct key_value name(const struct key_source *source)
#define KEY_FORMAT(name)                                                                           \
	static void name(struct buffer *out, const struct key_value *value,                        \
			 G_GNUC_UNUSED const struct key_settings *settings)

static struct key_value text_value(const char *text)
{
	return (struct key_value){ .text = text };
}

KEY_FORMAT(format_text)
{
	text_append_printable(out, value->text);
}

// Keys of entries.

static const struct profile_detail *detail_of(const struct key_source *source)
{
	return &source->profile->details[source->entry->labels.detail];
}

KEY_VALUE(comm_of)
{
	return text_value(source->profile->texts[source->entry->labels.comm]);
}

KEY_VALUE(thread_of)
{
	return (struct key_value){ (uint32_t)source->entry->labels.tid,
				   .text = comm_of(source).text };
}

KEY_FORMAT(format_thread)
{
	buffer_printf(out, "%7" PRId32 ":", (int32_t)value->number);
	text_append_printable(out, value->text);
}

KEY_VALUE(process_of)
{
	return (struct key_value){ .number = (uint32_t)source->entry->labels.pid };
}

KEY_FORMAT(format_process)
{
	buffer_printf(out, "%7" PRId32, (int32_t)value->number);
}

KEY_VALUE(cpu_of)
{
	return (struct key_value){ .number = source->entry->labels.cpu };
}

KEY_FORMAT(format_cpu)
{
	buffer_printf(out, "%.3" PRId32, (int32_t)value->number);
}

KEY_VALUE(time_of)
{
	return (struct key_value){ .number = detail_of(source)->time_slot };
}

KEY_FORMAT(format_time)
{
	uint64_t seconds = value->number / 1000000000, rest = value->number % 1000000000;
	buffer_printf(out, "%" PRIu64 ".%0*" PRIu64, seconds, settings->nanoseconds ? 9 : 6,
		      settings->nanoseconds ? rest : rest / 1000);
}

KEY_VALUE(parent_of)
{
	const struct profile *profile = source->profile;
	const bool *is_parent = source->settings->is_parent;
	for (unsigned at = 0; is_parent && at < source->entry->labels.depth; at++) {
		const struct profile_location *place =
			&profile->locations[source->entry->stack[at]];
		for (uint32_t i = 0; i < place->frame_count; i++)
			if (is_parent[place->frames[i].function])
				return text_value(
					profile->functions[place->frames[i].function].name);
	}
	return text_value(NO_PARENT);
}

KEY_VALUE(cgroup_of)
{
	return text_value(detail_of(source)->cgroup ?: "N/A");
}

KEY_VALUE(trace_of)
{
	return text_value(detail_of(source)->trace ?: "N/A");
}

KEY_VALUE(host_of)
{
	return text_value(*detail_of(source)->host ? detail_of(source)->host : "[unknown]");
}

KEY_VALUE(file_of)
{
	return text_value(detail_of(source)->file);
}

KEY_VALUE(stack_of)
{
	return text_value(stack_end_name(source->entry->labels.end));
}

// Keys of code.

KEY_VALUE(dso_of)
{
	const struct module *module = source->site.function->module;
	return text_value(source->settings->verbose ? module->path : module->short_name);
}

struct key_value function_key_value(const struct profile_function *function, enum sameness level)
{
	struct function_identity identity = function_identity(function, level);
	return (struct key_value){ 0, identity.name, function, identity.offset };
}

KEY_VALUE(symbol_of)
{
	return function_key_value(source->site.function, SAME_SYMBOL);
}

KEY_VALUE(function_of)
{
	return function_key_value(source->site.function, SAME_FUNCTION);
}

KEY_VALUE(tier_of)
{
	const struct profile_function *function = source->site.function;
	if (frame_kind_of(function->module) != FRAME_GENERATED)
		return text_value("native");
	const char *name = profile_function_plain_name(function);
	return text_value((name ? tier_of_name(name) : NULL) ?: "generated");
}

static void function_append_name(struct buffer *out, const struct profile_function *function)
{
	if (function->name)
		text_append_printable(out, function->name);
	else
		buffer_printf(out, "%#.16" PRIx64, function->offset);
	if (function->is_inlined)
		buffer_append_string(out, " (inlined)");
}

KEY_FORMAT(format_function)
{
	static const char *const marks[2][2] = { { "[.] ", "[k] " }, { "[u] ", "[g] " } };
	const struct module *module = value->function->module;
	buffer_append_string(out, marks[module->in_guest][module->in_kernel]);
	function_append_name(out, value->function);
}

KEY_FORMAT(format_symbol)
{
	if (settings->verbose)
		buffer_printf(out, "%-#18" PRIx64 " ", value->offset);
	format_function(out, value, settings);
}

const char *source_file_name(const char *path, const struct key_settings *settings)
{
	return settings->full_source_path ? path : basename(path);
}

KEY_VALUE(srcfile_of)
{
	const char *path = source->site.file;
	return text_value(path ? source_file_name(path, source->settings) : "[unknown]");
}

uint64_t code_site_displacement(const struct code_site *site)
{
	uint64_t displacement = site->offset - site->function->offset;
	return displacement < site->function->size ? displacement : 0;
}

// Code without a line goes by its function, and its distance from that function's start.
KEY_VALUE(srcline_of)
{
	if (source->site.file)
		return (struct key_value){ source->site.line, .text = srcfile_of(source).text };
	struct key_value value = symbol_of(source);
	value.number = code_site_displacement(&source->site);
	return value;
}

KEY_FORMAT(format_srcline)
{
	if (value->function) {
		function_append_name(out, value->function);
		if (value->text)
			buffer_printf(out, "+%" PRIu64, value->number);
		return;
	}
	text_append_printable(out, value->text);
	buffer_printf(out, ":%" PRIu64, value->number);
}

// Keys of branches. Both ends are the entry's own, whatever its stack holds.

static struct key_source source_at(const struct key_source *source, uint32_t location)
{
	const struct profile *profile = source->profile;
	return (struct key_source){
		.settings = source->settings,
		.site.function = &profile->functions[profile_real_function(profile, location)],
	};
}

#define BRANCH_VALUE(name, value_of, location)                                                     \
	KEY_VALUE(name)                                                                            \
	{                                                                                          \
		struct key_source end = source_at(source, location);                               \
		return value_of(&end);                                                             \
	}

BRANCH_VALUE(dso_from, dso_of, source->entry->labels.leaf)
BRANCH_VALUE(symbol_from, symbol_of, source->entry->labels.leaf)
BRANCH_VALUE(dso_to, dso_of, detail_of(source)->branch_target)
BRANCH_VALUE(symbol_to, symbol_of, detail_of(source)->branch_target)

KEY_VALUE(mispredict_of)
{
	static const char *const answers[] = {
		[PREDICTION_UNKNOWN] = "N/A",
		[PREDICTION_RIGHT] = "N",
		[PREDICTION_WRONG] = "Y",
	};
	return text_value(answers[detail_of(source)->prediction]);
}

#define KEY(name, title, kind, needs, value_of, format)                                            \
	{                                                                                          \
		name, title, kind, needs, (kind) == KEY_OF_SITE, value_of, format, 0               \
	}
#define MEASURE(name, title, kind, field)                                                          \
	{                                                                                          \
		name, title, kind, .measure = offsetof(struct row_weight, field)                   \
	}
#define BRANCH_SYMBOLS (NEEDS_BRANCHES | NEEDS_SYMBOLS)

// An abbreviation means the first key that it fits.
const struct sort_key sort_keys[] = {
	KEY("pid", "    Pid:Command", KEY_OF_ENTRY, NEEDS_THREADS, thread_of, format_thread),
	KEY("comm", "Command", KEY_OF_ENTRY, 0, comm_of, format_text),
	KEY("dso", "Shared Object", KEY_OF_FUNCTION, 0, dso_of, format_text),
	KEY("symbol", "Symbol", KEY_OF_FUNCTION, NEEDS_SYMBOLS, symbol_of, format_symbol),
	KEY("parent", "Parent symbol", KEY_OF_ENTRY, NEEDS_SYMBOLS | NEEDS_STACKS, parent_of,
	    format_text),
	KEY("cpu", "CPU", KEY_OF_ENTRY, NEEDS_CPUS, cpu_of, format_cpu),
	KEY("srcline", "Source:Line", KEY_OF_SITE, NEEDS_SYMBOLS, srcline_of, format_srcline),
	KEY("srcfile", "Source File", KEY_OF_SITE, NEEDS_SYMBOLS, srcfile_of, format_text),
	KEY("trace", "Trace output", KEY_OF_ENTRY, NEEDS_TRACES, trace_of, format_text),
	KEY("cgroup", "Cgroup", KEY_OF_ENTRY, NEEDS_CGROUPS, cgroup_of, format_text),
	KEY("time", "Time", KEY_OF_ENTRY, NEEDS_TIME_SLOTS, time_of, format_time),
	KEY("tgid", "   Tgid", KEY_OF_ENTRY, NEEDS_THREADS, process_of, format_process),
	KEY("function", "Function", KEY_OF_FUNCTION, NEEDS_SYMBOLS, function_of, format_function),
	KEY("host", "Host", KEY_OF_ENTRY, NEEDS_HOSTS, host_of, format_text),
	KEY("file", "File", KEY_OF_ENTRY, NEEDS_FILES, file_of, format_text),
	KEY("stack", "Stack", KEY_OF_ENTRY, NEEDS_STACKS, stack_of, format_text),
	{ "tier", "Tier", KEY_OF_SITE, NEEDS_SYMBOLS, .value_of = tier_of, .format = format_text },

	KEY("dso_from", "Source Shared Object", KEY_OF_ENTRY, NEEDS_BRANCHES, dso_from,
	    format_text),
	KEY("dso_to", "Target Shared Object", KEY_OF_ENTRY, NEEDS_BRANCHES, dso_to, format_text),
	KEY("symbol_from", "Source Symbol", KEY_OF_ENTRY, BRANCH_SYMBOLS, symbol_from,
	    format_symbol),
	KEY("symbol_to", "Target Symbol", KEY_OF_ENTRY, BRANCH_SYMBOLS, symbol_to, format_symbol),
	KEY("mispredict", "Branch Mispredicted", KEY_OF_ENTRY, NEEDS_BRANCHES, mispredict_of,
	    format_text),

	MEASURE("overhead", "Overhead", KEY_SHARE, self_period),
	MEASURE("overhead_children", "Children", KEY_SHARE, total_period),
	MEASURE("overhead_sys", "sys", KEY_SHARE, level_period[LEVEL_SYSTEM]),
	MEASURE("overhead_us", "usr", KEY_SHARE, level_period[LEVEL_USER]),
	MEASURE("overhead_guest_sys", "guest sys", KEY_SHARE, level_period[LEVEL_GUEST_SYSTEM]),
	MEASURE("overhead_guest_us", "guest usr", KEY_SHARE, level_period[LEVEL_GUEST_USER]),
	MEASURE("sample", "Samples", KEY_COUNT, self_samples),
	MEASURE("period", "Period", KEY_COUNT, self_period),
	{ 0 },
};
G_STATIC_ASSERT(G_N_ELEMENTS(sort_keys) - 1 <= MOST_SORT_KEYS); // A list can hold them all.
