#include "cli/invocation/global_options.h"

#include "cli/invocation/pager.h"
#include "cli/invocation/stand_in.h"
#include "cli/options/config.h"

static void disable_pager(const char *value G_GNUC_UNUSED)
{
	pager_disable();
}

static void choose_buildid_dir(const char *value)
{
	config_override("buildid.dir", value);
}

// Only perf has that log.
static void ask_for_log(const char *value G_GNUC_UNUSED)
{
	stand_in_hand_over();
}

static const struct global_option {
	const char *flag;
	bool has_value;
	void (*heed)(const char *value); // NULL if nothing here depends on it.
} global_options[] = {
	{ "--no-pager", false, disable_pager },
	{ "--paginate", false, NULL },
	{ "--buildid-dir", true, choose_buildid_dir },
	{ "--debugfs-dir", true, NULL },
	{ "--debug", true, ask_for_log },
	{ "--debug-file", true, ask_for_log },
};

// How many words the first option has; 0 if there is none.
static unsigned take_one(const char *const *words)
{
	// Without a value, it asks perf for that path.
	if (words[0] && g_str_has_prefix(words[0], "--exec-path="))
		return 1;
	for (size_t i = 0; words[0] && i < G_N_ELEMENTS(global_options); i++) {
		const struct global_option *option = &global_options[i];
		if (!g_str_has_prefix(words[0], option->flag))
			continue;
		const char *rest = words[0] + strlen(option->flag);
		bool is_attached = option->has_value && *rest == '=';
		if (!is_attached && (*rest || (option->has_value && !words[1])))
			continue;
		if (option->heed)
			option->heed(is_attached ? rest + 1 : words[1]);
		return option->has_value && !is_attached ? 2 : 1;
	}
	return 0;
}

const char *const *global_options_take(const char *const *words)
{
	for (unsigned count; (count = take_one(words));)
		words += count;
	return words;
}
