#include "output/pgo/source_names.h"

#include <stdlib.h>

#include "symcache/symbols/demangle.h"

#define LEAST_PERCENT_OF_NAME 90

// Whether it starts as the count of a call target does, before the next target.
static bool looks_like_count(const char *text)
{
	size_t digits = *text == ':' ? strspn(text + 1, "0123456789") : 0;
	return digits && text[1 + digits] == ' ';
}

// In LLVM's text a line end would start a line of the name's choosing, and these first characters
// start something else than a function.
bool is_writable_name(const char *name)
{
	if (!name || !*name || g_ascii_isdigit(*name) || strchr(" #[!", *name))
		return false;
	for (; *name; name++)
		if (g_ascii_iscntrl(*name) || looks_like_count(name))
			return false;
	return true;
}

// NULL if the symbol is of no cold part.
static const char *cold_suffix(const char *symbol)
{
	return strstr(symbol, ".cold") ?: strstr(symbol, ".__part.");
}

static void add_function(struct source_names *names, struct counted_function counted)
{
	const char *symbol = counted.symbol->name;
	*VECTOR_PUSH(&names->all) = (struct named_function){
		.counted = counted,
		.role = cold_suffix(symbol)	   ? SYMBOL_IS_COLD_PART
			: strstr(symbol, ".part.") ? SYMBOL_IS_SPLIT_BODY
						   : SYMBOL_IS_ENTRY,
	};
}

// A compiler takes a line that the profile lacks for unknown, and one with the count 0 for cold.
static void add_idle_cold_parts(struct source_names *names, const struct code_profile *code)
{
	g_autoptr(GHashTable) counted = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < code->functions.count; i++)
		g_hash_table_add(counted, (char *)code->functions.items[i].symbol->name);
	size_t count;
	const struct program_function *all = program_functions(code->program, &count);
	for (size_t i = 0; i < count; i++) {
		const char *suffix = cold_suffix(all[i].name);
		if (!suffix || g_hash_table_contains(counted, all[i].name))
			continue;
		g_autofree char *owner = g_strndup(all[i].name, (size_t)(suffix - all[i].name));
		if (g_hash_table_contains(counted, owner))
			add_function(names, (struct counted_function){ .symbol = &all[i] });
	}
}

struct naming {
	struct program *program;
	struct named_function *all; // A task writes one.
};

static void read_name(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct naming *naming = context;
	struct named_function *function = &naming->all[index];
	struct compiler_frames frames = { 0 };
	program_frames(naming->program, function->counted.symbol->start, &frames);
	if (frames.list.count && frames.list.items[frames.list.count - 1].start_line)
		function->name = frames.list.items[frames.list.count - 1].name;
	g_free(frames.list.items);
}

// gcc writes no linkage name for a function that other files cannot see.
static const char *linkage_name(const struct named_function *function, struct arena *arena)
{
	const char *symbol = function->counted.symbol->name;
	if (!function->name || is_mangled(function->name) || !is_mangled(symbol))
		return function->name;
	g_autofree char *stem = g_strndup(symbol, strcspn(symbol, "."));
	return arena_strdup(arena, stem);
}

static int compare_functions(const void *left, const void *right)
{
	const struct named_function *a = left, *b = right;
	return strcmp(a->name, b->name) ?: COMPARE(a->counted.symbol, b->counted.symbol);
}

// The parts of a function, and the copies that several files compile from a header, have one file.
static const char *file_of(struct program *program, const struct named_function *function)
{
	const struct declaration *declaration =
		program_declaration(program, function->counted.symbol->start);
	return declaration && declaration->file ? declaration->file : "";
}

// Of the `count` symbols of one name: the file that has nearly all their samples, or NULL.
static const char *dominant_file(struct program *program, const struct named_function *symbols,
				 size_t count)
{
	g_autoptr(GHashTable) sums = g_hash_table_new(g_str_hash, g_str_equal);
	const char *leader = NULL;
	size_t most = 0, total = 0;
	for (size_t i = 0; i < count; i++) {
		const char *file = file_of(program, &symbols[i]);
		size_t sum = GPOINTER_TO_SIZE(g_hash_table_lookup(sums, file)) +
			     symbols[i].counted.samples;
		g_hash_table_insert(sums, (char *)file, GSIZE_TO_POINTER(sum));
		total += symbols[i].counted.samples;
		if (sum >= most) {
			most = sum;
			leader = file;
		}
	}
	return 100 * most >= LEAST_PERCENT_OF_NAME * total ? leader : NULL;
}

// A compiler finds a profile by the name alone, and the sum for different functions fits none.
static void drop_namesakes(struct source_names *names, struct program *program)
{
	struct named_function *all = names->all.items;
	size_t kept = 0;
	for (size_t at = 0, end = 0; at < names->all.count;) {
		while (end < names->all.count && strcmp(all[end].name, all[at].name) == 0)
			end++;
		bool is_alone = end - at == 1;
		const char *file = is_alone ? NULL : dominant_file(program, all + at, end - at);
		for (; at < end; at++)
			if (is_alone || g_strcmp0(file_of(program, &all[at]), file) == 0)
				all[kept++] = all[at];
			else if (all[at].counted.samples && !names->shared_name)
				names->shared_name = all[at].name;
	}
	names->all.count = kept;
}

void source_names_init(struct source_names *names, struct pool *pool,
		       const struct code_profile *code, struct arena *arena)
{
	*names = (struct source_names){ .by_symbol = g_hash_table_new(NULL, NULL) };
	for (size_t i = 0; i < code->functions.count; i++)
		add_function(names, code->functions.items[i]);
	add_idle_cold_parts(names, code);
	struct named_function *all = names->all.items;
	pool_for(pool, names->all.count, read_name, &(struct naming){ code->program, all });

	size_t kept = 0;
	for (size_t i = 0; i < names->all.count; i++) {
		all[i].name = linkage_name(&all[i], arena);
		if (is_writable_name(all[i].name))
			all[kept++] = all[i];
	}
	names->all.count = kept;
	if (kept)
		qsort(all, kept, sizeof(*all), compare_functions);
	drop_namesakes(names, code->program);
	for (size_t i = 0; i < names->all.count; i++)
		g_hash_table_insert(names->by_symbol, (void *)all[i].counted.symbol, &all[i]);
}

void source_names_deinit(struct source_names *names)
{
	g_hash_table_unref(names->by_symbol);
	g_free(names->all.items);
}
