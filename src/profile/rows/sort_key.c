#include "profile/rows/sort_key.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/code/frame_kind.h"
#include "base/code/tiers.h"
#include "base/lasting_text.h"
#include "base/text.h"
#include "profile/rows/field_keys.h"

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

KEY_VALUE(thread_of)
{
	return (struct key_value){ (uint32_t)source->entry->labels.tid,
				   .text = source->profile->texts[source->entry->labels.comm] };
}

// Joins the threads of a pool, such as worker-1 and worker-2.
KEY_VALUE(comm_without_digits)
{
	g_autoptr(GString) name = g_string_new(NULL);
	const char *comm = source->profile->texts[source->entry->labels.comm];
	for (size_t i = 0; comm[i]; i++)
		if (!g_ascii_isdigit(comm[i]))
			g_string_append_c(name, comm[i]);
		else if (!g_ascii_isdigit(comm[i + 1]))
			g_string_append(name, "<N>");
	return text_value(lasting_text(name->str));
}

KEY_FORMAT(format_thread)
{
	buffer_printf(out, "%7" PRId32 ":", (int32_t)value->number);
	text_append_printable(out, value->text);
}

KEY_FORMAT(format_process)
{
	buffer_printf(out, "%7" PRId32, (int32_t)value->number);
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

KEY_VALUE(address_of)
{
	struct key_value value = symbol_of(source);
	value.number = code_site_displacement(&source->site);
	return value;
}

KEY_FORMAT(format_address)
{
	format_function(out, value, settings);
	if (value->text)
		buffer_printf(out, "+0x%" PRIx64, value->number);
}

KEY_VALUE(size_of)
{
	return (struct key_value){ .number = source->site.function->size };
}

KEY_FORMAT(format_size)
{
	if (value->number)
		buffer_printf(out, "%11" PRIu64, value->number);
	else
		buffer_printf(out, "%11s", "unknown");
}

// Keys of code that is the entry's own, whatever its stack holds, as the ends of a branch are.

static struct key_source source_at(const struct key_source *source, uint32_t location)
{
	const struct profile *profile = source->profile;
	const struct profile_location *place = &profile->locations[location];
	return (struct key_source){
		.settings = source->settings,
		.site = { &profile->functions[profile_real_function(profile, location)],
			  place->offset, place->frames->file, place->frames->line },
	};
}

KEY_VALUE(dso_from)
{
	struct key_source from = source_at(source, source->entry->labels.leaf);
	return dso_of(&from);
}

KEY_VALUE(symbol_from)
{
	struct key_source from = source_at(source, source->entry->labels.leaf);
	return symbol_of(&from);
}

KEY_VALUE(srcline_from)
{
	struct key_source from = source_at(source, source->entry->labels.leaf);
	return srcline_of(&from);
}

KEY_VALUE(address_from)
{
	struct key_source from = source_at(source, source->entry->labels.leaf);
	return address_of(&from);
}

struct sort_key sort_key_of(const struct dimension *dimension, const struct dimension_key *key)
{
	struct sort_key made = { key->name,
				 key->title,
				 KEY_OF_ENTRY,
				 dimension->needs,
				 .dimension = dimension,
				 .shows_total = key->shows == SHOWS_TOTAL };
	if (key->shows == SHOWS_MODULE) {
		made.value_of = dso_of;
		made.format = format_text;
	} else if (key->shows == SHOWS_FUNCTION) {
		made.needs |= NEEDS_SYMBOLS;
		made.value_of = symbol_of;
		made.format = format_symbol;
	}
	return made;
}

struct key_value sort_key_value(const struct sort_key *key, const struct key_source *source)
{
	if (key->field)
		return field_key_value(key, source);
	const struct dimension *dimension = key->dimension;
	if (!dimension || (key->value_of && dimension->type != LABEL_IS_CODE))
		return key->value_of(source);
	struct label_value label =
		profile_label(source->profile, &source->entry->labels, dimension);
	if (!key->value_of)
		return (struct key_value){ label.number, .text = label.text ?: dimension->missing };
	struct key_source code = source_at(source, (uint32_t)label.number);
	return key->value_of(&code);
}

void sort_key_format(const struct sort_key *key, struct buffer *out, const struct key_value *value,
		     const struct key_settings *settings)
{
	if (key->format)
		key->format(out, value, settings);
	else
		dimension_print(key->dimension, out,
				(struct label_value){ value->number, value->text },
				(struct label_style){ settings->nanoseconds });
}

char *period_format(uint64_t period, const struct profile_event *event, bool is_exact,
		    char text[PERIOD_TEXT_SIZE])
{
	static const char *const units[] = { "us", "ms", " s" };
	if (period == LARGEST_UNKNOWN) {
		g_strlcpy(text, "N/A", PERIOD_TEXT_SIZE);
	} else if (is_exact || !event->counts_time) {
		g_snprintf(text, PERIOD_TEXT_SIZE, "%" PRIu64, period);
	} else if (period < 1000) {
		g_snprintf(text, PERIOD_TEXT_SIZE, "%" PRIu64 " ns", period);
	} else {
		size_t unit = 0;
		double value = (double)period / 1000;
		for (; value >= 999.995 && unit + 1 < G_N_ELEMENTS(units); unit++)
			value /= 1000;
		g_snprintf(text, PERIOD_TEXT_SIZE, "%.2f %s", value, units[unit]);
	}
	return text;
}

#define KEY(name, title, kind, needs, value, text)                                                 \
	{                                                                                          \
		name, title, kind, needs, (kind) == KEY_OF_SITE, .value_of = value, .format = text \
	}
#define MEASURE(name, title, kind, field)                                                          \
	{                                                                                          \
		name, title, kind, .measure = offsetof(struct row_weight, field)                   \
	}
#define LATENCY(name, field)                                                                       \
	{                                                                                          \
		name, "Latency", KEY_SHARE, .dimension = DIMENSION(PARALLELISM),                   \
					    .measure = offsetof(struct row_weight, field)          \
	}
#define BRANCH_SYMBOLS (NEEDS_BRANCHES | NEEDS_SYMBOLS)

// The keys of dimensions come between these two tables.
static const struct sort_key first_keys[] = {
	{ "pid", "    Pid:Command", KEY_OF_ENTRY, .dimension = DIMENSION(TID),
	  .value_of = thread_of, .format = format_thread },
	KEY("dso", "Shared Object", KEY_OF_FUNCTION, 0, dso_of, format_text),
	KEY("symbol", "Symbol", KEY_OF_FUNCTION, NEEDS_SYMBOLS, symbol_of, format_symbol),
	KEY("parent", "Parent symbol", KEY_OF_ENTRY, NEEDS_SYMBOLS | NEEDS_STACKS, parent_of,
	    format_text),
	KEY("srcline", "Source:Line", KEY_OF_SITE, NEEDS_SYMBOLS, srcline_of, format_srcline),
	KEY("srcfile", "Source File", KEY_OF_SITE, NEEDS_SYMBOLS, srcfile_of, format_text),
	KEY("function", "Function", KEY_OF_FUNCTION, NEEDS_SYMBOLS, function_of, format_function),
	KEY("stack", "Stack", KEY_OF_ENTRY, NEEDS_STACKS, stack_of, format_text),
	{ "tier", "Tier", KEY_OF_SITE, NEEDS_SYMBOLS, .value_of = tier_of, .format = format_text },

	KEY("dso_from", "Source Shared Object", KEY_OF_ENTRY, NEEDS_BRANCHES, dso_from,
	    format_text),
	KEY("symbol_from", "Source Symbol", KEY_OF_ENTRY, BRANCH_SYMBOLS, symbol_from,
	    format_symbol),
};

static const struct sort_key last_keys[] = {
	{ "tgid", "   Tgid", KEY_OF_ENTRY, .dimension = DIMENSION(PID), .format = format_process },
	MEASURE("overhead", "Overhead", KEY_SHARE, self_period),
	MEASURE("overhead_children", "Children", KEY_SHARE, total_period),
	MEASURE("overhead_sys", "sys", KEY_SHARE, level_period[LEVEL_SYSTEM]),
	MEASURE("overhead_us", "usr", KEY_SHARE, level_period[LEVEL_USER]),
	MEASURE("overhead_guest_sys", "guest sys", KEY_SHARE, level_period[LEVEL_GUEST_SYSTEM]),
	MEASURE("overhead_guest_us", "guest usr", KEY_SHARE, level_period[LEVEL_GUEST_USER]),
	LATENCY("latency", self_latency),
	LATENCY("latency_children", total_latency),
	MEASURE("sample", "Samples", KEY_COUNT, self_samples),
	MEASURE("period", "Period", KEY_COUNT, self_period),
	MEASURE("count", "Count", KEY_COUNT, total_samples),
	{ "mean", "Mean", KEY_PERIOD, .measure = offsetof(struct row_weight, total_period),
	  .is_mean = true },
	MEASURE("max", "Max", KEY_PERIOD, largest),

	{ "symoff", "Symbol Offset", KEY_OF_SITE, NEEDS_SYMBOLS, .value_of = address_of,
	  .format = format_address },
	{ "symbol_size", "Symbol size", KEY_OF_SITE, NEEDS_SYMBOLS, .value_of = size_of,
	  .format = format_size },
	{ "srcline_from", "From Source:Line", KEY_OF_ENTRY, BRANCH_SYMBOLS, true,
	  .value_of = srcline_from, .format = format_srcline },
	{ "srcline_to", "To Source:Line", KEY_OF_ENTRY, BRANCH_SYMBOLS, true,
	  DIMENSION(BRANCH_TARGET), .value_of = srcline_of, .format = format_srcline },
	KEY("addr_from", "Source Address", KEY_OF_ENTRY, BRANCH_SYMBOLS, address_from,
	    format_address),
	{ "addr_to", "Target Address", KEY_OF_ENTRY, BRANCH_SYMBOLS, false,
	  DIMENSION(BRANCH_TARGET), .value_of = address_of, .format = format_address },
	{ "comm_nodigit", "CommandNoDigit", KEY_OF_ENTRY, .dimension = DIMENSION(COMM),
	  .value_of = comm_without_digits, .format = format_text },
};

static const struct sort_key *all_keys; // Written once, and never freed.

static void list_keys(void)
{
	GArray *keys = g_array_new(TRUE, FALSE, sizeof(struct sort_key));
	g_array_append_vals(keys, first_keys, G_N_ELEMENTS(first_keys));
	for (const struct dimension *row = dimension_table; row->name; row++) {
		for (size_t i = 0; i < G_N_ELEMENTS(row->keys) && row->keys[i].name; i++) {
			struct sort_key key = sort_key_of(row, &row->keys[i]);
			g_array_append_val(keys, key);
		}
	}
	g_array_append_vals(keys, last_keys, G_N_ELEMENTS(last_keys));
	all_keys = (void *)g_array_free(keys, FALSE);
}

const struct sort_key *sort_keys(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, list_keys);
	return all_keys;
}
