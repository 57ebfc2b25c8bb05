#include "output/doctor/cause.h"

#define CALLERS "callers"
#define NAMES "names"
#define BOTH "callers and names"
#define INLINES "inline frames"
#define DETAIL "inline frames and lines"
#define SAMPLES "samples"

static const struct cause_text texts[CAUSE_COUNT] = {
	[CAUSE_NO_CALL_GRAPH] = { "no_call_graph", "no call graph recorded", CALLERS },
	[CAUSE_NO_USER_FRAMES] = { "no_user_frames", "no user frames recorded", CALLERS },
	[CAUSE_BROKEN_CHAIN] = { "broken_frame_pointers", "broken chain of frame pointers",
				 CALLERS },
	[CAUSE_SHORT_CHAIN] = { "chain_ends_early", "recorded chain ends early", CALLERS },
	[CAUSE_IN_EXEC] = { "in_exec", "in exec", CALLERS },
	[CAUSE_DEPTH_LIMIT] = { "depth_limit", "at the depth limit", CALLERS },
	[CAUSE_CHAIN_FULL] = { "recorded_chain_full", "recorded chain full", CALLERS },
	[CAUSE_LBR_FULL] = { "lbr_full", "LBR full", CALLERS },
	[CAUSE_GAP] = { "missing_callers", "callers missing amid a stack", CALLERS },
	[CAUSE_COPY_TOO_SMALL] = { "stack_copy_too_small", "stack copy too small", CALLERS },
	[CAUSE_NOT_COPIED] = { "stack_not_copied", "stack not copied", CALLERS },
	[CAUSE_ON_OTHER_STACK] = { "on_another_stack", "on another stack", CALLERS },
	[CAUSE_SWITCHING] = { "switching_stacks", "switching stacks", CALLERS },
	[CAUSE_NO_UNWIND_DATA] = { "no_unwind_data", "no unwind data", CALLERS },
	[CAUSE_BAD_UNWIND_DATA] = { "bad_unwind_data", "bad unwind data", CALLERS },
	[CAUSE_UNSUPPORTED_CPU] = { "unsupported_cpu", "unsupported CPU", CALLERS },
	[CAUSE_FILE_MISSING] = { "file_missing", "file missing", BOTH },
	[CAUSE_FILE_UNREADABLE] = { "file_unreadable", "file unreadable", BOTH },
	[CAUSE_BUILD_ID_DIFFERS] = { "build_id_differs", "not the file that ran", BOTH },
	[CAUSE_UNMAPPED] = { "address_not_mapped", "address not mapped", BOTH },
	[CAUSE_KERNEL_HIDDEN] = { "kernel_addresses_hidden", "kernel addresses hidden", NAMES },
	[CAUSE_OUTSIDE_KERNEL] = { "outside_kernel_mappings", "code outside the kernel's mappings",
				   NAMES },
	[CAUSE_NO_KERNEL_SYMBOLS] = { "no_kernel_symbols", "no kernel symbols", NAMES },
	[CAUSE_NO_JIT_NAMES] = { "no_jit_names", "generated code without names", NAMES },
	[CAUSE_AMBIGUOUS] = { "ambiguous_jit_names", "generated code with several names", NAMES },
	[CAUSE_UNVERIFIED] = { "unverified_jit_names", "Java's methods not verified", NAMES },
	[CAUSE_NO_PYTHON_FUNCTIONS] = { "no_python_functions", "Python's functions not recorded",
					NAMES },
	[CAUSE_STRIPPED] = { "symbols_stripped", "symbols stripped", NAMES },
	[CAUSE_NO_SYMBOL] = { "no_symbol", "code outside all symbols", NAMES },
	[CAUSE_IDENTICAL_CODE] = { "identical_code", "identical code folded", NAMES },
	[CAUSE_NO_DEBUG_INFO] = { "no_debug_info", "no debug information", DETAIL },
	[CAUSE_NO_UNIT] = { "partial_debug_info", "debug information for only part of a file",
			    DETAIL },
	[CAUSE_DEBUG_FILE_MISSING] = { "debug_file_missing",
				       "part of the debug information missing", INLINES },
	[CAUSE_DEBUG_INFO_DAMAGED] = { "debug_info_damaged", "debug information damaged", DETAIL },
	[CAUSE_LOST] = { "samples_lost", "lost while recording", SAMPLES },
	[CAUSE_UNREADABLE] = { "samples_unreadable", "unreadable samples", SAMPLES },
};

const struct cause_text *cause_text(enum cause cause)
{
	return &texts[cause];
}
