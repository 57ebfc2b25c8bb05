#include "output/pgo/binary_match.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/advice.h"
#include "base/files/path_status.h"
#include "symcache/find/deleted_files.h"

#define MOST_LISTED_BINARIES 3

// A recording has the name that links lead to.
static bool has_name_of(const struct module *module, const char *path)
{
	g_autofree char *recorded = path_before_deletion(module->path);
	g_autofree char *real_path = realpath(path, NULL);
	return strcmp(basename(recorded), basename(path)) == 0 ||
	       (real_path && strcmp(basename(recorded), basename(real_path)) == 0);
}

static bool name_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return !stat(a, &first) && !stat(b, &second) && is_same_file(&first, &second);
}

// Without a build id there is only evidence against it: a rebuild since, or another layout.
static bool is_disproved(struct symcache *cache, const struct program *program,
			 const struct module *module)
{
	struct module_file file = symcache_module_file(cache, module);
	if (file.state == FILE_OF_OTHER_BUILD && file.verdict == VERDICT_CHANGED && file.path &&
	    name_same_file(file.path, program_facts(program)->path))
		return true;
	const struct file_evidence *evidence = &module->evidence;
	return evidence->inode && evidence->size &&
	       !program_holds_mapping(program, evidence->offset, evidence->size);
}

enum binary_match binary_match(struct symcache *cache, const struct program *program,
			       const struct module *module)
{
	const struct program_facts *facts = program_facts(program);
	struct build_id id = symcache_build_id(cache, module);
	if (build_id_matches(&id, &facts->build_id))
		return MATCH_SAME;
	if (!has_name_of(module, facts->path))
		return MATCH_NONE;
	return id.size || is_disproved(cache, program, module) ? MATCH_OTHER_BUILD : MATCH_SAME;
}

// The modules that are one file.
struct binary {
	const struct module *module; // The first by content.
	struct build_id id;
	uint64_t samples;
};

struct binaries {
	GArray *all; // Of struct binary, the most sampled first.
	uint64_t samples;
};

static int compare_identities(const void *left, const void *right)
{
	const struct binary *a = left, *b = right;
	return memcmp(&a->id, &b->id, sizeof(a->id)) ?: module_compare(a->module, b->module);
}

static int compare_samples(const void *left, const void *right)
{
	const struct binary *a = left, *b = right;
	return COMPARE(b->samples, a->samples) ?: compare_identities(a, b);
}

static bool are_one_file(const struct binary *a, const struct binary *b)
{
	return a->id.size || b->id.size ? build_id_matches(&a->id, &b->id)
					: strcmp(a->module->path, b->module->path) == 0;
}

static struct binaries list_binaries(struct symcache *cache, const struct code_counts *counts)
{
	g_autoptr(GArray) modules = g_array_new(FALSE, FALSE, sizeof(struct binary));
	for (unsigned i = 0; i < counts->all->len; i++) {
		const struct module_counts *of = counts->all->pdata[i];
		if (of->module && of->samples)
			g_array_append_val(
				modules,
				((struct binary){ of->module, symcache_build_id(cache, of->module),
						  of->samples }));
	}
	g_array_sort(modules, compare_identities);
	struct binaries list = { .all = g_array_new(FALSE, FALSE, sizeof(struct binary)) };
	struct binary *last = NULL;
	for (unsigned i = 0; i < modules->len; i++) {
		const struct binary *next = &g_array_index(modules, struct binary, i);
		list.samples += next->samples;
		if (last && are_one_file(last, next)) {
			last->samples += next->samples;
			continue;
		}
		g_array_append_val(list.all, *next);
		last = &g_array_index(list.all, struct binary, list.all->len - 1);
	}
	g_array_sort(list.all, compare_samples);
	return list;
}

// For g_free().
static char *spell_binaries(const struct binaries *list)
{
	GString *text = g_string_new(NULL);
	for (unsigned i = 0; i < MIN(list->all->len, MOST_LISTED_BINARIES); i++) {
		const struct binary *binary = &g_array_index(list->all, struct binary, i);
		g_string_append_printf(text, "%s%s (%.0f%%)", i ? ", " : "", binary->module->path,
				       100.0 * (double)binary->samples / (double)list->samples);
	}
	return g_string_free(text, FALSE);
}

struct error *binary_that_dominates(struct symcache *cache, const struct code_counts *counts,
				    const char **ret)
{
	struct binaries list = list_binaries(cache, counts);
	g_autoptr(GArray) all = list.all;
	if (!all->len)
		return error_format("no sample is in a program or a shared library; record one");
	const struct binary *first = &g_array_index(all, struct binary, 0);
	g_autofree char *names = spell_binaries(&list);
	if (first->samples <= 2 * (list.samples - first->samples))
		return error_format("no one binary dominates among %s%s", names,
				    advice_text(ADVICE_NAME_BINARY));
	struct module_file file = symcache_module_file(cache, first->module);
	if (file.state != FILE_USED || !file.path)
		return error_format("most samples are in %s, which %s%s", first->module->path,
				    file.state == FILE_OF_OTHER_BUILD
					    ? "is not the file that ran any more"
					    : "cannot be read",
				    advice_text(ADVICE_NAME_BINARY));
	*ret = file.path;
	return NULL;
}

static struct error *other_build_error(struct symcache *cache, const struct program *program,
				       const struct module *module)
{
	const struct program_facts *facts = program_facts(program);
	struct build_id id = symcache_build_id(cache, module);
	char own[BUILD_ID_TEXT_SIZE], recorded[BUILD_ID_TEXT_SIZE];
	g_autofree char *reason =
		id.size ? g_strdup_printf("its build id is %s, and the recording has %s",
					  facts->build_id.size
						  ? build_id_format(&facts->build_id, own)
						  : "missing",
					  build_id_format(&id, recorded))
			: g_strdup("it has changed since");
	return error_format("%s is not the build that was recorded: %s; name the file that ran, or "
			    "record this one",
			    facts->path, reason);
}

static struct error *no_samples_error(struct symcache *cache, const struct program *program,
				      const struct code_counts *counts)
{
	struct binaries list = list_binaries(cache, counts);
	g_autoptr(GArray) all = list.all;
	g_autofree char *names = spell_binaries(&list);
	return error_format("%s got no samples; record it at work%s%s",
			    program_facts(program)->path, all->len ? ", or choose among " : "",
			    names);
}

struct error *binary_check_samples(struct symcache *cache, const struct program *program,
				   const struct code_counts *counts, struct warnings *warnings)
{
	uint64_t samples[MATCH_SAME + 1] = { 0 };
	const struct module *other = NULL;
	bool has_traces = false;
	for (unsigned i = 0; i < counts->all->len; i++) {
		const struct module_counts *of = counts->all->pdata[i];
		enum binary_match match =
			of->module ? binary_match(cache, program, of->module) : MATCH_NONE;
		samples[match] += of->samples;
		has_traces |= match == MATCH_SAME && of->traces.all.count;
		if (match == MATCH_OTHER_BUILD && (!other || module_compare(of->module, other) < 0))
			other = of->module;
	}
	if (!samples[MATCH_SAME] && !has_traces)
		return other ? other_build_error(cache, program, other)
			     : no_samples_error(cache, program, counts);
	warnings_count(warnings, WARNING_NOTICE, samples[MATCH_OTHER_BUILD],
		       "samples of other builds of %s are left out", program_facts(program)->path);
	return NULL;
}
