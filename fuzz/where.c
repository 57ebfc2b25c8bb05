// Reads the input as a condition of --where, and what follows a NUL as a saved list of fields to
// test. A condition's meaning must parse to itself, and hold for the same values.
#include "base/run/where.h"
#include "dimension/field_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool holds_for(const struct where *where, struct field_list fields)
{
	struct field_value values[WHERE_MOST_NAMES] = { 0 };
	for (unsigned i = 0; i < where->name_count; i++) {
		const struct listed_field *field = field_list_find(fields, where->names[i].text);
		if (field)
			values[i] = field->value;
	}
	return where_holds(where, values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	size_t start = MIN(strlen(text) + 1, size);
	g_autofree char *list = g_strndup((const char *)data + start, size - start);
	struct arena arena = { 0 };
	const struct field_list fields = field_list_parse(list, &arena);

	SCOPED(where_destroy) struct where *where = NULL;
	SCOPED(error_destroy) struct error *err = where_parse(text, &where);
	if (!err) {
		SCOPED(where_destroy) struct where *again = NULL;
		g_autofree char *meaning = where_meaning(where);
		g_assert(!where_parse(meaning, &again) || strlen(meaning) > WHERE_LONGEST_TEXT);
		g_autofree char *same = again ? where_meaning(again) : NULL;
		g_assert(!again || (strcmp(same, meaning) == 0 &&
				    holds_for(where, fields) == holds_for(again, fields)));
	}
	arena_deinit(&arena);
	return 0;
}
