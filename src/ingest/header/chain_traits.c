#include "ingest/header/chain_traits.h"

#include "ingest/header/features.h"

#define USUAL_LBR_SIZE 32

// Reads one PMU's pairs of names and values. 0 if it has no LBR.
static uint32_t size_in_capabilities(struct cursor *c, uint32_t count)
{
	uint32_t size = 0;
	for (; count && !c->overrun; count--) {
		const char *name = feature_string(c), *value = feature_string(c);
		if (strcmp(name, "branches") == 0)
			size = (uint32_t)g_ascii_strtoull(value, NULL, 10);
	}
	return size;
}

// A hybrid CPU lists each kind of core as a PMU with a name.
static uint32_t size_of_named_pmus(struct cursor c)
{
	uint32_t size = 0;
	for (uint32_t pmus = cursor_u32(&c); pmus && !size && !c.overrun; pmus--) {
		uint32_t count = cursor_u32(&c);
		size = size_in_capabilities(&c, count);
		if (count)
			feature_string(&c);
	}
	return size;
}

// Old versions of perf note no capabilities. Of the CPUs that can keep a call stack, only Haswell
// and Broadwell hold fewer than is usual.
static uint32_t size_of_model(const char *cpuid)
{
	static const char family[] = "GenuineIntel,6,";
	static const uint8_t small_models[] = { 60, 61, 63, 69, 70, 71, 79, 86 };
	uint64_t model = g_str_has_prefix(cpuid, family)
				 ? g_ascii_strtoull(cpuid + strlen(family), NULL, 10)
				 : 0;
	return memchr(small_models, (uint8_t)model, sizeof(small_models)) ? 16 : USUAL_LBR_SIZE;
}

static uint32_t lbr_size(const struct recording *recording)
{
	struct cursor cpu = feature_cursor(recording, FEATURE_CPU_PMU_CAPS);
	struct cursor cpuid = feature_cursor(recording, FEATURE_CPUID);
	return size_in_capabilities(&cpu, cursor_u32(&cpu))
		       ?: size_of_named_pmus(feature_cursor(recording, FEATURE_PMU_CAPS))
				  ?: size_of_model(feature_string(&cpuid));
}

// perf leaves no mark when it converts, but keeps the command line that made the recording.
static bool asked_only_for_copies(struct cursor command_line)
{
	bool asked = false;
	const char *before = "";
	for (uint32_t count = cursor_u32(&command_line); count && !command_line.overrun; count--) {
		const char *word = feature_string(&command_line);
		const char *option = strstr(word, "call-graph=");
		const char *mode = option				 ? strchr(option, '=') + 1
				   : strcmp(before, "--call-graph") == 0 ? word
									 : NULL;
		if (mode && !g_str_has_prefix(mode, "dwarf"))
			return false;
		if (strcmp(word, "--") == 0)
			break;
		asked |= mode != NULL;
		before = word;
	}
	return asked;
}

struct chain_traits recording_chain_traits(const struct recording *recording)
{
	bool are_converted = asked_only_for_copies(feature_cursor(recording, FEATURE_CMDLINE));
	for (size_t i = 0; i < recording->events.all.count; i++)
		are_converted &= !event_has_stack_copies(&recording->events.all.items[i]);
	return (struct chain_traits){ lbr_size(recording), are_converted };
}
