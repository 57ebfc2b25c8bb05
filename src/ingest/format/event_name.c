#include "ingest/format/event_name.h"

#include <glib.h>

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static const char *const cache_names[] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

// By operation, then by access or miss.
static const char *const cache_results[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static void append_base_name(GString *name, const struct perf_event_attr *attr)
{
	unsigned long long config = attr->config;
	// The upper half of a hardware event's config picks the PMU of a hybrid CPU.
	guint32 generic = (guint32)config;
	guint8 cache = generic & 0xff, operation = (generic >> 8) & 0xff, result = generic >> 16;
	if (attr->type == PERF_TYPE_HARDWARE && generic < G_N_ELEMENTS(hardware_names))
		g_string_append(name, hardware_names[generic]);
	else if (attr->type == PERF_TYPE_SOFTWARE && config < G_N_ELEMENTS(software_names))
		g_string_append(name, software_names[config]);
	else if (attr->type == PERF_TYPE_HW_CACHE && cache < G_N_ELEMENTS(cache_names) &&
		 operation < G_N_ELEMENTS(cache_results) && result < 2)
		g_string_printf(name, "%s-%s", cache_names[cache],
				cache_results[operation][result]);
	else if (attr->type == PERF_TYPE_RAW)
		g_string_printf(name, "raw 0x%llx", config);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		g_string_printf(name, "mem:0x%llx", (unsigned long long)attr->bp_addr);
	else
		g_string_printf(name, "type %u, config 0x%llx", attr->type, config);
}

char *event_name_from_attr(const struct perf_event_attr *attr)
{
	g_autoptr(GString) modifiers = g_string_new(NULL);
	if (attr->exclude_kernel || attr->exclude_user || attr->exclude_hv)
		g_string_append_printf(modifiers, "%s%s%s", attr->exclude_kernel ? "" : "k",
				       attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	g_string_append_len(modifiers, "ppp", attr->precise_ip);
	if (attr->exclude_guest != attr->exclude_host)
		g_string_append_c(modifiers, attr->exclude_guest ? 'H' : 'G');

	GString *name = g_string_new(NULL);
	append_base_name(name, attr);
	if (modifiers->len)
		g_string_append_printf(name, ":%s", modifiers->str);
	return g_string_free(name, FALSE);
}
