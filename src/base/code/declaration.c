#include "base/code/declaration.h"

#include <glib.h>
#include <string.h>

#include "base/scope.h"

const struct declaration declared_by_name;

int declaration_compare(const struct declaration *a, const struct declaration *b)
{
	if (a == b || !a || !b)
		return COMPARE(!a, !b);
	return g_strcmp0(a->scope, b->scope) ?: g_strcmp0(a->file, b->file);
}

char *name_with_tag(const char *name, const char *scope, const char *file)
{
	return g_strconcat(name, " [", scope ?: "", scope && file ? ", " : "", file ?: "", "]",
			   NULL);
}

static bool has_tag(const char *text, const char *name, const char *scope, const char *file)
{
	g_autofree char *tagged = name_with_tag(name, scope, file);
	return strcmp(text, tagged) == 0;
}

bool is_name_with_tag(const char *text, const char *name, const struct declaration *declaration)
{
	if (!declaration || !g_str_has_prefix(text, name) ||
	    !g_str_has_prefix(text + strlen(name), " ["))
		return false;
	declaration = declaration_read(declaration);
	const char *scope = declaration->scope;
	for (const char *file = declaration->file; file; file = strchr(file, '/')) {
		file += *file == '/';
		if (has_tag(text, name, NULL, file) || (scope && has_tag(text, name, scope, file)))
			return true;
	}
	return scope && has_tag(text, name, scope, NULL);
}
