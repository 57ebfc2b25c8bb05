#include "base/run/filter.h"

#include <stdlib.h>

#include "base/advice.h"
#include "base/code/marks.h"
#include "base/code/tiers.h"
#include "base/files/text_file.h"
#include "base/run/filter_spelling.h"
#include "base/text.h"

#define LONGEST_MEANING 1000

// Each key fills one of the fields.
struct criterion {
	char *text; // NULL if the filter lacks the key.
	GHashTable *names;
	GHashTable
		*tagged; // From a function's name to an array of the `names` that add a tag to it.
	struct range_set numbers;   // Each plus 1, as an id may be -1.
	struct range_set addresses; // Those among the names of functions.
	GArray *times;		    // Of struct typed_time_range.
	regex_t *pattern;
	struct where *where;
};

struct filter {
	struct criterion criteria[FILTER_KEY_COUNT];
};

// The first comma that is not within a name's brackets, as in `map<int, int>`; else the end.
static const char *end_of_item(const char *text)
{
	int depth = 0;
	for (const char *at = text; *at; at++) {
		if (*at == ',' && depth <= 0)
			return at;
		depth += !!strchr("<([", *at) - !!strchr(">)]", *at);
	}
	return depth > 0 ? strchrnul(text, ',') : text + strlen(text); // As after `operator<`.
}

// Commas part the items; "file://PATH" stands for the lines of a file.
static struct error *parse_names(const char *text, struct criterion *criterion)
{
	criterion->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (const char *end; *text; text = end + (*end == ',')) {
		end = end_of_item(text);
		g_autofree char *item = g_strstrip(g_strndup(text, (size_t)(end - text)));
		g_auto(GStrv) lines = NULL;
		if (g_str_has_prefix(item, FILTER_LIST_PREFIX)) {
			struct error *err =
				text_file_read_lines(item + strlen(FILTER_LIST_PREFIX), &lines);
			if (err)
				return err;
		} else if (*item) {
			g_hash_table_add(criterion->names, TAKE(item));
		}
		for (char **line = lines; line && *line; line++)
			g_hash_table_add(criterion->names, g_strdup(*line));
	}
	return g_hash_table_size(criterion->names) ? NULL : error_usage("the list is empty");
}

static struct error *parse_functions(const char *text, struct criterion *criterion)
{
	struct error *err = parse_names(text, criterion);
	criterion->tagged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_ptr_array_unref);
	GHashTableIter names;
	g_hash_table_iter_init(&names, criterion->names);
	for (void *name; g_hash_table_iter_next(&names, &name, NULL);) {
		uint64_t address;
		if (g_str_has_prefix(name, "0x") &&
		    g_ascii_string_to_unsigned((char *)name + 2, 16, 0, UINT64_MAX, &address, NULL))
			range_set_add(&criterion->addresses, address, address);
		const char *tag = g_strrstr(name, " [");
		if (!tag)
			continue;
		g_autofree char *plain = g_strndup(name, (size_t)(tag - (char *)name));
		GPtrArray *list = g_hash_table_lookup(criterion->tagged, plain);
		if (!list)
			g_hash_table_insert(criterion->tagged, TAKE(plain),
					    list = g_ptr_array_new());
		g_ptr_array_add(list, name);
	}
	range_set_seal(&criterion->addresses);
	return err;
}

static bool parse_number(char *text, int64_t *ret)
{
	return g_ascii_string_to_signed(g_strstrip(text), 10, -1, INT32_MAX, ret, NULL);
}

static struct error *parse_numbers(const char *text, struct criterion *criterion)
{
	struct error *err = parse_names(text, criterion);
	if (err)
		return err;
	g_autofree const char **items =
		(const char **)g_hash_table_get_keys_as_array(criterion->names, NULL);
	for (const char **item = items; *item; item++) {
		g_autofree char *first = g_strdup(*item);
		char *dash = strchr(first + 1, '-');
		if (dash)
			*dash = '\0';
		int64_t from, to;
		if (!parse_number(first, &from) || !parse_number(dash ? dash + 1 : first, &to) ||
		    from > to)
			return error_usage("'%s' is neither a number nor a range such as 2-5",
					   *item);
		range_set_add(&criterion->numbers, (uint64_t)(from + 1), (uint64_t)(to + 1));
	}
	range_set_seal(&criterion->numbers);
	return NULL;
}

struct error *pattern_compile(const char *text, regex_t *ret)
{
	int failure = regcomp(ret, text, REG_EXTENDED | REG_NOSUB);
	if (!failure)
		return NULL;
	char cause[200];
	regerror(failure, ret, cause, sizeof(cause));
	return error_usage("'%s' is no regular expression: %s", text, cause);
}

static struct error *parse_pattern(const char *text, struct criterion *criterion)
{
	g_autofree regex_t *pattern = g_new(regex_t, 1);
	struct error *err = pattern_compile(text, pattern);
	if (!err)
		criterion->pattern = TAKE(pattern);
	return err;
}

static struct error *parse_times(const char *text, struct criterion *criterion)
{
	criterion->times = g_array_new(FALSE, FALSE, sizeof(struct typed_time_range));
	return time_ranges_parse(text, criterion->times);
}

static struct error *parse_where(const char *text, struct criterion *criterion)
{
	return where_parse(text, &criterion->where);
}

static const struct {
	enum setting setting;
	struct error *(*parse)(const char *text, struct criterion *criterion);
} keys[FILTER_KEY_COUNT] = {
	[FILTER_COMM] = { SETTING_COMMS, parse_names },
	[FILTER_DSO] = { SETTING_DSOS, parse_names },
	[FILTER_SYMBOL] = { SETTING_SYMBOLS, parse_functions },
	[FILTER_EVENT] = { SETTING_EVENTS, parse_names },
	[FILTER_HOST] = { SETTING_HOSTS, parse_names },
	[FILTER_FILE] = { SETTING_FILES, parse_names },
	[FILTER_PID] = { SETTING_PIDS, parse_numbers },
	[FILTER_TID] = { SETTING_TIDS, parse_numbers },
	[FILTER_CPU] = { SETTING_CPUS, parse_numbers },
	[FILTER_FOCUS] = { SETTING_FOCUS, parse_pattern },
	[FILTER_IGNORE] = { SETTING_IGNORE, parse_pattern },
	[FILTER_HIDE] = { SETTING_HIDE, parse_pattern },
	[FILTER_ONLY] = { SETTING_ONLY, parse_pattern },
	[FILTER_TIME] = { SETTING_TIME, parse_times },
	[FILTER_WHERE] = { SETTING_WHERE, parse_where },
	[FILTER_IGNORE_CALLEES] = { SETTING_IGNORE_CALLEES, parse_pattern },
};

struct error *filter_create(const char *const texts[FILTER_KEY_COUNT], struct filter **ret)
{
	SCOPED(filter_destroy) struct filter *filter = g_new0(struct filter, 1);
	for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++) {
		filter->criteria[key].text = g_strdup(texts[key]);
		struct error *err =
			texts[key] ? keys[key].parse(texts[key], &filter->criteria[key]) : NULL;
		if (err)
			return error_wrap(err, "%s", filter_key_name(key));
	}
	*ret = TAKE(filter);
	return NULL;
}

void filter_destroy(struct filter *filter)
{
	for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++) {
		struct criterion *criterion = &filter->criteria[key];
		g_clear_pointer(&criterion->names, g_hash_table_unref);
		g_clear_pointer(&criterion->tagged, g_hash_table_unref);
		range_set_deinit(&criterion->numbers);
		range_set_deinit(&criterion->addresses);
		g_clear_pointer(&criterion->times, g_array_unref);
		if (criterion->pattern)
			regfree(criterion->pattern);
		g_free(criterion->pattern);
		g_clear_pointer(&criterion->where, where_destroy);
		g_free(criterion->text);
	}
	g_free(filter);
}

const char *filter_key_name(enum filter_key key)
{
	return setting_name(keys[key].setting);
}

const char *filter_text(const struct filter *filter, enum filter_key key)
{
	return filter->criteria[key].text;
}

// Whether parse_names() would find just these in `list`.
static bool reads_back(const char *list, char *const *names)
{
	for (; *names; names++) {
		const char *end = end_of_item(list);
		if ((size_t)(end - list) != strlen(*names) ||
		    g_str_has_prefix(list, FILTER_LIST_PREFIX))
			return false;
		list = end + (*end == ',');
	}
	return true;
}

static char *spell_names(GHashTable *set)
{
	unsigned count;
	g_autofree char **names = (char **)g_hash_table_get_keys_as_array(set, &count);
	qsort(names, count, sizeof(*names), compare_strings);
	g_autofree char *list = g_strjoinv(",", names), *lines = g_strjoinv("\n", names);
	if (strlen(list) <= LONGEST_MEANING && reads_back(list, names))
		return TAKE(list);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, lines, -1);
	return g_strconcat("sha256:", digest, NULL);
}

char *filter_meaning(const struct filter *filter, enum filter_key key)
{
	const struct criterion *criterion = &filter->criteria[key];
	if (criterion->where)
		return where_meaning(criterion->where);
	if (criterion->times)
		return spell_times(criterion->times);
	if (criterion->numbers.ranges.count)
		return spell_numbers(&criterion->numbers);
	return criterion->names ? spell_names(criterion->names) : g_strdup(criterion->text);
}

bool filter_has(const struct filter *filter, enum filter_key key)
{
	return filter->criteria[key].text != NULL;
}

bool filter_is_empty(const struct filter *filter)
{
	for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++)
		if (filter_has(filter, key))
			return false;
	return true;
}

const char *filter_only_name(const struct filter *filter, enum filter_key key)
{
	GHashTable *names = filter->criteria[key].names;
	if (!names || g_hash_table_size(names) != 1)
		return NULL;
	g_autofree void **only = g_hash_table_get_keys_as_array(names, NULL);
	return only[0];
}

bool filter_reads_frames(const struct filter *filter)
{
	return filter_has(filter, FILTER_FOCUS) || filter_has(filter, FILTER_IGNORE) ||
	       filter_has(filter, FILTER_HIDE) || filter_has(filter, FILTER_ONLY) ||
	       filter_has(filter, FILTER_IGNORE_CALLEES);
}

bool filter_admits_name(const struct filter *filter, enum filter_key key, const char *name)
{
	GHashTable *names = filter->criteria[key].names;
	return !names || (name && g_hash_table_contains(names, name));
}

bool filter_admits_function(const struct filter *filter, const char *name,
			    const struct declaration *declaration)
{
	if (filter_admits_name(filter, FILTER_SYMBOL, name))
		return true;
	if (!name)
		return false;
	const char *ending = g_strrstr(name, " [");
	if (ending && is_name_mark(ending)) {
		g_autofree char *unmarked = g_strndup(name, (size_t)(ending - name));
		return filter_admits_name(filter, FILTER_SYMBOL, unmarked);
	}
	g_autofree char *untiered = name_without_tier(name);
	if (untiered)
		return filter_admits_name(filter, FILTER_SYMBOL, untiered);
	const GPtrArray *tagged = g_hash_table_lookup(filter->criteria[FILTER_SYMBOL].tagged, name);
	for (unsigned i = 0; tagged && i < tagged->len; i++)
		if (is_name_with_tag(tagged->pdata[i], name, declaration))
			return true;
	return false;
}

bool filter_lists_address(const struct filter *filter, uint64_t first, uint64_t last)
{
	return range_set_meets(&filter->criteria[FILTER_SYMBOL].addresses, first, last);
}

bool filter_admits_number(const struct filter *filter, enum filter_key key, int64_t number)
{
	const struct criterion *criterion = &filter->criteria[key];
	return !criterion->text || range_set_holds(&criterion->numbers, (uint64_t)(number + 1));
}

bool filter_admits_event(const struct filter *filter, const char *name)
{
	if (filter_admits_name(filter, FILTER_EVENT, name))
		return true;
	// "cycles" also names "cycles:ppp".
	const char *colon = strrchr(name, ':');
	bool has_modifiers = colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWebR")];
	// And "kmem:kmalloc" names "kmem:kmalloc.bytes_req", which one of its fields weighs.
	const char *end = has_modifiers ? colon : colon ? strrchr(colon, '.') : NULL;
	g_autofree char *plain = end ? g_strndup(name, (size_t)(end - name)) : NULL;
	return filter_admits_name(filter, FILTER_EVENT, plain);
}

bool filter_admits_input(const struct filter *filter, const char *host, const char *path)
{
	const char *slash = strrchr(path, '/');
	return filter_admits_name(filter, FILTER_HOST, host) &&
	       (filter_admits_name(filter, FILTER_FILE, path) ||
		filter_admits_name(filter, FILTER_FILE, slash ? slash + 1 : NULL));
}

bool filter_admits_module(const struct filter *filter, const struct module *module)
{
	return filter_admits_name(filter, FILTER_DSO, module->short_name) ||
	       filter_admits_name(filter, FILTER_DSO, module->path);
}

bool filter_matches(const struct filter *filter, enum filter_key key, const char *name)
{
	const regex_t *pattern = filter->criteria[key].pattern;
	if (!pattern || !name)
		return false;
	g_autofree char *untiered = name_without_tier(name); // As most views show it.
	return regexec(pattern, name, 0, NULL, 0) == 0 ||
	       (untiered && regexec(pattern, untiered, 0, NULL, 0) == 0);
}

const GArray *filter_times(const struct filter *filter)
{
	return filter->criteria[FILTER_TIME].times;
}

const struct where *filter_where(const struct filter *filter)
{
	return filter->criteria[FILTER_WHERE].where;
}
