#include <fnmatch.h>

#include "base/run/where.h"
#include "support/test.h"

// For a sample with three = 3, minus = -1, huge = 2^64 - 1, and `name`.
static bool holds(const char *text, const char *name)
{
	SCOPED(where_destroy) struct where *where = NULL;
	struct error *err = where_parse(text, &where);
	ck_assert_msg(!err, "%s: %s", text, err ? err->message : "");
	struct field_value values[WHERE_MOST_NAMES] = { 0 };
	for (unsigned i = 0; i < where->name_count; i++) {
		const char *field = where->names[i].text;
		if (strcmp(field, "name") == 0)
			values[i] = field_string(name, strlen(name));
		else if (strcmp(field, "three") == 0)
			values[i] = field_number(3, true);
		else if (strcmp(field, "absent") != 0)
			values[i] = field_number(UINT64_MAX, strcmp(field, "minus") == 0);
	}
	return where_holds(where, values);
}

static const char *const truths[] = {
	"three==3",
	"three != 4",
	"three<4",
	"three <= 3",
	"three > -4",
	"three >= 03",
	"three & 0x2",
	"minus < 0",
	"minus == -1",
	"minus > -9223372036854775808",
	"huge > 0",
	"huge == -1",
	"minus == 0xffffffffffffffff",
	"huge > -2",
	"huge == 0xffffffffffffffff",
	"minus & 8",
	"name == \"post gres\"",
	"name != 'post'",
	"name ~ \"p?st*s\"",
	"name ~ '!x*'",
	"!!three == 3",
	"\tthree == 3\r\n",
	"three == 3 || three == 1 && three == 2",
	"!((three == 3 || three == 1) && three == 2)",
};

TEST_EACH(a_condition_holds_and_its_negation_does_not, truths)
{
	ck_assert(holds(truths[_i], "post gres"));
	ck_assert(!holds(format("!(%s)", truths[_i]), "post gres"));
}

TEST(a_test_of_a_missing_field_holds_neither_way)
{
	ck_assert(!holds("absent == 1", ""));
	ck_assert(!holds("absent != 1", ""));
	ck_assert(!holds("!(absent & 1)", ""));
	ck_assert(holds("absent == 1 || three == 3", ""));
	ck_assert(holds("!(absent == 1 && three == 4)", ""));
}

static const char *random_text(GRand *random, const char *const *parts)
{
	const char *text = "";
	for (int left = g_rand_int_range(random, 0, 6); left; left--)
		text = format(
			"%s%s", text,
			parts[g_rand_int_range(random, 0, (int)g_strv_length((char **)parts))]);
	return text;
}

TEST(patterns_match_as_in_the_shell)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int i = 0; i < 3000; i++) {
		const char *pattern = random_text(
			random, STRINGS("a", "b", "*", "*", "?", "[a-b]", "[!a]", "[]-]", "\\*"));
		const char *name = random_text(random, STRINGS("a", "a", "b", "*", "]", "-"));
		ck_assert_msg(holds(format("name ~ '%s'", pattern), name) ==
				      !fnmatch(pattern, name, 0),
			      "'%s' on '%s'", pattern, name);
	}
}

static const char *const meanings[][2] = {
	{ "b==0x10&&(a=='x')", "a == \"x\" && b == 16" },
	{ "c & 1 && (b > 010 && a ~ '\"')", "a ~ '\"' && b > 8 && c & 1" },
	{ "!(a < -1 && b & 2) && c != 0", "(!b & 2 || a >= -1) && c != 0" },
};

TEST_EACH(spellings_of_one_condition_have_one_meaning, meanings)
{
	for (int form = 0; form < 2; form++) {
		SCOPED(where_destroy) struct where *where = NULL;
		ck_assert_ptr_null(where_parse(meanings[_i][form], &where));
		ck_assert_str_eq(keep(where_meaning(where)), meanings[_i][1]);
	}
}

static const char *error_of(const char *text)
{
	struct where *where;
	SCOPED(error_destroy) struct error *err = where_parse(text, &where);
	ck_assert_ptr_nonnull(err);
	return format("%s", err->message);
}

static const char *const mistakes[][2] = {
	{ "", "expected the name of a field at the end" },
	{ "a = 1", "expected ==, !=, <, <=, >, >=, & or ~ at '= 1'" },
	{ "a && b", "expected ==, !=, <, <=, >, >=, & or ~ at '&& b'" },
	{ "a == bash", "expected a number, or a string in quotes, at 'bash'" },
	{ "a == 12k", "expected a number, or a string in quotes, at '12k'" },
	{ "a == 09", "expected a number, or a string in quotes, at '09'" },
	{ "a == 18446744073709551616",
	  "a number needs more than 64 bits at '18446744073709551616'" },
	{ "a == 'x", "a string has no closing quote at ''x'" },
	{ "a < 'x'", "a string takes only ==, != and ~ at 'a < 'x''" },
	{ "a ~ 1", "~ takes a pattern in quotes at 'a ~ 1'" },
	{ "(a == 1", "expected &&, || or ) at the end" },
	{ "a == 1 and b == 2", "expected && or || at 'and b == 2'" },
};

TEST_EACH(a_mistake_is_named_with_its_place, mistakes)
{
	ck_assert_str_eq(error_of(mistakes[_i][0]), mistakes[_i][1]);
}

TEST(a_condition_beyond_a_limit_is_refused)
{
	assert_contains(error_of(keep(g_strnfill(WHERE_LONGEST_TEXT, '('))), "more than 64 deep");
	assert_contains(error_of(keep(g_strnfill(WHERE_LONGEST_TEXT + 1, '!'))), "longer than");
	const char *text = "a == 1";
	for (int i = 0; i < WHERE_MOST_NAMES; i++)
		text = format("%s || a%d == 1", text, i);
	assert_contains(error_of(text), "more than 64 fields");
}
