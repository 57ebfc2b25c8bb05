#include "cli/options/keys_option.h"

#include "cli/options/suggest.h"
#include "load/input_fields.h"
#include "profile/rows/field_keys.h"

// Those of -s, those of -F and those that options add must all fit in one list.
#define MOST_TYPED_KEYS 100

static const char perfs_other_keys[] =
	"addr cache cgroup_id dso_size dtlb ipc_lbr memory op simd transaction "
	"weight1 weight2 weight3";

static struct error *unknown_key(const char *word)
{
	struct suggestion suggestion = { .typed = word };
	g_autoptr(GString) advice = g_string_new("choose from");
	for (const struct sort_key *key = sort_keys(); key->name; key++) {
		suggestion_consider(&suggestion, key->name);
		g_string_append_printf(advice, "%s %s", key == sort_keys() ? "" : ",", key->name);
	}
	g_auto(GStrv) others = g_strsplit(perfs_other_keys, " ", 0);
	if (g_strv_contains((const char *const *)others, word))
		return error_usage("perf's sort key '%s' is not supported; %s", word, advice->str);
	return suggestion_error(&suggestion, "sort key", advice->str);
}

static const struct sort_key *key_meant_by(const char *word)
{
	// Common fields, which would be taken for abbreviations of rare keys.
	if (g_strv_contains((const char *[]){ "addr", "block", "code", "data", "lock", "phys",
					      "ret", "sock", NULL },
			    word))
		return NULL;
	for (const struct sort_key *key = sort_keys(); key->name; key++)
		if (g_ascii_strncasecmp(key->name, word, strlen(word)) == 0)
			return key;
	return NULL;
}

// Only an input can tell whether a word that is no key is the name of a field.
static struct error *parse_key(const char *flag, const char *word, struct key_context context,
			       const struct sort_key **ret)
{
	*ret = key_meant_by(word);
	if (context.input &&
	    g_strv_contains((const char *[]){ "lat", "latency", "socket", "state", "type", NULL },
			    word) &&
	    input_has_field(context.input, word))
		*ret = NULL;
	if (context.fields_are_raw && *ret == sort_key_named("trace"))
		*ret = raw_trace_key();
	if (*ret)
		return NULL;
	SCOPED(error_destroy) struct error *unknown = error_wrap(unknown_key(word), "%s", flag);
	*ret = field_key_named(word, context.fields_are_raw,
			       strpbrk(word, "./") ? NULL : unknown->message);
	return *ret ? NULL : TAKE(unknown);
}

struct error *keys_parse(const char *flag, const char *text, const char *defaults,
			 struct key_context context, struct key_list *ret)
{
	*ret = key_list_of(!text || *text == '+' ? defaults : "");
	if (!text)
		return NULL;
	g_auto(GStrv) words = g_strsplit_set(text + (*text == '+'), ", \t", 0);
	unsigned count = 0;
	for (char **word = words; *word; word++) {
		if (!**word)
			continue;
		if (++count > MOST_TYPED_KEYS)
			return error_usage("%s takes at most %d keys", flag, MOST_TYPED_KEYS);
		const struct sort_key *key;
		struct error *err = parse_key(flag, *word, context, &key);
		if (err)
			return err;
		key_list_add(ret, key);
	}
	return ret->count ? NULL : error_usage("%s needs keys, as in comm,dso,symbol", flag);
}
