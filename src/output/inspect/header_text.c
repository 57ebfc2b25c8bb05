#include "output/inspect/header_text.h"

#include <inttypes.h>

#include "base/advice.h"
#include "base/text.h"
#include "ingest/header/features.h"
#include "ingest/header/wall_clock.h"
#include "output/inspect/attr_text.h"
#include "output/inspect/header_section.h"

#define NANOSECONDS 1000000000

static void append_date(struct buffer *out, const char *format, uint64_t nanoseconds)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_unix_local((int64_t)(nanoseconds / NANOSECONDS));
	g_autofree char *text = time ? g_date_time_format(time, format) : NULL;
	buffer_append_string(out, text ?: "?");
}

static void append_seconds(struct buffer *out, uint64_t nanoseconds)
{
	buffer_printf(out, "%" PRIu64 ".%06" PRIu64, nanoseconds / NANOSECONDS,
		      nanoseconds % NANOSECONDS / 1000);
}

static void show_label(struct header_section *section)
{
	buffer_printf(section->out, "# %s\n", section->label);
}

static void show_string(struct header_section *section)
{
	buffer_printf(section->out, "# %s : ", section->label);
	if (cursor_left(&section->c))
		header_copy_string(section);
	buffer_append_string(section->out, "\n");
}

static void show_cpu_counts(struct header_section *section)
{
	uint32_t present = cursor_u32(&section->c), online = cursor_u32(&section->c);
	buffer_printf(section->out, "# nrcpus online : %u\n# nrcpus avail : %u\n", online, present);
}

static void show_memory(struct header_section *section)
{
	buffer_printf(section->out, "# total memory : %" PRIu64 " kB\n", cursor_u64(&section->c));
}

static void show_command_line(struct header_section *section)
{
	buffer_append_string(section->out, "# cmdline : ");
	for (uint32_t count = cursor_u32(&section->c); count && !section->c.overrun; count--) {
		header_copy_string(section);
		buffer_append_string(section->out, " ");
	}
	buffer_append_string(section->out, "\n");
}

static void show_events(struct header_section *section)
{
	const struct event_list *events = &section->recording->events;
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		buffer_append_string(section->out, "# event : name = ");
		text_append_printable(section->out, event->name);
		buffer_append_string(section->out, ", ");
		for (size_t id = 0; id < event->ids.count; id++)
			buffer_printf(section->out, "%s %" PRIu64, id ? "," : ", id = {",
				      event->ids.items[id]);
		buffer_append_string(section->out, event->ids.count ? " }, " : ", ");
		attr_text_append(section->out, event, " = ");
		buffer_append_string(section->out, "\n");
	}
}

static void show_pmus(struct header_section *section)
{
	uint32_t count = cursor_u32(&section->c);
	buffer_append_string(section->out,
			     count ? "# pmu mappings: " : "# pmu mappings: not available");
	for (; count && !section->c.overrun; count--) {
		uint32_t type = cursor_u32(&section->c);
		header_copy_string(section);
		buffer_printf(section->out, " = %u%s", type, count > 1 ? ", " : "");
	}
	buffer_append_string(section->out, "\n");
}

static void show_groups(struct header_section *section)
{
	const struct event_list *events = &section->recording->events;
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		const char *group = events->all.items[event->leader].group_name;
		if (!group)
			continue;
		if (event->leader == i) {
			buffer_append_string(section->out, "# group: ");
			text_append_printable(section->out,
					      strcmp(group, "{anon_group}") ? group : "");
		}
		buffer_append_string(section->out, event->leader == i ? "{" : ",");
		text_append_printable(section->out, event->name);
		if (i + 1 == events->all.count || event[1].leader != event->leader)
			buffer_append_string(section->out, "}\n");
	}
}

static void show_sample_times(struct header_section *section)
{
	uint64_t first = cursor_u64(&section->c), last = cursor_u64(&section->c);
	buffer_append_string(section->out, "# time of first sample : ");
	append_seconds(section->out, first);
	buffer_append_string(section->out, "\n# time of last sample : ");
	append_seconds(section->out, last);
	buffer_printf(section->out, "\n# sample duration : %10.3f ms\n",
		      (double)(last - MIN(first, last)) / 1e6);
}

static void show_clock_frequency(struct header_section *section)
{
	buffer_printf(section->out, "# clockid frequency: %" PRIu64 " MHz\n",
		      cursor_u64(&section->c) * 1000);
}

static void show_directory_version(struct header_section *section)
{
	buffer_printf(section->out, "# directory data version : %" PRIu64 "\n",
		      cursor_u64(&section->c));
}

static void show_entry_count(struct header_section *section)
{
	uint32_t count = cursor_left(&section->c) ? cursor_u32(&section->c) : 0;
	if (count)
		buffer_printf(section->out, "# %s : %u entries\n", section->label, count);
	else
		buffer_printf(section->out, "# %s empty\n", section->label);
}

static void show_compression(struct header_section *section)
{
	struct cursor *c = &section->c;
	cursor_u32(c); // The version.
	uint32_t type = cursor_u32(c), level = cursor_u32(c), ratio = cursor_u32(c);
	buffer_printf(section->out, "# compressed : %s, level = %d, ratio = %u\n",
		      type == 1 ? "Zstd" : "Unknown", (int)level, ratio);
}

// A PMU's name comes after its capabilities, except for "cpu", which has a section to itself.
static void show_capabilities(struct header_section *section, const char *pmu)
{
	struct buffer list = { 0 };
	uint32_t count = cursor_u32(&section->c);
	for (uint32_t i = 0; i < count && !section->c.overrun; i++) {
		buffer_append_string(&list, i ? ", " : "");
		text_append_printable(&list, feature_string(&section->c));
		buffer_append_string(&list, "=");
		text_append_printable(&list, feature_string(&section->c));
	}
	buffer_append_string(section->out, "# ");
	text_append_printable(section->out, pmu ?: feature_string(&section->c));
	buffer_printf(section->out, " pmu capabilities: %s", count ? "" : "not available");
	buffer_append(section->out, list.data, list.size);
	buffer_append_string(section->out, "\n");
	buffer_deinit(&list);
}

static void show_cpu_capabilities(struct header_section *section)
{
	show_capabilities(section, "cpu");
}

static void show_pmu_capabilities(struct header_section *section)
{
	for (uint32_t count = cursor_u32(&section->c); count && !section->c.overrun; count--)
		show_capabilities(section, NULL);
}

static void show_clock(struct header_section *section)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};
	struct cursor *c = &section->c;
	cursor_u32(c); // The version.
	uint32_t id = cursor_u32(c);
	uint64_t wall = cursor_u64(c), own = cursor_u64(c);
	const char *name = id < G_N_ELEMENTS(names) && names[id] ? names[id] : "unknown";
	buffer_printf(section->out, "# clockid: %s (%u)\n# reference time: ", name, id);
	append_date(section->out, "%F %T", wall);
	buffer_printf(section->out, ".%06" PRIu64 " = ", wall % NANOSECONDS / 1000);
	append_seconds(section->out, wall);
	buffer_printf(section->out, " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n", own / NANOSECONDS,
		      own % NANOSECONDS, name);
}

static void show_machine(struct header_section *section)
{
	uint32_t machine = cursor_u32(&section->c), flags = cursor_u32(&section->c);
	buffer_printf(section->out, "# e_machine : %u\n#   e_flags : %u\n", machine, flags);
}

static void show_cache_line(struct header_section *section)
{
	buffer_printf(section->out, "# cacheline size: %u\n", cursor_u32(&section->c));
}

// From feature 1 on.
static const struct feature_kind {
	const char *name;
	void (*show)(struct header_section *section);
	const char *label;
	bool is_extended;
} kinds[] = {
	{ .name = "TRACING_DATA" },
	{ .name = "BUILD_ID" },
	{ "HOSTNAME", show_string, .label = "hostname" },
	{ "OSRELEASE", show_string, .label = "os release" },
	{ "VERSION", show_string, .label = "perf version" },
	{ "ARCH", show_string, .label = "arch" },
	{ "NRCPUS", .show = show_cpu_counts },
	{ "CPUDESC", show_string, .label = "cpudesc" },
	{ "CPUID", show_string, .label = "cpuid" },
	{ "TOTAL_MEM", .show = show_memory },
	{ "CMDLINE", .show = show_command_line },
	{ "EVENT_DESC", .show = show_events },
	{ "CPU_TOPOLOGY", header_cpu_topology, .is_extended = true },
	{ "NUMA_TOPOLOGY", header_numa_topology, .is_extended = true },
	{ "BRANCH_STACK", show_label, .label = "contains samples with branch stack" },
	{ "PMU_MAPPINGS", .show = show_pmus },
	{ "GROUP_DESC", .show = show_groups },
	{ "AUXTRACE", show_label, .label = "contains AUX area data (e.g. instruction trace)" },
	{ "STAT", show_label, .label = "contains stat data" },
	{ "CACHE", header_caches, .is_extended = true },
	{ "SAMPLE_TIME", .show = show_sample_times },
	{ "MEM_TOPOLOGY", header_memory_topology, .is_extended = true },
	{ "CLOCKID", .show = show_clock_frequency },
	{ "DIR_FORMAT", .show = show_directory_version },
	{ "BPF_PROG_INFO", show_entry_count, .label = "bpf_prog_info" },
	{ "BPF_BTF", show_entry_count, .label = "btf info" },
	{ "COMPRESSED", .show = show_compression },
	{ "CPU_PMU_CAPS", .show = show_cpu_capabilities },
	{ "CLOCK_DATA", .show = show_clock },
	{ "HYBRID_TOPOLOGY", header_hybrid_topology, .is_extended = true },
	{ "PMU_CAPS", .show = show_pmu_capabilities },
	{ .name = "CPU_DOMAIN_INFO" },
	{ "E_MACHINE", .show = show_machine },
	{ "CLN_SIZE", .show = show_cache_line },
};

// Returns false, and appends nothing, if the section is too short for what it says it holds.
static bool append_section(struct buffer *out, const struct recording *recording, unsigned feature)
{
	const struct feature_kind *kind = &kinds[feature - 1];
	struct header_section section = { recording, kind->label,
					  feature_cursor(recording, feature), out };
	size_t start = out->size;
	if (kind->show)
		kind->show(&section);
	if (section.c.overrun)
		out->size = start;
	return !section.c.overrun;
}

bool header_section_is_sound(const struct recording *recording, unsigned feature)
{
	if (!feature || feature > G_N_ELEMENTS(kinds))
		return true;
	struct buffer text = { 0 };
	bool is_sound = append_section(&text, recording, feature);
	buffer_deinit(&text);
	return is_sound;
}

// A stream has no time of its own. Unless it tells of one, it is taken to be live, as in perf.
static int64_t capture_time(const struct recording *recording)
{
	if (recording->modified_ns)
		return recording->modified_ns;
	struct wall_clock clock = wall_clock_of(recording);
	return clock.is_recorded ? clock.wall_ns : g_get_real_time() * 1000;
}

void header_text_append(struct buffer *out, const struct recording *recording, bool extended)
{
	buffer_append_string(out, "# ========\n");
	buffer_append_string(out, "# captured on    : ");
	append_date(out, "%a %b %_d %T %Y\n", (uint64_t)capture_time(recording));
	buffer_printf(out,
		      "# header version : 1\n# data offset    : %" PRIu64
		      "\n# data size      : %" PRIu64 "\n# feat offset    : %" PRIu64 "\n",
		      recording->data.offset, recording->data.size,
		      recording->data.offset + recording->data.size);
	g_autoptr(GString) missing = g_string_new(NULL);
	for (unsigned feature = 1; feature <= G_N_ELEMENTS(kinds); feature++) {
		const struct feature_kind *kind = &kinds[feature - 1];
		bool is_present = recording->features[feature].data;
		if (!is_present)
			g_string_append_printf(missing, "%s ", kind->name);
		// The events are known even without their section.
		if (!is_present && feature != FEATURE_EVENT_DESC)
			continue;
		if (kind->is_extended && !extended)
			buffer_printf(out, "# %s info available%s\n", kind->name,
				      advice_text(ADVICE_SHOW_FULL_HEADER));
		else if (!append_section(out, recording, feature))
			buffer_printf(out, "# %s is damaged\n", kind->name);
	}
	buffer_printf(out, "# missing features: %s\n# ========\n#\n", missing->str);
}
