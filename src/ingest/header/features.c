#include "ingest/header/features.h"

#include <elf.h>
#include <sys/utsname.h>

#include "arch/arch.h"
#include "ingest/header/byte_order.h"
#include "ingest/header/tracing_data.h"

#define LARGEST_COPIED_SECTION ((size_t)64 << 20)

void feature_keep_copy(struct recording *recording, unsigned feature, struct bytes section)
{
	if (section.size > LARGEST_COPIED_SECTION)
		return;
	g_autofree void *copy = g_memdup2(section.data, section.size);
	if (!recording->is_swapped || swap_feature(recording, feature, copy, section.size))
		recording->features[feature] =
			(struct bytes){ arena_copy(&recording->arena, copy, section.size),
					section.size };
}

const char *feature_string(struct cursor *c)
{
	struct bytes padded = cursor_bytes(c, cursor_u32(c));
	if (!padded.size)
		return "";
	struct cursor text = cursor_over(padded.data, padded.size);
	const char *string = cursor_string(&text);
	c->overrun |= text.overrun;
	return string;
}

bool feature_next_build_id(struct cursor *section, struct build_id_record *ret)
{
	if (cursor_left(section) < sizeof(struct record)) // A pipe pads it.
		return false;
	const struct record *entry = cursor_take(section, 1, sizeof(*entry));
	if (entry)
		cursor_take(section, entry->size - sizeof(*entry), 1);
	section->overrun = section->overrun || !build_id_record_decode(entry, ret);
	return !section->overrun;
}

const unaligned_u32 *feature_cpu_places(const struct recording *recording, uint32_t *cpu_count)
{
	struct cursor counts = feature_cursor(recording, FEATURE_NRCPUS);
	*cpu_count = cursor_u32(&counts);
	struct cursor c = feature_cursor(recording, FEATURE_CPU_TOPOLOGY);
	for (int list = 0; list < 2; list++) // Of the siblings in sockets, and in cores.
		for (uint32_t count = cursor_u32(&c); count && !c.overrun; count--)
			feature_string(&c);
	const unaligned_u32 *places = cursor_take(&c, *cpu_count, 2 * sizeof(*places));
	return c.overrun || !*cpu_count ? NULL : places;
}

// The entries before any damage stay.
static void check_build_ids(struct recording *recording, struct cursor *c)
{
	struct bytes *section = &recording->features[FEATURE_BUILD_ID];
	section->size = 0;
	for (struct build_id_record entry; feature_next_build_id(c, &entry);)
		section->size = (size_t)(c->pos - section->data);
}

static void read_hostname(struct recording *recording, struct cursor *c)
{
	const char *name = feature_string(c);
	recording->hostname = *name ? name : NULL;
}

static void read_kernel_release(struct recording *recording, struct cursor *c)
{
	const char *release = feature_string(c);
	recording->kernel_release = *release ? release : NULL;
}

// For a recording that does not say, as when it is cut short: the registers that perf chooses give
// a CPU away. Failing that, it is most likely this machine's.
static uint16_t likely_elf_machine(const struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++) {
		const struct arch *arch =
			arch_of_register_mask(events->all.items[i].attr.sample_regs_user);
		if (arch)
			return arch->elf_machine;
	}
	struct utsname host;
	return uname(&host) == 0 ? arch_machine_named(host.machine) : EM_NONE;
}

static void read_architecture(struct recording *recording, struct cursor *c)
{
	const char *name = feature_string(c);
	if (*name)
		recording->elf_machine = arch_machine_named(name);
}

static void read_event_names(struct recording *recording, struct cursor *c)
{
	uint32_t count = cursor_u32(c), attr_size = cursor_u32(c);
	for (uint32_t i = 0; i < count; i++) {
		cursor_take(c, attr_size, 1);
		uint32_t id_count = cursor_u32(c);
		const char *name = feature_string(c);
		const unaligned_u64 *ids = cursor_take(c, id_count, sizeof(*ids));
		if (c->overrun)
			return;
		struct event *event = id_count ? event_with_id(&recording->events, ids[0]) : NULL;
		// perf goes by position in a file, but not in a pipe.
		if (!event && !recording->is_pipe_layout && count == recording->events.all.count)
			event = &recording->events.all.items[i];
		if (event && !event->name && *name)
			event->name = g_strdup(name);
	}
}

static void read_groups(struct recording *recording, struct cursor *c)
{
	struct event *events = recording->events.all.items;
	uint64_t next_free = 0;
	for (uint32_t count = cursor_u32(c); count; count--) {
		const char *name = feature_string(c);
		uint64_t leader = cursor_u32(c), members = cursor_u32(c);
		c->overrun |= !members || leader < next_free ||
			      leader + members > recording->events.all.count;
		if (c->overrun)
			return;
		events[leader].group_name = g_strdup(name);
		for (next_free = leader; next_free < leader + members; next_free++)
			events[next_free].leader = (uint32_t)leader;
	}
}

void features_apply(struct recording *recording)
{
	static const struct {
		enum feature feature;
		const char *name;
		void (*read)(struct recording *recording, struct cursor *c);
	} readers[] = {
		{ FEATURE_BUILD_ID, "BUILD_ID", check_build_ids },
		{ FEATURE_HOSTNAME, "HOSTNAME", read_hostname },
		{ FEATURE_OSRELEASE, "OSRELEASE", read_kernel_release },
		{ FEATURE_ARCH, "ARCH", read_architecture },
		{ FEATURE_EVENT_DESC, "EVENT_DESC", read_event_names },
		{ FEATURE_GROUP_DESC, "GROUP_DESC", read_groups },
		{ FEATURE_TRACING_DATA, "TRACING_DATA", tracing_data_read },
	};
	recording->has_aux_trace |= recording->features[FEATURE_AUXTRACE].data != NULL;
	recording->elf_machine = likely_elf_machine(&recording->events);
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
		struct cursor c = feature_cursor(recording, readers[i].feature);
		if (cursor_left(&c))
			readers[i].read(recording, &c);
		if (c.overrun && readers[i].feature != FEATURE_BUILD_ID)
			recording->features[readers[i].feature] = (struct bytes){ 0 };
		if (c.overrun)
			warnings_add(recording->run->warnings, WARNING_DAMAGE,
				     "%s: its %s section is damaged", recording->name,
				     readers[i].name);
	}
}
