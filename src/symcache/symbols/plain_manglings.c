#include "symcache/symbols/plain_manglings.h"

#include <glib.h>
#include <string.h>

#define OCAML_PREFIX "caml"

// "camlStdlib__List__map_12". The runtime's own functions, in C, go on in lower case.
static bool is_ocaml_name(const char *name)
{
	return g_str_has_prefix(name, OCAML_PREFIX) && g_ascii_isupper(name[strlen(OCAML_PREFIX)]);
}

// "Ljava/lang/String;indexOf(II)I".
static bool may_be_java_method(const char *name)
{
	const char *class_end = name[0] == 'L' ? strchr(name, ';') : NULL;
	return class_end && strchr(class_end, '(');
}

bool may_have_plain_mangling(const char *name)
{
	return is_ocaml_name(name) || may_be_java_method(name);
}

// The character that "$2b" stands for, or 0. Only those of operators are written so.
static char ocaml_escape(const char *at)
{
	if (at[0] != '$' || !g_ascii_isxdigit(at[1]) || !g_ascii_isxdigit(at[2]))
		return 0;
	int code = g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2]);
	return (char)(g_ascii_ispunct(code) ? code : 0);
}

static void append_ocaml_name(GString *out, const char *name)
{
	for (const char *at = name + strlen(OCAML_PREFIX); *at; at++) {
		if (g_str_has_prefix(at, "__")) {
			g_string_append_c(out, '.');
			at++;
		} else if (ocaml_escape(at)) {
			g_string_append_c(out, ocaml_escape(at));
			at += 2;
		} else {
			g_string_append_c(out, *at);
		}
	}
}

static const char *java_primitive(char letter)
{
	static const char letters[] = "BCDFIJSVZ";
	static const char *const names[] = { "byte", "char",  "double", "float",  "int",
					     "long", "short", "void",	"boolean" };
	const char *found = letter ? strchr(letters, letter) : NULL;
	return found ? names[found - letters] : NULL;
}

// Returns where the type ends, or NULL if there is none.
static const char *append_java_type(GString *out, const char *at)
{
	size_t dimensions = strspn(at, "[");
	at += dimensions;
	if (java_primitive(*at)) {
		g_string_append(out, java_primitive(*at));
	} else if (*at == 'L' && strchr(at, ';')) {
		for (at++; *at != ';'; at++)
			g_string_append_c(out, (char)(*at == '/' ? '.' : *at));
	} else {
		return NULL;
	}
	while (dimensions--)
		g_string_append(out, "[]");
	return at + 1;
}

// Parameters always stay, as they are all that tells overloads apart.
static bool append_java_method(GString *out, const char *name, bool with_return_type)
{
	const char *method = append_java_type(out, name), *at = strchr(method, '(') + 1;
	g_string_append_c(out, '.');
	g_string_append_len(out, method, at - method);
	for (const char *first = at; at && *at != ')'; at = append_java_type(out, at))
		g_string_append(out, at == first ? "" : ", ");
	g_string_append_c(out, ')');
	g_autoptr(GString) returned = g_string_new("");
	at = at ? append_java_type(returned, at + 1) : NULL;
	if (with_return_type)
		g_string_prepend(out, g_string_append_c(returned, ' ')->str);
	return at && !*at;
}

void append_plainly_demangled(struct buffer *out, const char *name, bool with_return_type)
{
	g_autoptr(GString) text = g_string_new("");
	if (is_ocaml_name(name))
		append_ocaml_name(text, name);
	else if (!may_be_java_method(name) || !append_java_method(text, name, with_return_type))
		g_string_assign(text, name);
	buffer_append_string(out, text->str);
}
