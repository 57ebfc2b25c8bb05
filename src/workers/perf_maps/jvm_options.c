#include "workers/perf_maps/jvm_options.h"

#include "base/files/file_identity.h"

// -XX:-ClassUnloadingWithConcurrentMark is another one.
static bool has_option(struct bytes bytes, const char *option)
{
	size_t size = strlen(option);
	for (size_t at = 0; at + size <= bytes.size; at++)
		if (memcmp(bytes.data + at, option, size) == 0 &&
		    (at + size == bytes.size || !g_ascii_isalpha(bytes.data[at + size])))
			return true;
	return false;
}

static bool keep_code(struct bytes options)
{
	return has_option(options, "-XX:-MethodFlushing") &&
	       has_option(options, "-XX:-ClassUnloading");
}

bool jvm_options_recorded_keep_code(const struct recording *recording)
{
	return keep_code(recording->features[FEATURE_CMDLINE]);
}

static bool keep_frames(struct bytes options)
{
	return has_option(options, "-XX:+PreserveFramePointer") &&
	       !has_option(options, "-XX:-PreserveFramePointer");
}

bool jvm_options_recorded_keep_frames(const struct recording *recording)
{
	return keep_frames(recording->features[FEATURE_CMDLINE]);
}

typedef bool options_test(struct bytes options);

static bool list_passes(int32_t pid, const char *list, options_test *test)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, list), *text = NULL;
	gsize size;
	return g_file_get_contents(path, &text, &size, NULL) &&
	       test((struct bytes){ (const uint8_t *)text, size });
}

static bool process_passes(const struct recording *recording, int32_t pid, options_test *test)
{
	return recorded_host_named(recording->hostname) == HOST_THIS &&
	       (list_passes(pid, "cmdline", test) || list_passes(pid, "environ", test));
}

bool jvm_options_running_keep_code(const struct recording *recording, int32_t pid)
{
	return process_passes(recording, pid, keep_code);
}

bool jvm_options_running_keep_frames(const struct recording *recording, int32_t pid)
{
	return process_passes(recording, pid, keep_frames);
}
