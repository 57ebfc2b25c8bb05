#include "unwind/recorded_chain.h"

#include "unwind/contexts.h"

// Of kernel.perf_event_max_stack, which holds for an event without a limit of its own.
#define USUAL_CHAIN_LIMIT 127

static unsigned cpumode_of_marker(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
	case CONTEXT_USER_DEFERRED:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

bool recorded_chain_read(struct site_cache *cache, const struct task_view *task,
			 const struct sample *sample, uint64_t length, uint32_t limit,
			 struct frames *frames)
{
	unsigned cpumode = PERF_RECORD_MISC_USER;
	struct code_context context = context_of_cpumode(task, cpumode);
	struct frames found = *frames;
	bool starts_context = true, has_user_frames = false;
	for (uint64_t i = 0; i < length && found.depth < limit; i++) {
		uint64_t address = sample->chain[i];
		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			// Only a cookie follows, as the record with the addresses never came.
			if (address == CONTEXT_USER_DEFERRED && i + 2 == length)
				break;
			// A guest's task view has none of the host's mappings, nor the reverse.
			cpumode = cpumode_of_marker(address);
			bool is_own =
				cpumode_is_guest(cpumode) == cpumode_is_guest(sample->cpumode);
			context = context_of_cpumode(task, cpumode);
			context.space = is_own ? context.space : NULL;
			starts_context = true;
			continue;
		}
		if (starts_context && cpumode == PERF_RECORD_MISC_USER) {
			context_enter_exec(&context, task, sample->cpumode, address);
			has_user_frames = true;
		}
		bool is_call = sample->chain_holds_calls && cpumode == PERF_RECORD_MISC_USER;
		bool is_return_address = !starts_context && address && !is_call;
		frames_push(&found, address,
			    site_cache_find(cache, &context, address, is_return_address), false);
		starts_context = false;
	}
	frames->depth = found.depth;
	return has_user_frames;
}

bool recorded_chain_is_full(const struct event *event, const struct sample *sample, uint64_t length)
{
	uint64_t limit = event->attr.sample_max_stack ?: USUAL_CHAIN_LIMIT, count = 0;
	if (G_LIKELY(length < limit))
		return false;
	// User frames that were joined to the chain later are not under this limit.
	bool is_joined = (const uint8_t *)(sample->chain - 1) != sample->chain_field.data;
	for (uint64_t i = 0; i < length && !(is_joined && sample->chain[i] == PERF_CONTEXT_USER);
	     i++)
		count += sample->chain[i] < (uint64_t)PERF_CONTEXT_MAX;
	return count == limit;
}
