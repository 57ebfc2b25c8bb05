// fastreport flamegraph: the profile, as a picture.
#include "cli/command.h"
#include "cli/load.h"
#include "cli/one_event.h"
#include "cli/process/overwrite.h"
#include "output/flame/flame_page.h"
#include "output/flame/flame_svg.h"

#define DEFAULT_MOST_BYTES 20000000

static struct {
	char *output, *format, *base, *title, *max_size;
	int joins_threads;
} typed;

enum picture_format {
	FORMAT_HTML,
	FORMAT_SVG,
};

struct flamegraph_options {
	const char *output;
	unsigned format; // An enum picture_format.
	size_t most_bytes;
};

static struct error *resolve_format(struct flamegraph_options *ret)
{
	g_autofree char *name = g_ascii_strdown(typed.output ?: "-", -1);
	bool is_html = g_str_has_suffix(name, ".html") || g_str_has_suffix(name, ".htm");
	ret->format = g_str_has_suffix(name, ".svg") ? FORMAT_SVG : FORMAT_HTML;
	if (!typed.format && ret->format == FORMAT_HTML && !is_html && strcmp(name, "-") != 0)
		return error_usage("cannot tell a format from the name '%s'; end it in .html or "
				   ".svg, or add --format",
				   typed.output);
	return option_choice("--format", typed.format, (const char *[]){ "html", "svg", NULL },
			     &ret->format);
}

static struct error *resolve_size(struct flamegraph_options *ret)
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

static struct error *resolve(struct flamegraph_options *ret)
{
	struct error *err = resolve_format(ret);
	ret->output = typed.output
			      ?: ret->format == FORMAT_SVG ? "flamegraph.svg"
							   : "flamegraph.html";
	return err ?: resolve_size(ret);
}

// The names of a profile's inputs, in a few words. For g_free().
static char *name_inputs(const struct profile *profile)
{
	g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
	const char *first = NULL;
	for (uint32_t i = 0; i < profile->detail_count; i++) {
		const char *file = profile->details[i].file;
		if (strcmp(file, LABEL_MERGED) == 0)
			continue;
		g_hash_table_add(files, (void *)file);
		first = !first || strcmp(file, first) < 0 ? file : first;
	}
	g_autofree char *name = g_path_get_basename(first ?: "Flame graph");
	unsigned count = g_hash_table_size(files);
	return count > 1 ? g_strdup_printf("%s and %u more", name, count - 1) : TAKE(name);
}

// Without samples of the same event in the base, everything would look new.
static struct error *check_base(struct session *session, const struct flame_tree *tree)
{
	g_autoptr(GString) missing = g_string_new(NULL);
	bool compares_any = false;
	for (uint32_t root = 0; root < tree->stacks.node_count; root++) {
		if (tree->stacks.nodes[root].depth || !tree->total[SIDE_SHOWN][root])
			continue;
		if (tree->total[SIDE_BASE][root])
			compares_any = true;
		else
			g_string_append_printf(missing, "%s%s", missing->len ? ", " : "",
					       flame_tree_label(tree, root)->name);
	}
	if (missing->len && !compares_any)
		return error_format("cannot compare with %s: it has no samples of %s", typed.base,
				    missing->str);
	if (missing->len)
		warnings_add(session->run->warnings, WARNING_NOTICE,
			     "%s has no samples of %s, so that is shown without a comparison",
			     typed.base, missing->str);
	return NULL;
}

static struct error *load_tree(struct session *session, enum picture_format format,
			       struct flame_options *options, struct flame_tree **ret)
{
	const struct profile_request base_request = {
		.needs = NEEDS_SYMBOLS | NEEDS_STACKS,
		.detail = format == FORMAT_HTML ? DETAIL_ALL : DETAIL_INLINES,
	};
	struct profile_request request = base_request;
	request.optional = format == FORMAT_HTML ? NEEDS_THREADS | NEEDS_HOSTS | NEEDS_MOMENTS : 0;
	struct error *err = load_profile(session, NULL, &request, &options->profiles[SIDE_SHOWN]);
	if (!err && typed.base)
		err = load_profile(session, typed.base, &base_request,
				   &options->profiles[SIDE_BASE]);
	if (err)
		return err;
	if (format == FORMAT_SVG)
		options->event = choose_one_event(session, options->profiles[SIDE_SHOWN]);
	*ret = flame_tree_create(session->run->pool, options);
	timings_end_pass(session->run->timings, "call tree");
	return typed.base ? check_base(session, *ret) : NULL;
}

static struct error *draw(struct session *session, const struct flamegraph_options *options,
			  struct buffer *out)
{
	struct flame_options flame = {
		.event = ALL_EVENTS,
		// The page has a switch for it.
		.omits_thread_names = typed.joins_threads && options->format == FORMAT_SVG,
	};
	SCOPED(flame_tree_destroy) struct flame_tree *tree = NULL;
	struct error *err = load_tree(session, options->format, &flame, &tree);
	if (err)
		return err;
	g_autofree char *inputs = name_inputs(flame.profiles[SIDE_SHOWN]);
	const char *base = typed.base;
	g_autofree char *title =
		base ? g_strdup_printf("%s against %s", inputs, base) : TAKE(inputs);
	if (options->format == FORMAT_SVG) {
		flame_svg_append(tree, flame.event, typed.title ?: title, out);
		return NULL;
	}
	const struct page_options page = { typed.title ?: title, base, options->most_bytes };
	return flame_page_append(session->run->pool, tree, &page, out);
}

static struct error *run_flamegraph(struct session *session)
{
	struct flamegraph_options options;
	struct buffer picture = { 0 };
	struct error *err = resolve(&options);
	session->output = options.output;
	err = err ?: output_spares_inputs(options.output, session->options->inputs);
	err = err ?: output_spares_input(options.output, typed.base);
	err = err ?: session_open_output(session, options.output);
	err = err ?: draw(session, &options, &picture);
	err = err ?: session_commit_output(session, (struct bytes){ picture.data, picture.size });
	buffer_deinit(&picture);
	if (!err && !typed.output)
		message_print("wrote %s", options.output);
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
