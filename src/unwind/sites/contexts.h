// Which mappings a thread's addresses belong to.
#pragma once

#include "ingest/format/record.h"
#include "ingest/timeline/task_view.h"
#include "unwind/sites/site_cache.h"

static inline struct code_context context_of_cpumode(const struct task_view *task, unsigned cpumode)
{
	bool in_kernel = cpumode_is_kernel(cpumode);
	bool in_process =
		cpumode == PERF_RECORD_MISC_USER || cpumode == PERF_RECORD_MISC_GUEST_USER;
	return (struct code_context){
		.space = in_kernel    ? task->kernel
			 : in_process ? task->user
				      : NULL,
		.unknown = module_unknown(in_kernel, cpumode_is_guest(cpumode)),
	};
}

// Whether a sample, taken in the kernel with this user address, caught the thread between two
// programs. If so, `context` now has the mappings of the old one.
static inline bool context_enter_exec(struct code_context *context, const struct task_view *task,
				      unsigned cpumode, uint64_t user_address)
{
	if (!cpumode_is_kernel(cpumode) || !task->before_exec ||
	    address_space_find(task->user, user_address).module ||
	    !address_space_find(task->before_exec, user_address).module)
		return false;
	*context = (struct code_context){ .space = task->before_exec, .unknown = context->unknown };
	return true;
}
