//	any  = all { "||" all }
//	all  = term { "&&" term }
//	term = { "!" } ( "(" any ")" | NAME OPERATOR CONSTANT )
#include <errno.h>

#include "base/run/where.h"

#define DEEPEST_BRACKETS 64
#define LONGEST_EXCERPT 24

// Its failure sticks, as a cursor's does. What is parsed afterwards is thrown away.
struct parser {
	struct where *where;
	const char *at;
	unsigned depth;
	struct error *err;
};

static void skip_blanks(struct parser *parser)
{
	while (g_ascii_isspace(*parser->at))
		parser->at++;
}

static void fail(struct parser *parser, const char *problem)
{
	if (parser->err)
		return;
	skip_blanks(parser);
	parser->err = *parser->at
			      ? error_usage("%s at '%.*s%s'", problem, LONGEST_EXCERPT, parser->at,
					    strlen(parser->at) > LONGEST_EXCERPT ? "..." : "")
			      : error_usage("%s at the end", problem);
	parser->at = "";
}

static bool accept(struct parser *parser, const char *token)
{
	skip_blanks(parser);
	bool is_next = strncmp(parser->at, token, strlen(token)) == 0;
	parser->at += is_next ? strlen(token) : 0;
	return is_next;
}

static struct where_node *new_node(struct parser *parser, struct where_node node)
{
	return arena_copy(&parser->where->arena, &node, sizeof(node));
}

static enum where_operator parse_operator(struct parser *parser)
{
	static const struct {
		const char *sign;
		enum where_operator op;
	} operators[] = {
		{ "==", WHERE_EQUAL },
		{ "!=", WHERE_UNEQUAL },
		{ "<=", WHERE_LESS | WHERE_EQUAL },
		{ "<", WHERE_LESS },
		{ ">=", WHERE_GREATER | WHERE_EQUAL },
		{ ">", WHERE_GREATER },
		{ "&", WHERE_SHARES_BITS },
		{ "~", WHERE_MATCHES },
	};
	skip_blanks(parser);
	for (size_t i = 0; i < G_N_ELEMENTS(operators) && strncmp(parser->at, "&&", 2) != 0; i++)
		if (accept(parser, operators[i].sign))
			return operators[i].op;
	fail(parser, "expected ==, !=, <, <=, >, >=, & or ~");
	return WHERE_EQUAL;
}

// As in the kernel, there are no escapes.
static struct field_value parse_string(struct parser *parser)
{
	const char *start = parser->at + 1, *end = strchr(start, *parser->at);
	if (!end) {
		fail(parser, "a string has no closing quote");
		return (struct field_value){ 0 };
	}
	parser->at = end + 1;
	size_t size = (size_t)(end - start);
	return field_string(arena_copy(&parser->where->arena, start, size + 1), size);
}

static struct field_value parse_constant(struct parser *parser)
{
	skip_blanks(parser);
	if (*parser->at == '"' || *parser->at == '\'')
		return parse_string(parser);
	bool is_negative = *parser->at == '-';
	const char *digits = parser->at + is_negative;
	char *end;
	errno = 0;
	uint64_t number = g_ascii_strtoull(digits, &end, 0);
	if (!g_ascii_isdigit(*digits) || end != digits + field_name_length(digits))
		fail(parser, "expected a number, or a string in quotes,");
	else if (errno || (is_negative && number > (uint64_t)INT64_MAX + 1))
		fail(parser, "a number needs more than 64 bits");
	else
		parser->at = end;
	return field_number(is_negative ? -number : number, is_negative);
}

static unsigned number_name(struct parser *parser, const char *text, enum field_type type)
{
	struct where *where = parser->where;
	for (unsigned i = 0; i < where->name_count; i++)
		if (where->names[i].type == type && strcmp(where->names[i].text, text) == 0)
			return i;
	if (where->name_count == WHERE_MOST_NAMES) {
		fail(parser, "it tests more than " G_STRINGIFY(WHERE_MOST_NAMES) " fields");
		return 0;
	}
	where->names[where->name_count] =
		(struct where_name){ arena_strdup(&where->arena, text), type };
	return where->name_count++;
}

static struct where_node *parse_test(struct parser *parser, bool is_negated)
{
	const char *start = parser->at;
	g_autofree char *name = g_strndup(start, field_name_length(start));
	if (!*name || g_ascii_isdigit(*name))
		fail(parser, "expected the name of a field");
	else
		parser->at += strlen(name);
	struct where_node test = { .op = parse_operator(parser) };
	test.constant = parse_constant(parser);
	bool is_string = test.constant.type == FIELD_IS_STRING;
	if (test.op != WHERE_EQUAL && test.op != WHERE_UNEQUAL &&
	    is_string != (test.op == WHERE_MATCHES)) {
		parser->at = parser->err ? "" : start;
		fail(parser, is_string ? "a string takes only ==, != and ~"
				       : "~ takes a pattern in quotes");
	}
	test.name = number_name(parser, name, test.constant.type);
	if (is_negated && test.op < WHERE_SHARES_BITS)
		test.op ^= WHERE_EQUAL | WHERE_UNEQUAL;
	else
		test.is_negated = is_negated;
	return new_node(parser, test);
}

static struct where_node *parse_list(struct parser *parser, enum where_operator op,
				     bool is_negated);

static struct where_node *parse_term(struct parser *parser, bool is_negated)
{
	while (accept(parser, "!"))
		is_negated = !is_negated;
	if (parser->depth == DEEPEST_BRACKETS && *parser->at == '(')
		fail(parser, "brackets are more than " G_STRINGIFY(DEEPEST_BRACKETS) " deep");
	if (!accept(parser, "("))
		return parse_test(parser, is_negated);
	parser->depth++;
	struct where_node *node = parse_list(parser, WHERE_ANY, is_negated);
	parser->depth--;
	if (!accept(parser, ")"))
		fail(parser, "expected &&, || or )");
	return node;
}

// Of operands that `op` joins, as it is written.
static struct where_node *parse_list(struct parser *parser, enum where_operator op, bool is_negated)
{
	struct where_node *first = NULL, *last = NULL;
	do {
		struct where_node *operand = op == WHERE_ANY
						     ? parse_list(parser, WHERE_ALL, is_negated)
						     : parse_term(parser, is_negated);
		if (last)
			last->next = operand;
		first = first ?: operand;
		last = operand;
	} while (accept(parser, op == WHERE_ANY ? "||" : "&&"));
	if (first == last)
		return first;
	bool is_any = (op == WHERE_ANY) != is_negated;
	return new_node(parser,
			(struct where_node){ is_any ? WHERE_ANY : WHERE_ALL, .operands = first });
}

struct error *where_parse(const char *text, struct where **ret)
{
	if (strnlen(text, WHERE_LONGEST_TEXT + 1) > WHERE_LONGEST_TEXT)
		return error_usage("it is longer than %d bytes", WHERE_LONGEST_TEXT);
	SCOPED(where_destroy) struct where *where = g_new0(struct where, 1);
	struct parser parser = { where, .at = text };
	where->root = parse_list(&parser, WHERE_ANY, false);
	skip_blanks(&parser);
	if (*parser.at)
		fail(&parser, "expected && or ||");
	if (!parser.err)
		*ret = TAKE(where);
	return parser.err;
}

void where_destroy(struct where *where)
{
	arena_deinit(&where->arena);
	g_free(where);
}
