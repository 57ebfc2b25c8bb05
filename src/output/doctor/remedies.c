#include "output/doctor/remedies.h"

#include <inttypes.h>

#define CALLERS "callers"
#define NAMES "names"
#define BOTH "callers and names"

static const struct cause_text texts[CAUSE_COUNT] = {
	[CAUSE_NO_CALL_GRAPH] = { "no_call_graph", "no call graph recorded", CALLERS,
				  "Record with `--call-graph dwarf`, or with `-g` if all the "
				  "code keeps frame "
				  "pointers." },
	[CAUSE_BROKEN_CHAIN] = { "broken_frame_pointers", "broken chain of frame pointers", CALLERS,
				 "The recorded chain runs into an address that holds no code. "
				 "Build the program and "
				 "its libraries with `-fno-omit-frame-pointer`, or record with "
				 "`--call-graph dwarf`." },
	[CAUSE_DEPTH_LIMIT] = { "depth_limit", "at the depth limit", CALLERS, NULL },
	[CAUSE_CHAIN_FULL] = { "recorded_chain_full", "recorded chain full", CALLERS,
			       "The kernel records only so many frames. Raise `sysctl "
			       "kernel.perf_event_max_stack` (127 by default) and any "
			       "`max-stack` of the event, and record again." },
	[CAUSE_LBR_FULL] = { "lbr_full", "LBR full", CALLERS,
			     "The CPU keeps only the innermost calls. Record with `--call-graph "
			     "dwarf`, or with `-g` if all the code keeps frame pointers." },
	[CAUSE_GAP] = { "missing_callers", "callers missing amid a stack", CALLERS,
			"A function without a frame hides its caller from `-g`, and the code "
			"does not say who that was. Record with `--call-graph dwarf`, or build "
			"these files with `-fno-omit-frame-pointer "
			"-mno-omit-leaf-frame-pointer`. With a precise event, the stack may also "
			"be of a later moment than the sample." },
	[CAUSE_COPY_TOO_SMALL] = { "stack_copy_too_small", "stack copy too small", CALLERS, NULL },
	[CAUSE_NOT_COPIED] = { "stack_not_copied", "stack not copied", CALLERS,
			       "The kernel stops copying at a page that is not in memory, as "
			       "when a stack grows or "
			       "a process starts or ends. No option of perf prevents that; "
			       "`--stitch` may supply "
			       "the callers." },
	[CAUSE_ON_OTHER_STACK] = { "on_another_stack", "on another stack", CALLERS,
				   "A signal handler (SA_ONSTACK) or Go's runtime ran on a stack "
				   "of its own, and perf "
				   "copies only that one. `--stitch` may supply the callers of "
				   "an interrupted "
				   "function; record Go with `-g`." },
	[CAUSE_SWITCHING] = { "switching_stacks", "switching stacks", CALLERS,
			      "The thread was at the end of a throw, in `longjmp` or between two "
			      "fibers, where its callers are being replaced. No option of perf "
			      "prevents that." },
	[CAUSE_NO_UNWIND_DATA] = { "no_unwind_data", "no unwind data", CALLERS,
				   "Build with `-fasynchronous-unwind-tables`, give assembly "
				   "`.cfi` directives, or "
				   "install the debug file. Generated code needs frame pointers: "
				   "run Java with "
				   "`-XX:+PreserveFramePointer`." },
	[CAUSE_BAD_UNWIND_DATA] = { "bad_unwind_data", "bad unwind data", CALLERS,
				    "The unwind table does not fit the code, as with inline "
				    "assembly that moves the "
				    "stack pointer or code that switches stacks. Correct its "
				    "`.cfi` directives, or "
				    "record with `-g`." },
	[CAUSE_UNSUPPORTED_CPU] = { "unsupported_cpu", "unsupported CPU", CALLERS,
				    "Stack copies are unwound for x86-64, i386 and AArch64, and "
				    "need the stack pointer "
				    "and the program counter among the sampled registers. "
				    "Otherwise, record with `-g`." },
	[CAUSE_FILE_MISSING] = { "file_missing", "file missing", BOTH,
				 "Install the files with these build ids; or run `perf archive` "
				 "where the recording "
				 "was made and unpack it in ~/.debug; or name a copy of that "
				 "machine's files with "
				 "`--symfs`; or set DEBUGINFOD_URLS." },
	[CAUSE_BUILD_ID_DIFFERS] = { "build_id_differs", "build id differs", BOTH,
				     "These files have changed since the recording. Install the "
				     "recorded builds, or put "
				     "them under `--symfs` or `--buildid-dir`; or record "
				     "again." },
	[CAUSE_UNMAPPED] = { "address_not_mapped", "address not mapped", BOTH,
			     "If perf lost records, those of mappings may be among them: record "
			     "with a larger "
			     "buffer (`-m 64M`). Otherwise the code before it has switched "
			     "stacks or has a "
			     "wrong unwind table." },
	[CAUSE_KERNEL_HIDDEN] = { "kernel_addresses_hidden", "kernel addresses hidden", NAMES,
				  "The recording does not say where this kernel code lay. Record "
				  "as root, or after "
				  "`sysctl kernel.kptr_restrict=0 "
				  "kernel.perf_event_paranoid=1`." },
	[CAUSE_NO_KERNEL_SYMBOLS] = { "no_kernel_symbols", "no kernel symbols", NAMES,
				      "Copy /proc/kallsyms as root on the recorded machine and "
				      "name it with `--kallsyms` "
				      "(a guest's with `--guestkallsyms`), or name the kernel's "
				      "image with `--vmlinux`." },
	[CAUSE_NO_JIT_NAMES] = { "no_jit_names", "generated code without names", NAMES,
				 "Have the program write its map, and keep that in /tmp: `node "
				 "--perf-basic-prof`, "
				 "`java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit`, "
				 "`python -X perf`, or "
				 "DOTNET_PerfMapEnabled=1." },
	[CAUSE_STRIPPED] = { "symbols_stripped", "symbols stripped", NAMES,
			     "Install the debug files with these build ids (packages named "
			     "-dbgsym, -dbg or "
			     "-debuginfo), name their folder with `--debug-dir`, or set "
			     "DEBUGINFOD_URLS." },
	[CAUSE_NO_DEBUG_INFO] = { "no_debug_info", "no debug information",
				  "inline frames and lines",
				  "Build with `-g`, or install the debug files with these build "
				  "ids." },
};

const struct cause_text *cause_text(enum cause cause)
{
	return &texts[cause];
}

static char *larger_copy_remedy(const struct stack_advice *advice, uint64_t cut)
{
	GString *text = g_string_new(NULL);
	if (advice->size)
		g_string_printf(text, "Record with `--call-graph dwarf,%u` in place of %u bytes",
				advice->size, advice->recorded_size);
	else if (advice->recorded_size)
		g_string_printf(text, "perf copies no more: record with frame pointers and `-g`");
	else
		g_string_printf(text, "Record with a larger SIZE in `--call-graph dwarf,SIZE`");
	if (advice->completed)
		g_string_append_printf(text, ", which would hold at least %" PRIu64 "%% of these",
				       100 * advice->completed / cut);
	else if (advice->size)
		g_string_append(text, ", which is a guess");
	g_string_append(text, ". `--stitch` completes what it can from other samples.");
	return g_string_free(text, FALSE);
}

char *finding_remedy(const struct diagnosis *diagnosis, const struct finding *finding)
{
	if (finding->cause == CAUSE_COPY_TOO_SMALL)
		return larger_copy_remedy(&diagnosis->stack_advice, finding->samples);
	if (finding->cause == CAUSE_DEPTH_LIMIT)
		return g_strdup_printf("These stacks have over %u frames: raise `--max-stack`.",
				       diagnosis->max_stack);
	return g_strdup(texts[finding->cause].remedy);
}
