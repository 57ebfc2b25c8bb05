// fastreport flamegraph: the profile, as a picture.
#include "load/views/flamegraph.h"
#include "cli/invocation/command.h"
#include "cli/invocation/output.h"

#define DEFAULT_MOST_BYTES 20000000

static struct {
	char *output, *format, *base, *title, *max_size;
	int joins_threads;
} typed;

static struct error *resolve_format(struct flamegraph_request *ret)
{
	g_autofree char *name = g_ascii_strdown(typed.output ?: "-", -1);
	bool is_html = g_str_has_suffix(name, ".html") || g_str_has_suffix(name, ".htm");
	unsigned format = g_str_has_suffix(name, ".svg") ? FORMAT_SVG : FORMAT_HTML;
	if (!typed.format && format == FORMAT_HTML && !is_html && strcmp(name, "-") != 0)
		return error_usage("cannot tell a format from the name '%s'; end it in .html or "
				   ".svg, or add --format",
				   typed.output);
	struct error *err = option_choice("--format", typed.format,
					  (const char *[]){ "html", "svg", NULL }, &format);
	ret->format = format;
	return err;
}

static struct error *resolve_size(struct flamegraph_request *ret)
{
	ret->most_bytes = DEFAULT_MOST_BYTES;
	if (!typed.max_size)
		return NULL;
	if (ret->format != FORMAT_HTML)
		return error_usage("--max-size is for HTML only");
	char *unit;
	double number = g_ascii_strtod(typed.max_size, &unit);
	bool is_mega = !g_ascii_strcasecmp(unit, "M") || !g_ascii_strcasecmp(unit, "MB");
	bool is_kilo = !g_ascii_strcasecmp(unit, "k") || !g_ascii_strcasecmp(unit, "kB");
	if (!(is_mega || is_kilo) || !(number > 0 && number < 1e9))
		return error_usage("--max-size needs a size such as 500k or 10M, not '%s'",
				   typed.max_size);
	ret->most_bytes = (size_t)(number * (is_mega ? 1e6 : 1e3));
	return NULL;
}

static struct error *run_flamegraph(const struct invocation *call)
{
	struct flamegraph_request request = { .base = typed.base,
					      .title = typed.title,
					      .joins_threads = typed.joins_threads };
	struct error *err = resolve_format(&request) ?: resolve_size(&request);
	const char *usual = request.format == FORMAT_SVG ? "flamegraph.svg" : "flamegraph.html";
	const struct output_request output = { typed.output ?: usual, .other_input = typed.base };
	const struct output_file *file;
	struct buffer picture = { 0 };
	err = err ?: output_open(call, &output, &file);
	err = err ?: flamegraph_draw(call->loader, &request, &picture);
	err = output_commit_buffer(call, err, &picture);
	if (!err && !typed.output)
		message_print("wrote %s", usual);
	return err;
}

static const struct poptOption options[] = {
	{ "output", 'o', POPT_ARG_STRING, &typed.output, 0,
	  "a name ending in .html or .svg (default: flamegraph.html)", "FILE" },
	{ "format", 0, POPT_ARG_STRING, &typed.format, 0, "the format, whatever the name",
	  "html|svg" },
	{ "diff", 0, POPT_ARG_STRING, &typed.base, 0,
	  "colour by the change from this recording or saved profile", "FILE" },
	{ "title", 0, POPT_ARG_STRING, &typed.title, 0, "the heading (default: the input's name)",
	  "TEXT" },
	{ "max-size", 0, POPT_ARG_STRING, &typed.max_size, 0,
	  "fold rare call paths until the page is no larger (default: 20M)", "SIZE" },
	{ "no-thread-names", 0, POPT_ARG_NONE, &typed.joins_threads, 0,
	  "do not split an SVG by thread name", NULL },
	PROFILE_OPTIONS,
	POPT_TABLEEND,
};

static const struct command command = {
	.name = "flamegraph",
	.summary = "draw the profile, as an interactive page or an image",
	.examples =
		(const char *const[]){
			"fastreport flamegraph -o profile.html",
			"fastreport flamegraph --comms server -o profile.svg",
			"fastreport flamegraph -i after.data --diff before.data -o change.html",
			NULL },
	.options = options,
	.run = run_flamegraph,
};
REGISTER_COMMAND(command);
