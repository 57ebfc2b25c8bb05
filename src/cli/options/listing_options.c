#include "cli/options/listing_options.h"

// As typed. Only popt writes these, and only listing_options_resolve() reads them.
static struct {
	char *syntax, *percent_type, *prefix, *prefix_strip;
	int hide_source, shows_bytes, shows_types;
} typed;

const struct poptOption listing_option_table[] = {
	{ "disassembler-style", 'M', POPT_ARG_STRING, &typed.syntax, 0, "the syntax of x86 (att)",
	  "att|intel" },
	{ "source", 0, POPT_ARG_VAL | POPT_ARGFLAG_DOC_HIDDEN, &typed.hide_source, 0,
	  "mix source lines in (the default)", NULL },
	{ "no-source", 0, POPT_ARG_VAL, &typed.hide_source, 1, "show only instructions", NULL },
	{ "asm-raw", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &typed.shows_bytes, 0,
	  "also show each instruction's bytes", NULL },
	{ "code-with-type", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &typed.shows_types, 0,
	  "also show the type of the data that each instruction touches", NULL },
	{ "percent-type", 0, POPT_ARG_STRING, &typed.percent_type, 0,
	  "local-period (default), local-hits, global-period or global-hits", "TYPE" },
	{ "prefix", 0, POPT_ARG_STRING, &typed.prefix, 0, "look for source files under this",
	  "DIR" },
	{ "prefix-strip", 0, POPT_ARG_STRING, &typed.prefix_strip, 0,
	  "first drop so many folders from their paths", "N" },
	POPT_TABLEEND,
};

struct error *listing_options_resolve(struct loader *loader, struct annotator *annotator,
				      struct listing_style *style)
{
	static const char *const syntaxes[] = {
		[SYNTAX_ATT] = "att", [SYNTAX_INTEL] = "intel", NULL
	};
	static const char *const percent_types[] = { "local-period", "local-hits", "global-period",
						     "global-hits", NULL };
	unsigned syntax = SYNTAX_ATT, type = 0;
	struct source_relocation relocation = { .prefix = typed.prefix };
	struct error *err = option_choice("--disassembler-style", typed.syntax, syntaxes, &syntax);
	err = err ?: option_choice("--percent-type", typed.percent_type, percent_types, &type);
	err = err
		      ?: option_integer("--prefix-strip", typed.prefix_strip, 0, 4096,
					&relocation.strip);
	if (!err && typed.prefix_strip && !typed.prefix)
		err = error_usage("--prefix-strip needs --prefix");
	if (err)
		return err;
	*style = (struct listing_style){ .of_whole_event = type / 2,
					 .by_samples = type % 2,
					 .hide_source = typed.hide_source };
	*annotator = (struct annotator){ loader_symcache(loader, DETAIL_ALL),
					 source_files_create(&relocation), syntax,
					 typed.shows_bytes, typed.shows_types };
	loader_keep(loader, annotator->sources, (GDestroyNotify)source_files_destroy);
	return NULL;
}
