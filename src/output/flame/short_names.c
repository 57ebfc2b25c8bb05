#include "output/flame/short_names.h"

#include "base/threads/parallel_sort.h"
#include "base/vector.h"
#include "output/flame/name_parts.h"
#include "profile/functions/identity.h"

#define NAMES_PER_TASK 256
#define FAMILIES 64
#define MOST_TELLING_WORDS 3
#define ELLIPSIS "…"

struct draft {
	const struct label *label;
	struct short_name *result;
	char *text;
	struct stretch word; // How far its name has been compared with its lookalikes'.
	struct stretch telling[MOST_TELLING_WORDS];
	unsigned telling_count;
	unsigned family; // Texts that have an ending in common are in the same.
};

struct drafts {
	struct draft *items;
	size_t count;
};

static void append_stretch(GString *out, const char *start, const char *end)
{
	g_string_append_len(out, start, end - start);
}

static void append_detail(GString *out, const struct draft *draft, struct stretch detail)
{
	const char *at = detail.start;
	for (unsigned i = 0; i < draft->telling_count; i++) {
		struct stretch word = draft->telling[i];
		if (word.start < detail.start || word.start >= detail.end)
			continue;
		if (word.start > at)
			g_string_append(out, ELLIPSIS);
		append_stretch(out, word_without_scope(word).start, word.end);
		at = word.end;
	}
	if (at < detail.end)
		g_string_append(out, ELLIPSIS);
}

static void spell(struct draft *draft)
{
	const char *name = draft->label->name;
	GString *text = g_string_new(NULL);
	for (const char *at = name; *at;) {
		struct stretch detail = next_detail(name, at);
		append_stretch(text, at, detail.start);
		append_detail(text, draft, detail);
		at = detail.end;
	}
	g_free(draft->text);
	draft->text = g_string_free(text, FALSE);
}

static void spell_some(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct drafts *drafts = context;
	FOR_EACH_IN_TASK (i, task, NAMES_PER_TASK, drafts->count)
		spell(&drafts->items[i]);
}

static const char *binary_of(const struct draft *draft)
{
	return module_lasting_name(draft->label->module);
}

static int compare_texts(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const struct draft *left = a, *right = b;
	return strcmp(left->text, right->text) ?: strcmp(left->label->name, right->label->name) ?:
	       strcmp(binary_of(left), binary_of(right));
}

static int compare_words(const void *a, const void *b)
{
	struct stretch left = ((const struct draft *)a)->word,
		       right = ((const struct draft *)b)->word;
	return COMPARE(left.end - left.start, right.end - right.start)
		       ?: memcmp(left.start, right.start, (size_t)(left.end - left.start));
}

// Moves all on to the first word in which some differ. False if there is none.
static bool find_difference(struct drafts group)
{
	for (bool differ = false; !differ;) {
		for (size_t i = 0; i < group.count; i++) {
			group.items[i].word = next_word(group.items[i].word.end);
			differ |= compare_words(&group.items[0], &group.items[i]) != 0;
		}
		if (!differ && !*group.items[0].word.start)
			return false;
	}
	return true;
}

// Each keeps the word at which it parts from the others, and so on among those that have the same.
static void find_telling_words(struct drafts group)
{
	if (group.count < 2 || group.items[0].telling_count == MOST_TELLING_WORDS ||
	    !find_difference(group))
		return;
	qsort(group.items, group.count, sizeof(struct draft), compare_words);
	for (size_t first = 0, end = 0; first < group.count; first = end) {
		for (; end < group.count && !compare_words(&group.items[first], &group.items[end]);
		     end++)
			group.items[end].telling[group.items[end].telling_count++] =
				group.items[end].word;
		find_telling_words((struct drafts){ group.items + first, end - first });
	}
}

static void add_telling_words(struct drafts group)
{
	find_telling_words(group);
	for (size_t i = 0; i < group.count; i++)
		spell(&group.items[i]);
}

// What no word tells apart gets a number, and namesakes get their binary. An inlined copy and the
// function's own stay alike.
static void add_suffixes(struct drafts group)
{
	bool names_differ = false, binaries_differ = false;
	for (const struct draft *draft = group.items + 1; draft < group.items + group.count;
	     draft++) {
		if (strcmp(draft->label->name, draft[-1].label->name) != 0)
			names_differ = true;
		else if (strcmp(binary_of(draft), binary_of(draft - 1)) != 0)
			binaries_differ = true;
	}
	g_autoptr(GString) binary = g_string_new(NULL);
	for (size_t i = 0, number = 0; i < group.count; i++) {
		struct draft *draft = &group.items[i];
		GString *text = g_string_new(draft->text);
		number += !i || strcmp(draft->label->name, draft[-1].label->name) != 0;
		if (names_differ)
			g_string_append_printf(text, " #%zu", number);
		label_spell_text(binary_of(draft), binary);
		if (binaries_differ)
			g_string_append_printf(text, " (%s)", binary->str);
		g_free(draft->text);
		draft->text = g_string_free(text, FALSE);
	}
}

struct lookalikes {
	VECTOR(struct drafts) groups;
	void (*tell_apart)(struct drafts group);
};

static void tell_group_apart(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct lookalikes *lookalikes = context;
	lookalikes->tell_apart(lookalikes->groups.items[index]);
}

static void for_all_lookalikes(struct pool *pool, struct drafts drafts,
			       void (*tell_apart)(struct drafts))
{
	struct lookalikes lookalikes = { .tell_apart = tell_apart };
	parallel_sort(pool, drafts.items, drafts.count, sizeof(struct draft), compare_texts, NULL);
	for (size_t first = 0, end = 0; first < drafts.count; first = end) {
		while (end < drafts.count &&
		       !strcmp(drafts.items[first].text, drafts.items[end].text))
			end++;
		if (end - first > 1)
			*VECTOR_PUSH(&lookalikes.groups) =
				(struct drafts){ drafts.items + first, end - first };
	}
	pool_for(pool, lookalikes.groups.count, tell_group_apart, &lookalikes);
	g_free(lookalikes.groups.items);
}

static void find_families(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct drafts *drafts = context;
	FOR_EACH_IN_TASK (i, task, NAMES_PER_TASK, drafts->count) {
		const char *last = drafts->items[i].text;
		for (const char *rest; (rest = end_of_scope(last));)
			last = rest;
		drafts->items[i].family = g_str_hash(last) % FAMILIES;
	}
}

// `owners` maps each ending of a text to that text, or to NULL if several have it.
static void index_endings(const struct draft *draft, GHashTable *owners)
{
	for (const char *rest = draft->text; rest; rest = end_of_scope(rest)) {
		void *owner;
		bool is_shared = g_hash_table_lookup_extended(owners, rest, NULL, &owner) &&
				 g_strcmp0(owner, draft->text) != 0;
		g_hash_table_insert(owners, (void *)rest, is_shared ? NULL : draft->text);
	}
}

static void mark_scopes(const struct draft *draft, GHashTable *owners)
{
	GString *text = g_string_new(NULL);
	const char *rest = draft->text;
	for (const char *end; (end = end_of_scope(rest)); rest = end) {
		append_stretch(text, rest, end);
		g_string_append(text, SCOPE_END);
		draft->result->spare_scopes += g_hash_table_lookup(owners, end) != NULL;
	}
	draft->result->text = g_string_free(g_string_append(text, rest), FALSE);
}

static void mark_family(void *context, size_t family, unsigned worker G_GNUC_UNUSED)
{
	const struct drafts *drafts = context;
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < drafts->count; i++)
		if (drafts->items[i].family == family)
			g_ptr_array_add(members, &drafts->items[i]);
	for (unsigned i = 0; i < members->len; i++)
		index_endings(members->pdata[i], owners);
	for (unsigned i = 0; i < members->len; i++)
		mark_scopes(members->pdata[i], owners);
}

struct short_names short_names_create(struct pool *pool, const struct label_table *labels,
				      const uint32_t *ids, size_t count)
{
	struct short_names names = { g_new0(struct short_name, count), count };
	struct drafts drafts = { g_new(struct draft, count), 0 };
	for (size_t i = 0; i < count; i++) {
		const struct label *label = &labels->labels[ids[i]];
		if (label->module)
			drafts.items[drafts.count++] =
				(struct draft){ label, &names.items[i], .word.end = label->name };
		else
			names.items[i].text = g_strdup(label->name);
	}
	pool_for(pool, pool_task_count(drafts.count, NAMES_PER_TASK), spell_some, &drafts);
	for_all_lookalikes(pool, drafts, add_telling_words);
	for_all_lookalikes(pool, drafts, add_suffixes);
	pool_for(pool, pool_task_count(drafts.count, NAMES_PER_TASK), find_families, &drafts);
	pool_for(pool, FAMILIES, mark_family, &drafts);
	for (size_t i = 0; i < drafts.count; i++)
		g_free(drafts.items[i].text);
	g_free(drafts.items);
	return names;
}

void short_names_deinit(struct short_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		g_free(names->items[i].text);
	g_free(names->items);
}
