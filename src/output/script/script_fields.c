#include "output/script/script_fields.h"

#include "dimension/observation.h"

#include "base/advice.h"

#define ORIGIN_FIELDS (FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT)
#define PLACE_FIELDS (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)

// At the index of their bit.
static const char *const flag_names[] = {
	"comm",
	"pid",
	"tid",
	"cpu",
	"misc",
	"time",
	"period",
	"event",
	"trace",
	"addr",
	"ip",
	"sym",
	"symoff",
	"dso",
	"dsoff",
	"srcline",
	"uregs",
	"brstack",
	"brstacksym",
	"iregs",
	"tod",
	"flags",
	"brstackoff",
	"srccode",
	"insn",
	"insnlen",
	"disasm",
	"brstackinsn",
	"brstackinsnlen",
	"brstackdisasm",
	NULL,
};

static const char *const fields_only_in_perf[] = {
	"bpf-output", "brcntr", "callindent", "ipc", "machine_pid", "metric", "synth", "vcpu", NULL,
};

static const char *const class_names[] = { "hw", "sw", "trace", "raw", "break", NULL };

static const struct {
	unsigned fields;
	uint64_t sample_type;
	const char *record_flag;
} requirements[] = {
	{ FIELD_PID | FIELD_TID, PERF_SAMPLE_TID, "perf record" },
	{ FIELD_CPU, PERF_SAMPLE_CPU, "--sample-cpu" },
	{ FIELD_TIME | FIELD_TOD, PERF_SAMPLE_TIME, "-T" },
	{ FIELD_ADDR, PERF_SAMPLE_ADDR, "-d" },
	{ FIELD_IREGS, PERF_SAMPLE_REGS_INTR, "-I" },
	{ FIELD_UREGS, PERF_SAMPLE_REGS_USER, "--user-regs" },
	{ BRANCH_FIELDS | PATH_FIELDS, PERF_SAMPLE_BRANCH_STACK, "-b" },
};

static int index_of(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++)
		if (strcmp(names[i], name) == 0)
			return i;
	return -1;
}

const char **script_field_names(void)
{
	GPtrArray *names = g_ptr_array_new();
	for (const char *const *name = flag_names; *name; name++)
		g_ptr_array_add(names, (void *)*name);
	for (const struct dimension *row = dimension_table; row->name; row++)
		if (row->field.place)
			g_ptr_array_add(names, (void *)row->name);
	g_ptr_array_add(names, NULL);
	return (const char **)g_ptr_array_free(names, FALSE);
}

// Adds nothing, and returns false, if there is no such field.
static bool add_named(struct field_set *set, const char *name)
{
	int bit = index_of(flag_names, name);
	const struct dimension *row = dimension_named(name);
	if (bit >= 0)
		set->flags |= 1U << bit;
	else if (row && row->field.place)
		dimension_list_add(&set->dimensions, row);
	else
		return false;
	return true;
}

static void change_set(struct field_set *set, const struct field_set *added,
		       const struct field_set *removed)
{
	set->flags = (set->flags | added->flags) & ~removed->flags;
	dimension_list_add_all(&set->dimensions, &added->dimensions);
	dimension_list_remove_all(&set->dimensions, &removed->dimensions);
}

static void change_more(struct field_change *change, const struct field_change *more)
{
	if (more->replaces_default) {
		*change = *more;
		return;
	}
	change_set(&change->added, &more->added, &more->removed);
	change_set(&change->removed, &more->removed, &more->added);
}

static struct error *parse_change(const char *list, struct field_change *ret, char **unknown)
{
	g_auto(GStrv) words = g_strsplit(list, ",", 0);
	bool has_signs = false, has_plain_names = false;
	for (char **word = words; *word; word++) {
		char sign = *g_strstrip(*word);
		if (!sign)
			continue;
		bool has_sign = sign == '+' || sign == '-';
		*(has_sign ? &has_signs : &has_plain_names) = true;
		const char *name = *word + has_sign;
		struct field_change one = { 0 };
		if (add_named(sign == '-' ? &one.removed : &one.added, name)) {
			change_more(ret, &one);
		} else if (!g_strv_contains(fields_only_in_perf, name)) {
			*unknown = g_strdup(name);
			return error_usage("unknown field '%s'", name);
		} else if (sign != '-') {
			return error_usage("perf's field '%s' is not supported", name);
		}
	}
	if (has_signs && has_plain_names)
		return error_usage("%s %s: put + or - before every field, or before none",
				   setting_name(SETTING_FIELDS), list);
	ret->replaces_default = !has_signs;
	return NULL;
}

struct error *field_choice_apply(struct field_choice *choice, const char *text, char **unknown)
{
	const char *colon = strchr(text, ':');
	g_autofree char *class_name = colon ? g_strndup(text, (size_t)(colon - text)) : NULL;
	int only = colon ? index_of(class_names, class_name) : -1;
	if (colon && only < 0)
		return error_usage("%s %s: the kind of event is hw, sw, trace, raw or break",
				   setting_name(SETTING_FIELDS), text);
	struct field_change change = { 0 };
	struct error *err = parse_change(colon ? colon + 1 : text, &change, unknown);
	if (err)
		return err;
	if (!colon && change.replaces_default && !change.added.flags &&
	    !change.added.dimensions.count)
		return error_usage("%s needs at least one field", setting_name(SETTING_FIELDS));
	for (int kind = 0; kind < CLASS_COUNT; kind++)
		if (!colon || kind == only)
			change_more(&choice->of_class[kind], &change);
	return NULL;
}

static enum event_class class_of(const struct event *event)
{
	static const enum event_class classes[] = {
		[PERF_TYPE_HARDWARE] = CLASS_HW,      [PERF_TYPE_SOFTWARE] = CLASS_SW,
		[PERF_TYPE_TRACEPOINT] = CLASS_TRACE, [PERF_TYPE_HW_CACHE] = CLASS_HW,
		[PERF_TYPE_RAW] = CLASS_RAW,	      [PERF_TYPE_BREAKPOINT] = CLASS_BREAK,
	};
	return event->attr.type < G_N_ELEMENTS(classes) ? classes[event->attr.type] : CLASS_OTHER;
}

// perf2bolt goes on without memory accesses only if it finds these words.
static struct error *field_is_missing(const struct event_list *events, const char *name,
				      const char *record_flag)
{
	g_autofree char *attribute = g_ascii_strup(name, -1);
	struct error *err = error_format(
		"Samples for '%s' event do not have %s attribute set. Cannot print '%s' "
		"field. Record with %s",
		events->all.items[0].name, attribute, name, record_flag);
	err->is_as_in_perf = strcmp(name, "addr") == 0; // It has ways to make up some others.
	return err;
}

struct error *field_choice_check(const struct field_choice *choice, const struct event_list *events)
{
	struct field_set asked = { 0 };
	uint64_t recorded = 0;
	for (const struct event *event = events->all.items;
	     event < events->all.items + events->all.count; event++) {
		change_set(&asked, &choice->of_class[class_of(event)].added,
			   &(struct field_set){ 0 });
		recorded |= event->attr.sample_type;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(requirements); i++) {
		unsigned flags = asked.flags & requirements[i].fields;
		if (flags && !(recorded & requirements[i].sample_type))
			return field_is_missing(events, flag_names[__builtin_ctz(flags)],
						requirements[i].record_flag);
	}
	FOR_EACH_DIMENSION (row, &asked.dimensions)
		if (!dimension_is_in_any(row, events))
			return field_is_missing(events, row->name, row->record_flag);
	return NULL;
}

struct field_set field_choice_for(const struct field_choice *choice, const struct event *event,
				  bool shows_stack)
{
	enum event_class kind = class_of(event);
	const struct field_change *change = &choice->of_class[kind];
	struct field_set fields = { .flags = ORIGIN_FIELDS | FIELD_PERIOD | PLACE_FIELDS };
	if (change->replaces_default)
		fields.flags = 0;
	else if (kind == CLASS_TRACE)
		fields.flags = ORIGIN_FIELDS | FIELD_TRACE | (shows_stack ? PLACE_FIELDS : 0);
	change_set(&fields, &change->added, &change->removed);
	if (kind != CLASS_TRACE)
		fields.flags &= ~FIELD_TRACE;
	if (fields.flags & FIELD_DSOFF)
		fields.flags |= FIELD_DSO;
	for (size_t i = 0; i < G_N_ELEMENTS(requirements); i++)
		if (!(event->attr.sample_type & requirements[i].sample_type))
			fields.flags &= ~requirements[i].fields;
	FOR_EACH_DIMENSION (row, &change->added.dimensions)
		if (!dimension_is_recorded(row, event))
			dimension_list_remove(&fields.dimensions, row);
	return fields;
}
