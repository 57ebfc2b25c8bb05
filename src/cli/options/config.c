#include "cli/options/config.h"

#include <ini.h>
#include <string.h>
#include <unistd.h>

#include "base/files/text_file.h"
#include "cli/options/options.h"
#include "cli/process/message.h"

struct setting {
	const char *value, *origin;
};

static GHashTable *settings; // By name. Lives until the program ends.

// The library takes an indented line for a continuation, and needs a value; perf does neither.
static char *next_line(char *line, int size, void *stream)
{
	char ***lines = stream;
	if (!**lines)
		return NULL;
	char *text = *(*lines)++;
	bool is_quoted = false;
	for (char *at = text; *at; at++) {
		is_quoted ^= *at == '"';
		if (!is_quoted && (*at == '#' || *at == ';')) {
			*at = 0;
			break;
		}
	}
	g_strstrip(text);
	bool is_bare = g_ascii_isalpha(*text) && !strpbrk(text, "= \t");
	g_snprintf(line, (gulong)size, "%s%s", text, is_bare ? "=true" : "");
	return line;
}

static int keep_setting(void *path, const char *section, const char *key, const char *value)
{
	g_autofree char *name = g_strconcat(section, ".", key, NULL);
	g_autofree char *origin = g_strconcat(name, " in ", path, NULL);
	g_auto(GStrv) pieces = g_strsplit(value, "\"", 0);
	g_autofree char *unquoted = g_strjoinv("", pieces);
	struct setting setting = { g_intern_string(unquoted), g_intern_string(origin) };
	g_hash_table_insert(settings, g_ascii_strdown(name, -1),
			    g_memdup2(&setting, sizeof(setting)));
	return true;
}

static void read_file(const char *path)
{
	if (access(path, F_OK) != 0)
		return;
	g_autofree char *text = NULL;
	SCOPED(error_destroy) struct error *err = text_file_read(path, &text);
	if (err) {
		message_print("warning: ignoring settings: %s", err->message);
		return;
	}
	g_auto(GStrv) lines = g_strsplit_set(text, strchr(text, '\n') ? "\n" : "\r", 0);
	char **next = lines;
	int bad_line = ini_parse_stream(next_line, &next, keep_setting, (void *)path);
	if (bad_line > 0)
		message_print("warning: ignoring line %d of %s, which is neither [section] nor "
			      "name = value",
			      bad_line, path);
}

static void read_settings(void)
{
	if (settings)
		return;
	settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	const char *only = g_getenv("PERF_CONFIG"), *home = g_getenv("HOME");
	if (only || !g_getenv("PERF_CONFIG_NOSYSTEM"))
		read_file(only ?: "/etc/perfconfig");
	if (!only && home && !g_getenv("PERF_CONFIG_NOGLOBAL")) {
		g_autofree char *path = g_build_filename(home, ".perfconfig", NULL);
		read_file(path);
	}
}

static const struct setting *find_setting(const char *name)
{
	read_settings();
	return g_hash_table_lookup(settings, name);
}

void config_override(const char *name, const char *value)
{
	read_settings();
	struct setting setting = { value, name };
	g_hash_table_insert(settings, g_strdup(name), g_memdup2(&setting, sizeof(setting)));
}

const char *config_value(const char *name)
{
	const struct setting *setting = find_setting(name);
	return setting ? setting->value : NULL;
}

const char *config_origin(const char *name)
{
	const struct setting *setting = find_setting(name);
	return setting ? setting->origin : name;
}

struct error *config_boolean(const char *name, bool *ret)
{
	static const char *const words[] = { "false", "true", "off", "on", "no",
					     "yes",   "0",    "1",   NULL };
	if (!config_value(name))
		return NULL;
	g_autofree char *word = g_ascii_strdown(config_value(name), -1);
	unsigned choice = *ret;
	struct error *err = option_choice(config_origin(name), word, words, &choice);
	*ret = choice % 2;
	return err;
}
