#include "cli/options/report_symbols.h"

#include <string.h>

#include "base/run/filter.h"
#include "cli/options/suggest.h"
#include "profile/functions/identity.h"

#define DEFAULT_PARENTS "^sys_|^do_page_fault"

struct error *parents_compile(const char *text, regex_t *pattern)
{
	return error_wrap(pattern_compile(text ?: DEFAULT_PARENTS, pattern), "--parent");
}

// A near spelling, or else the shortest name that holds `symbol`. NULL if there is neither.
static const char *symbol_meant(const struct profile *profile, const char *symbol)
{
	struct suggestion suggestion = { .typed = symbol };
	const char *longer = NULL;
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const char *name = profile->functions[i].name;
		if (!name)
			continue;
		suggestion_consider(&suggestion, name);
		if (strstr(name, symbol) && (!longer || (COMPARE(strlen(name), strlen(longer))
								 ?: strcmp(name, longer)) < 0))
			longer = name;
	}
	return suggestion.best ?: longer;
}

struct error *symbol_check(const struct profile *profile, const char *symbol)
{
	for (uint32_t i = 0; i < profile->function_count; i++)
		if (function_is_called(&profile->functions[i], symbol))
			return NULL;
	const char *meant = symbol_meant(profile, symbol);
	if (meant)
		return error_format("no stack holds '%s'; did you mean '%s'?", symbol, meant);
	return error_format("no stack holds '%s'; 'fastreport -g none' lists the symbols", symbol);
}
