#include "base/run/where.h"

#include <inttypes.h>

#include "base/text.h"

// How many bytes of the pattern match `byte`, which they stand for. 0 if they do not.
static size_t match_one(const uint8_t *pattern, const uint8_t *end, uint8_t byte)
{
	if (*pattern == '\\' && pattern + 1 < end)
		return pattern[1] == byte ? 2 : 0;
	if (*pattern != '[')
		return *pattern == '?' || *pattern == byte;
	bool is_negated = pattern + 1 < end && pattern[1] == '!', is_in_set = false;
	const uint8_t *first = pattern + 1 + is_negated, *at = first;
	while (at < end && (at == first || *at != ']')) {
		bool is_range = at + 2 < end && at[1] == '-' && at[2] != ']';
		is_in_set |= *at <= byte && byte <= at[is_range ? 2 : 0];
		at += is_range ? 3 : 1;
	}
	if (at == end) // It is no set after all.
		return byte == '[';
	return is_in_set != is_negated ? (size_t)(at + 1 - pattern) : 0;
}

// By bytes, as in the kernel. fnmatch() would go by the locale, and need a copy of each string.
static bool glob_matches(struct bytes pattern, struct bytes text)
{
	size_t at = 0, in_text = 0, after_star = 0, star_end = 0;
	while (in_text < text.size) {
		bool has_more = at < pattern.size;
		size_t used;
		if (has_more && pattern.data[at] == '*') {
			after_star = ++at;
			star_end = in_text;
		} else if (has_more &&
			   (used = match_one(pattern.data + at, pattern.data + pattern.size,
					     text.data[in_text]))) {
			at += used;
			in_text++;
		} else if (after_star) { // Only the last star need ever take more.
			at = after_star;
			in_text = ++star_end;
		} else {
			return false;
		}
	}
	while (at < pattern.size && pattern.data[at] == '*')
		at++;
	return at == pattern.size;
}

// A pattern that starts with '!' matches what the rest does not.
static bool matches(struct bytes pattern, struct bytes text)
{
	if (pattern.size && *pattern.data == '!')
		return !glob_matches((struct bytes){ pattern.data + 1, pattern.size - 1 }, text);
	return glob_matches(pattern, text);
}

static enum where_operator compare(const struct field_value *a, const struct field_value *b)
{
	// Print formats show -2 as 0xfffffffffffffffe, and no field can hold both.
	if (a->type == FIELD_IS_NUMBER && a->number == b->number)
		return WHERE_EQUAL;
	int order =
		a->type == FIELD_IS_NUMBER
			? COMPARE(b->is_negative, a->is_negative) ?: COMPARE(a->number, b->number)
			: a->string.size != b->string.size ||
				  memcmp(a->string.data, b->string.data, a->string.size) != 0;
	return order < 0 ? WHERE_LESS : order ? WHERE_GREATER : WHERE_EQUAL;
}

static bool holds(const struct where_node *node, const struct field_value *values)
{
	if (node->operands) {
		bool decisive = node->op == WHERE_ANY;
		for (const struct where_node *operand = node->operands; operand;
		     operand = operand->next)
			if (holds(operand, values) == decisive)
				return decisive;
		return !decisive;
	}
	const struct field_value *value = &values[node->name];
	if (value->type != node->constant.type)
		return false;
	if (node->op == WHERE_SHARES_BITS)
		return !(value->number & node->constant.number) == node->is_negated;
	if (node->op == WHERE_MATCHES)
		return matches(node->constant.string, value->string) != node->is_negated;
	return node->op & compare(value, &node->constant);
}

bool where_holds(const struct where *where, const struct field_value *values)
{
	return holds(where->root, values);
}

static char *spell_test(const struct where *where, const struct where_node *test)
{
	static const char *const signs[] = {
		[WHERE_LESS] = "<",
		[WHERE_EQUAL] = "==",
		[WHERE_LESS | WHERE_EQUAL] = "<=",
		[WHERE_GREATER] = ">",
		[WHERE_UNEQUAL] = "!=",
		[WHERE_GREATER | WHERE_EQUAL] = ">=",
		[WHERE_SHARES_BITS] = "&",
		[WHERE_MATCHES] = "~",
	};
	const struct field_value *constant = &test->constant;
	GString *text = g_string_new(test->is_negated ? "!" : "");
	g_string_append_printf(text, "%s %s ", where->names[test->name].text, signs[test->op]);
	if (constant->type == FIELD_IS_NUMBER) {
		g_string_append_printf(text, constant->is_negative ? "%" PRId64 : "%" PRIu64,
				       constant->number);
	} else {
		struct bytes string = constant->string;
		char quote = memchr(string.data, '"', string.size) ? '\'' : '"';
		g_string_append_printf(text, "%c%.*s%c", quote, (int)string.size, string.data,
				       quote);
	}
	return g_string_free(text, FALSE);
}

static char *spell(const struct where *where, const struct where_node *node);

// Of `a && (b && c)` they are a, b and c.
static void spell_operands(const struct where *where, const struct where_node *node, GPtrArray *out)
{
	for (const struct where_node *operand = node->operands; operand; operand = operand->next) {
		if (operand->op == node->op) {
			spell_operands(where, operand, out);
			continue;
		}
		g_autofree char *text = spell(where, operand);
		g_ptr_array_add(out, operand->op == WHERE_ANY ? g_strconcat("(", text, ")", NULL)
							      : TAKE(text));
	}
}

static char *spell(const struct where *where, const struct where_node *node)
{
	if (!node->operands)
		return spell_test(where, node);
	g_autoptr(GPtrArray) operands = g_ptr_array_new_null_terminated(0, g_free, TRUE);
	spell_operands(where, node, operands);
	g_ptr_array_sort(operands, compare_strings);
	return g_strjoinv(node->op == WHERE_ALL ? " && " : " || ", (char **)operands->pdata);
}

char *where_meaning(const struct where *where)
{
	return spell(where, where->root);
}

enum where_stand_in where_stand_in_for(const struct where_name *name)
{
	static const char *const comms[] = { "comm", "COMM", "common_comm", NULL };
	static const char *const cpus[] = { "cpu", "CPU", "common_cpu", NULL };
	if (name->type == FIELD_IS_STRING)
		return g_strv_contains(comms, name->text) ? WHERE_COMM : WHERE_NO_STAND_IN;
	return g_strv_contains(cpus, name->text) ? WHERE_CPU : WHERE_NO_STAND_IN;
}

struct error *where_type_error(const struct where_name *name, enum field_type found)
{
	if (found == FIELD_IS_ARRAY)
		return error_usage("'%s' is an array, which cannot be compared", name->text);
	return error_usage(found == FIELD_IS_STRING
				   ? "'%s' is a string: compare it with one in quotes"
				   : "'%s' is a number: compare it with one",
			   name->text);
}
