#include "base/code/stack_end.h"

const char *stack_end_name(enum stack_end end)
{
	static const char *const names[STACK_END_COUNT] = {
		[STACK_RECORDED] = "as recorded",
		[STACK_COMPLETE] = "complete",
		[STACK_STITCHED] = "stitched",
		[STACK_IN_EXEC] = "in exec",
		[STACK_AT_LIMIT] = "at the depth limit",
		[STACK_CHAIN_FULL] = "recorded chain full",
		[STACK_CHAIN_SHORT] = "chain ends early",
		[STACK_LBR_FULL] = "LBR full",
		[STACK_COPY_TOO_SMALL] = "stack copy too small",
		[STACK_NOT_COPIED] = "stack not copied",
		[STACK_ON_OTHER_STACK] = "on another stack",
		[STACK_SWITCHING] = "switching stacks",
		[STACK_UNMAPPED] = "address not mapped",
		[STACK_FILE_MISSING] = "file missing",
		[STACK_BUILD_ID_DIFFERS] = "build id differs",
		[STACK_NO_UNWIND_DATA] = "no unwind data",
		[STACK_BAD_UNWIND_DATA] = "bad unwind data",
		[STACK_UNSUPPORTED_CPU] = "unsupported CPU",
	};
	return names[end];
}
