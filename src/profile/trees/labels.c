#include "profile/trees/labels.h"

#include "base/code/frame_kind.h"
#include "base/text.h"
#include "base/threads/parallel_sort.h"
#include "profile/functions/identity.h"
#include "profile/functions/renamed_binaries.h"
#include "profile/waits/waiting_code.h"

#define DRAFTS_PER_TASK 512

// One function, thread name, event or mark, before equal ones are joined.
struct draft {
	struct label label;
	const char *binary; // What tells it from its namesakes.
	enum side side;
	uint32_t index; // Into the table's `indexes`.
};

struct drafts {
	struct draft *items;
	uint32_t count;
	label_rewriter *rewrite;
	struct arena *names; // By worker.
};

static enum label_kind kind_of(const struct profile_function *function)
{
	enum thread_state state;
	if (module_tells_state(function->module, &state))
		return LABEL_RUNNING + state;
	if (module_tells_waker(function->module))
		return LABEL_WAKER;
	enum frame_kind kind = frame_kind_of(function->module);
	if (kind == FRAME_KERNEL)
		return function->is_inlined ? LABEL_KERNEL_INLINED : LABEL_KERNEL;
	if (kind == FRAME_GENERATED)
		return LABEL_JIT;
	return function->is_inlined ? LABEL_INLINED : LABEL_USER;
}

static const char *binary_of(const struct label *label)
{
	return label->module ? module_lasting_name(label->module) : "";
}

static void add_draft(struct drafts *drafts, enum side side, struct label label)
{
	drafts->items[drafts->count] =
		(struct draft){ label, binary_of(&label), side, drafts->count };
	drafts->count++;
}

// A function's source file is that of its lowest address: later ones may be a macro's.
static void find_sources(const struct profile *profile, struct draft *functions)
{
	uint64_t *lowest = g_new(uint64_t, profile->function_count);
	for (uint32_t i = 0; i < profile->location_count; i++) {
		const struct profile_location *at = &profile->locations[i];
		for (uint32_t depth = 0; at->module && depth < at->frame_count; depth++) {
			const struct profile_frame *frame = &at->frames[depth];
			const char **source = &functions[frame->function].label.source;
			if (frame->file &&
			    (!*source || (COMPARE(at->offset, lowest[frame->function])
						  ?: strcmp(frame->file, *source)) < 0)) {
				*source = frame->file;
				lowest[frame->function] = at->offset;
			}
		}
	}
	g_free(lowest);
}

static void draft_profile(struct label_table *table, struct drafts *drafts, enum side side,
			  const struct profile *profile)
{
	struct draft *functions = drafts->items + drafts->count;
	bool is_wall = profile_has(profile, DIMENSION(STATE));
	table->of_function[side] = table->indexes + drafts->count;
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct profile_function *function = &profile->functions[i];
		add_draft(drafts, side,
			  (struct label){ .name = function->name,
					  .kind = kind_of(function),
					  .module = function->module,
					  .is_of_runtime =
						  is_wall && function_is_passed_over(function) });
	}
	find_sources(profile, functions);
	table->of_comm[side] = table->indexes + drafts->count;
	for (uint32_t i = 0; i < profile->text_count; i++)
		add_draft(drafts, side, (struct label){ profile->texts[i], .kind = LABEL_THREAD });
}

static void match_builds(struct drafts *drafts, const struct label_table *table,
			 const struct profile *const profiles[SIDE_COUNT])
{
	g_autoptr(GHashTable) renamed = renamed_binaries(profiles[SIDE_BASE], profiles[SIDE_SHOWN]);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct draft *draft = drafts->items + (table->of_function[side] - table->indexes);
		for (uint32_t i = 0; i < profiles[side]->function_count; i++, draft++) {
			struct function_identity identity = function_identity(
				&profiles[side]->functions[i], SAME_ACROSS_BUILDS);
			draft->label.name = identity.name;
			draft->binary = name_in_baseline(side == SIDE_SHOWN ? renamed : NULL,
							 identity.binary);
		}
	}
}

static void draft_marks(struct label_table *table, struct drafts *drafts,
			const struct profile *shown)
{
	table->of_event = table->indexes + drafts->count;
	for (uint32_t i = 0; i < shown->event_count; i++)
		add_draft(drafts, SIDE_SHOWN,
			  (struct label){ shown->events[i].name, .kind = LABEL_EVENT, .event = i });
	table->of_end = table->indexes + drafts->count;
	for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
		add_draft(drafts, SIDE_SHOWN,
			  (struct label){ stack_end_name(end), .kind = LABEL_INCOMPLETE });
	add_draft(drafts, SIDE_SHOWN, (struct label){ "[other threads]", .kind = LABEL_THREAD });
	add_draft(drafts, SIDE_SHOWN, (struct label){ "[folded]", .kind = LABEL_FOLDED });
}

void label_spell_text(const char *text, GString *out)
{
	// XML has no place for the first two, and JavaScript ends a line at the others.
	static const char *const troublesome[][2] = {
		{ "\ufffe", "\\xef\\xbf\\xbe" },
		{ "\uffff", "\\xef\\xbf\\xbf" },
		{ "\u2028", "\\xe2\\x80\\xa8" },
		{ "\u2029", "\\xe2\\x80\\xa9" },
	};
	g_autofree char *printable = text_printable(text);
	g_string_assign(out, printable);
	for (size_t i = 0; i < G_N_ELEMENTS(troublesome); i++)
		g_string_replace(out, troublesome[i][0], troublesome[i][1], 0);
}

static void spell_name(const struct label *label, GString *out)
{
	label_spell_text(label->name ?: binary_of(label), out);
	if (label->kind == LABEL_INCOMPLETE)
		g_string_append_c(g_string_prepend(out, "[incomplete: "), ']');
	else if (!out->len)
		g_string_assign(out, UNKNOWN_NAME);
	else if (!label->name && out->str[0] != '[')
		g_string_append_c(g_string_prepend_c(out, '['), ']');
}

static void spell_names(void *context, size_t task, unsigned worker)
{
	struct drafts *drafts = context;
	g_autoptr(GString) name = g_string_new(NULL);
	FOR_EACH_IN_TASK (i, task, DRAFTS_PER_TASK, drafts->count) {
		struct label *label = &drafts->items[i].label;
		spell_name(label, name);
		if (drafts->rewrite)
			drafts->rewrite(name);
		if (drafts->rewrite && label->kind != LABEL_EVENT) {
			*label = (struct label){ 0 };
			drafts->items[i].binary = "";
		}
		label->name = arena_strdup(&drafts->names[worker], name->str);
	}
}

static int compare_identities(const struct draft *left, const struct draft *right)
{
	const struct label *a = &left->label, *b = &right->label;
	return COMPARE(a->kind == LABEL_EVENT, b->kind == LABEL_EVENT) ?: COMPARE(a->event, b->event) ?:
	       strcmp(a->name, b->name) ?: COMPARE(a->kind, b->kind) ?:
	       strcmp(left->binary, right->binary);
}

// Of drafts with one identity, the first speaks for all.
static int compare_drafts(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const struct draft *left = a, *right = b;
	int order = compare_identities(left, right) ?: COMPARE(left->side, right->side);
	if (order || !left->label.module)
		return order;
	return COMPARE(!left->label.source, !right->label.source) ?:
	       g_strcmp0(left->label.source, right->label.source) ?:
	       module_compare(left->label.module, right->label.module);
}

static void join_drafts(struct label_table *table, const struct drafts *drafts)
{
	const struct draft *speaker = NULL;
	for (uint32_t i = 0; i < drafts->count; i++) {
		const struct draft *draft = &drafts->items[i];
		if (!speaker || compare_identities(speaker, draft)) {
			speaker = draft;
			table->labels[table->count++] = draft->label;
		}
		if (draft->side == speaker->side && draft->label.source &&
		    g_strcmp0(draft->label.source, speaker->label.source))
			table->labels[table->count - 1].has_more_sources = true;
		table->indexes[draft->index] = table->count - 1;
	}
}

struct label_table *label_table_create(struct pool *pool,
				       const struct profile *const profiles[SIDE_COUNT],
				       label_rewriter *rewrite)
{
	size_t most = profiles[SIDE_SHOWN]->event_count + STACK_END_COUNT + 2;
	for (enum side side = 0; side < SIDE_COUNT && profiles[side]; side++)
		most += profiles[side]->function_count + profiles[side]->text_count;
	struct label_table *table = g_new0(struct label_table, 1);
	table->labels = g_new(struct label, most);
	table->indexes = g_new(uint32_t, most);
	struct drafts drafts = {
		.items = g_new(struct draft, most),
		.rewrite = rewrite,
		.names = g_new0(struct arena, pool_size(pool)),
	};
	for (enum side side = 0; side < SIDE_COUNT && profiles[side]; side++)
		draft_profile(table, &drafts, side, profiles[side]);
	if (profiles[SIDE_BASE])
		match_builds(&drafts, table, profiles);
	draft_marks(table, &drafts, profiles[SIDE_SHOWN]);

	pool_for(pool, pool_task_count(most, DRAFTS_PER_TASK), spell_names, &drafts);
	parallel_sort(pool, drafts.items, most, sizeof(struct draft), compare_drafts, NULL);
	join_drafts(table, &drafts);
	table->other_threads = table->indexes[most - 2];
	table->folded = table->indexes[most - 1];

	for (unsigned worker = 0; worker < pool_size(pool); worker++)
		arena_adopt(&table->names, &drafts.names[worker]);
	g_free(drafts.names);
	g_free(drafts.items);
	return table;
}

void label_table_destroy(struct label_table *table)
{
	arena_deinit(&table->names);
	g_free(table->indexes);
	g_free(table->labels);
	g_free(table);
}

const char *label_kind_name(enum label_kind kind)
{
	static const char *const names[LABEL_KIND_COUNT] = {
		[LABEL_USER] = "user",
		[LABEL_INLINED] = "inlined",
		[LABEL_KERNEL] = "kernel",
		[LABEL_KERNEL_INLINED] = "kernel-inlined",
		[LABEL_JIT] = "jit",
		[LABEL_THREAD] = "thread",
		[LABEL_INCOMPLETE] = "incomplete",
		[LABEL_FOLDED] = "folded",
		[LABEL_EVENT] = "event",
		[LABEL_WAKER] = "waker",
		[LABEL_RUNNING] = "running",
		[LABEL_RUNNABLE] = "runnable",
		[LABEL_SLEEPING] = "sleeping",
		[LABEL_UNINTERRUPTIBLE] = "uninterruptible",
		[LABEL_SLEEPING_UNSPLIT] = "sleeping-unsplit",
		[LABEL_UNINTERRUPTIBLE_UNSPLIT] = "uninterruptible-unsplit",
		[LABEL_SLEEPING_UNMEASURED] = "sleeping-unmeasured",
		[LABEL_UNINTERRUPTIBLE_UNMEASURED] = "uninterruptible-unmeasured",
		[LABEL_UNKNOWN_STATE] = "unknown",
	};
	return names[kind];
}
