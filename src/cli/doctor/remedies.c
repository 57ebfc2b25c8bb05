#include "cli/doctor/remedies.h"

#include <inttypes.h>
#include <string.h>

#include "output/doctor/circumstances.h"

#define FOR(cause) ((cause_set)1 << CAUSE_##cause)

// A finding's remedy is all the rows that fit it, in this order.
static const struct advice {
	cause_set causes;
	const char *text;
	unsigned when;	    // All of these circumstances hold,
	unsigned unless;    // none of these does,
	const char *option; // and the recorded command line does not have this.
} advice[] = {
	{ FOR(NO_CALL_GRAPH),
	  .text = "Use `fastreport record`. perf itself needs `--call-graph dwarf`, or `-g` if all "
		  "the code keeps frame pointers.",
	  .unless = RUNTIME_GO },
	{ FOR(NO_CALL_GRAPH), .text = "Record with `-g`, as Go keeps frame pointers.",
	  .when = RUNTIME_GO },
	{ FOR(NO_USER_FRAMES),
	  .text = "The event leaves them out: record without `--kernel-callchains`.",
	  .when = OMITS_USER_FRAMES },
	{ FOR(NO_USER_FRAMES),
	  .text = "The kernel gave none, as when a process starts or ends. No option of perf "
		  "prevents that.",
	  .unless = OMITS_USER_FRAMES },
	{ FOR(BROKEN_CHAIN),
	  .text = "The recorded chain runs into an address that holds no known code." },
	{ FOR(SHORT_CHAIN), .text = "The recorded chain stops before its thread's first frame." },
	{ FOR(SHORT_CHAIN), .text = "The CPU holds only the calls that were made while perf ran.",
	  .when = USES_LBR },
	{ FOR(GAP), .text = "A function without a frame hides its caller, and the code does not "
			    "say who that was." },
	{ FOR(GAP),
	  .text = "A perf map does not tell where a function has its frame; a jitdump does.",
	  .when = IN_GENERATED_CODE, .unless = USES_STACK_COPIES },
	{ FOR(BROKEN_CHAIN) | FOR(SHORT_CHAIN),
	  .text = "Build these files with `-fno-omit-frame-pointer`.", .when = IN_FILE,
	  .unless = USES_LBR | RUNTIME_GO },
	{ FOR(BROKEN_CHAIN) | FOR(SHORT_CHAIN),
	  .text = "Go keeps frame pointers, but for some of its assembly and for C code, which "
		  "needs `CGO_CFLAGS=-fno-omit-frame-pointer`.",
	  .when = RUNTIME_GO },
	{ FOR(GAP),
	  .text = "Build these files with `-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer`.",
	  .when = IN_FILE, .unless = USES_STACK_COPIES | RUNTIME_GO },
	{ FOR(BROKEN_CHAIN) | FOR(SHORT_CHAIN) | FOR(GAP) | FOR(LBR_FULL),
	  .text = "`fastreport record` and `perf record --call-graph dwarf` get callers from any "
		  "compiled code.",
	  .unless = USES_STACK_COPIES | RUNTIME_GO },
	{ FOR(GAP),
	  .text = "With a precise event, the stack may also be of a later moment than the sample.",
	  .when = HAS_PRECISE_EVENT },
	{ FOR(IN_EXEC), .text = "The thread was replacing its program, so its callers were gone. "
				"No option of perf prevents that." },
	{ FOR(CHAIN_FULL), .text = "The kernel records only so many frames. Raise `sysctl "
				   "kernel.perf_event_max_stack` (127 by default) and any "
				   "`max-stack` of the event, and record again." },
	{ FOR(CHAIN_FULL),
	  .text = "Or record with `--call-graph dwarf,65528`, which loses the callers of Go's "
		  "runtime instead.",
	  .when = RUNTIME_GO },
	{ FOR(LBR_FULL), .text = "The CPU keeps only the innermost calls." },
	{ FOR(NOT_COPIED),
	  .text = "The kernel stops copying at a page that is not in memory, as when a stack grows "
		  "or a process starts or ends. No option of perf prevents that." },
	{ FOR(ON_OTHER_STACK),
	  .text = "A signal handler (SA_ONSTACK) or code built with -fsplit-stack ran on a stack "
		  "of its own, and perf copies only that one.",
	  .unless = RUNTIME_GO },
	{ FOR(ON_OTHER_STACK),
	  .text = "Go's runtime ran on a stack of its own, and perf copies only that one. Record "
		  "Go with `--call-graph fp`.",
	  .when = RUNTIME_GO },
	{ FOR(COPY_TOO_SMALL) | FOR(NOT_COPIED) | FOR(ON_OTHER_STACK),
	  .text = "`--stitch` completes what it can from other samples.", .unless = GIVEN_STITCH },
	{ FOR(SWITCHING),
	  .text = "The thread was at the end of a throw, in `longjmp` or between two fibers, where "
		  "its callers are being replaced. No option of perf prevents that." },
	{ FOR(NO_UNWIND_DATA), .text = "No table covers this code.",
	  .unless = IN_FILE | IN_GENERATED_CODE },
	{ FOR(NO_UNWIND_DATA),
	  .text = "Build with `-fasynchronous-unwind-tables`, give assembly `.cfi` directives, or "
		  "install the debug file.",
	  .when = IN_FILE, .unless = RUNTIME_GO },
	{ FOR(NO_UNWIND_DATA),
	  .text = "Some of Go's assembly cannot be unwound. Before Go 1.18, the rest needs debug "
		  "data: build without `-ldflags=-w` or `-s`, or record with `-g`.",
	  .when = IN_FILE | RUNTIME_GO },
	{ FOR(NO_UNWIND_DATA),
	  .text = "Generated code has no unwind tables, so it needs frame pointers.",
	  .when = IN_GENERATED_CODE },
	{ FOR(NO_UNWIND_DATA) | FOR(BROKEN_CHAIN) | FOR(SHORT_CHAIN),
	  .text = "Run Java with `-XX:+PreserveFramePointer`.",
	  .when = IN_GENERATED_CODE | RUNTIME_JAVA, .option = "+PreserveFramePointer" },
	{ FOR(GAP),
	  .text = "If every compiled method has a gap, Java ran without "
		  "`-XX:+PreserveFramePointer`.",
	  .when = IN_GENERATED_CODE | RUNTIME_JAVA, .option = "+PreserveFramePointer" },
	{ FOR(NO_UNWIND_DATA),
	  .text = "Use a Python that was built with `-fno-omit-frame-pointer`, and record with "
		  "`-g`.",
	  .when = IN_GENERATED_CODE | RUNTIME_PYTHON },
	{ FOR(BAD_UNWIND_DATA),
	  .text = "The unwind table does not fit the code, as with inline assembly that moves the "
		  "stack pointer or code that switches stacks. Correct its `.cfi` directives, or "
		  "record with `-g`." },
	{ FOR(UNSUPPORTED_CPU), .text = "Stack copies are unwound for x86-64, i386 and AArch64, "
					"and need the stack pointer and the program counter among "
					"the sampled registers. Otherwise, record with `-g`." },
	{ FOR(FILE_MISSING) | FOR(BUILD_ID_DIFFERS),
	  .text = "Put copies of the files that ran in a folder, and name it with `--symfs`.",
	  .unless = GIVEN_SYMFS },
	{ FOR(FILE_MISSING) | FOR(BUILD_ID_DIFFERS),
	  .text = "The folder that you named lacks the files that ran: add them under their "
		  "recorded paths.",
	  .when = GIVEN_SYMFS },
	{ FOR(FILE_MISSING) | FOR(BUILD_ID_DIFFERS),
	  .text = "Or run `perf archive` where the recording was made, and unpack it in ~/.debug.",
	  .when = HAS_BUILD_ID, .unless = GIVEN_BUILDID_DIR },
	{ FOR(FILE_MISSING),
	  .text = "A .dll of .NET has no symbols. Its code is named by a jitdump: set "
		  "`DOTNET_PerfMapEnabled=1 DOTNET_PerfMapStubGranularity=2`, and record with "
		  "`-k mono`.",
	  .when = RUNTIME_DOTNET },
	{ FOR(BUILD_ID_DIFFERS),
	  .text = "A recording made with `--buildid-mmap` leaves no doubt which build ran, and "
		  "`fastreport record` also keeps the binaries.",
	  .when = LACKS_BUILD_ID, .option = "--buildid-mmap" },
	{ FOR(FILE_UNREADABLE), .text = "Mend what keeps each from being read: get the right to "
					"read it, or for too many open files raise `ulimit -n`." },
	{ FOR(UNMAPPED) | FOR(BROKEN_CHAIN),
	  .text = "perf lost records, and those of mappings may be among them: raise its buffer "
		  "size, `-m`.",
	  .when = RECORDS_LOST },
	{ FOR(UNMAPPED) | FOR(BROKEN_CHAIN),
	  .text = "perf gave up reading the mappings of a process: raise its `--proc-map-timeout`, "
		  "which is 500 ms by default.",
	  .when = MAPS_TIMED_OUT },
	{ FOR(UNMAPPED),
	  .text = "No recorded mapping holds the address. If it is a caller's, the code before it "
		  "has switched stacks or has a wrong unwind table.",
	  .unless = RECORDS_LOST | MAPS_TIMED_OUT },
	{ FOR(KERNEL_HIDDEN),
	  .text = "The recording does not say where this kernel code lay. Record as root, or after "
		  "`sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`." },
	{ FOR(KERNEL_HIDDEN), .text = "Or copy /proc/kallsyms as root in the recorded boot, and "
				      "name it with `--kallsyms`." },
	{ FOR(OUTSIDE_KERNEL),
	  .text = "Such is the code that ran at boot and still calls the idle task, and a module "
		  "that was loaded later. `--kallsyms` names it, with a copy of /proc/kallsyms "
		  "from "
		  "the recorded boot." },
	{ FOR(NO_KERNEL_SYMBOLS),
	  .text = "Copy /proc/kallsyms as root on the recorded machine and name it with "
		  "`--kallsyms`, or name the kernel's image with `--vmlinux`.",
	  .when = IN_FILE, .unless = GIVEN_KERNEL_SYMBOLS },
	{ FOR(NO_KERNEL_SYMBOLS),
	  .text = "The file that you named has no symbols for this code. Copy /proc/kallsyms as "
		  "root, in the recorded boot.",
	  .when = IN_FILE | GIVEN_KERNEL_SYMBOLS },
	{ FOR(NO_KERNEL_SYMBOLS),
	  .text = "Copy the guest's /proc/kallsyms, and name it with `--guestkallsyms`.",
	  .when = IN_GUEST, .unless = GIVEN_GUEST_SYMBOLS },
	{ FOR(NO_KERNEL_SYMBOLS),
	  .text = "Of a guest, only the kernel code that its symbols list has names.",
	  .unless = IN_FILE },
	{ FOR(NO_JIT_NAMES), .text = "Have the program write its map, and keep that in /tmp.",
	  .when = MAP_ABSENT },
	{ FOR(NO_JIT_NAMES),
	  .text = "`fastreport record --jit` has Python, Node, Java and .NET do so.",
	  .when = MAP_ABSENT },
	{ FOR(NO_JIT_NAMES), .text = "Run `node --perf-basic-prof`.",
	  .when = MAP_ABSENT | RUNTIME_NODE, .option = "--perf-basic-prof" },
	{ FOR(NO_JIT_NAMES),
	  .text = "Run `java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit`.",
	  .when = MAP_ABSENT | RUNTIME_JAVA, .option = "+DumpPerfMapAtExit" },
	{ FOR(NO_JIT_NAMES), .text = "Run `python -X perf`.", .when = MAP_ABSENT | RUNTIME_PYTHON,
	  .option = "-X" },
	{ FOR(NO_JIT_NAMES), .text = "Set `DOTNET_PerfMapEnabled=1`.",
	  .when = MAP_ABSENT | RUNTIME_DOTNET, .option = "PerfMapEnabled" },
	{ FOR(NO_JIT_NAMES),
	  .text = "A map lacks the code that its runtime did not list, or had dropped by the time "
		  "that it wrote the map.",
	  .when = MAP_USED },
	{ FOR(NO_JIT_NAMES),
	  .text = "Have Java keep its code, with `-XX:-MethodFlushing -XX:-ClassUnloading`.",
	  .when = MAP_USED | RUNTIME_JAVA, .option = "-ClassUnloading" },
	{ FOR(NO_JIT_NAMES),
	  .text = "If a file that was turned down is the process's own, put it in ROOT/tmp and "
		  "pass `--symfs ROOT`.",
	  .when = MAP_REFUSED, .unless = GIVEN_SYMFS },
	{ FOR(NO_JIT_NAMES),
	  .text = "Put the process's own file in tmp/ of the folder that you named.",
	  .when = MAP_REFUSED | GIVEN_SYMFS },
	{ FOR(NO_JIT_NAMES), .text = "Make the file readable, or record again if it is damaged.",
	  .when = MAP_UNREADABLE },
	{ FOR(NO_JIT_NAMES), .text = "Copy the jitdump file beside the recording.",
	  .when = JITDUMP_MISSING },
	{ FOR(AMBIGUOUS),
	  .text = "Several functions may have had these addresses, and nothing says "
		  "when. That takes a jitdump file, on the recording's clock." },
	{ FOR(AMBIGUOUS), .text = "Record with `-k mono`.", .option = "mono" },
	{ FOR(AMBIGUOUS), .text = "Run `node --perf-prof`.", .when = RUNTIME_NODE,
	  .option = "--perf-prof" },
	{ FOR(AMBIGUOUS), .text = "Run Java with perf's agent, `-agentpath:libperf-jvmti.so`.",
	  .when = RUNTIME_JAVA, .option = "libperf-jvmti" },
	{ FOR(AMBIGUOUS),
	  .text = "Or have Java keep its code, with `-XX:-MethodFlushing -XX:-ClassUnloading`.",
	  .when = RUNTIME_JAVA, .option = "-ClassUnloading" },
	{ FOR(UNVERIFIED), .text = "The JVM may have freed code unseen. Have it keep its code, "
				   "with `-XX:-MethodFlushing -XX:-ClassUnloading`; "
				   "or record all its threads at 999 Hz, and have the map written "
				   "before perf ends." },
	{ FOR(AMBIGUOUS), .text = "Run `python -X perf_jit`.", .when = RUNTIME_PYTHON,
	  .option = "perf_jit" },
	{ FOR(AMBIGUOUS), .text = "Set `DOTNET_PerfMapEnabled=1`.", .when = RUNTIME_DOTNET,
	  .option = "PerfMapEnabled=1" },
	{ FOR(NO_PYTHON_FUNCTIONS),
	  .text = "The stacks have only the interpreter's own functions. Run Python 3.12 or later "
		  "with `-X perf`, or set `PYTHONPERFSUPPORT=1`. `-X perf_jit` needs 3.13." },
	{ FOR(NO_PYTHON_FUNCTIONS), .text = "`fastreport record --jit` does that." },
	{ FOR(NO_PYTHON_FUNCTIONS), .text = "Record with `--call-graph dwarf,32768`.",
	  .unless = USES_STACK_COPIES },
	{ FOR(STRIPPED),
	  .text = "Keep the symbols of your own programs, and install the debug files of others "
		  "(packages named -dbgsym, -dbg or -debuginfo).",
	  .when = IN_FILE },
	{ FOR(STRIPPED), .text = "The vdso's symbols are in the kernel's debug package.",
	  .when = IN_VDSO },
	{ FOR(STRIPPED), .text = "Install the debug files.", .unless = IN_FILE | IN_VDSO },
	{ FOR(NO_SYMBOL), .text = "All symbols are there, and none holds these addresses. That is "
				  "so for stubs, for objects that were stripped before linking, "
				  "and for assembly without `.type` and `.size`." },
	{ FOR(IDENTICAL_CODE),
	  .text = "Several functions share this code, and it is shown as one of them. To tell them "
		  "apart, link with `-Wl,--icf=none`, and compile with gcc's `-fno-ipa-icf` or "
		  "rustc's `-Zmerge-functions=disabled`." },
	{ FOR(NO_DEBUG_INFO), .text = "Build with `-g`, or install the debug files.",
	  .unless = RUNTIME_GO },
	{ FOR(NO_DEBUG_INFO),
	  .text = "Build Go without `-ldflags=-w` or `-s` if it has C code or is older than 1.18, "
		  "and install the debug files of libraries.",
	  .when = RUNTIME_GO },
	{ FOR(NO_UNIT), .text = "Some of the objects in these files, such as static libraries or "
				"assembly, were built without `-g`." },
	{ FOR(DEBUG_FILE_MISSING),
	  .text = "Install dwz's shared file, or put the .dwo files of the same build where the "
		  "compiler left them or beside the binary, or their package at BINARY.dwp." },
	{ FOR(STRIPPED) | FOR(NO_DEBUG_INFO),
	  .text = "`--debug-dir` names a folder of debug files.", .when = HAS_BUILD_ID,
	  .unless = GIVEN_DEBUG_DIR },
	{ FOR(STRIPPED) | FOR(NO_DEBUG_INFO),
	  .text = "The folders that you named have none with these build ids.",
	  .when = HAS_BUILD_ID | GIVEN_DEBUG_DIR },
	{ FOR(FILE_MISSING) | FOR(BUILD_ID_DIFFERS) | FOR(STRIPPED) | FOR(NO_DEBUG_INFO),
	  .text = "With DEBUGINFOD_URLS set, files are fetched by their build ids.",
	  .when = HAS_BUILD_ID, .unless = GIVEN_DEBUGINFOD },
	{ FOR(DEBUG_INFO_DAMAGED),
	  .text = "Install or build these files, or their debug files, again." },
	{ FOR(LOST),
	  .text = "perf's buffer was full: raise its size, `-m`, or lower the rate of sampling.",
	  .when = RECORDS_LOST },
	{ FOR(LOST), .text = "The kernel or the CPU dropped them: lower the rate of sampling.",
	  .unless = RECORDS_LOST },
	{ FOR(UNREADABLE), .text = "They are damaged, or have fields of a later kernel. Record "
				   "again with fewer fields, or use a later fastreport." },
};

static bool fits(const struct advice *row, unsigned circumstances, struct bytes command_line)
{
	if ((circumstances & row->when) != row->when || circumstances & row->unless)
		return false;
	return !row->option || !command_line.size ||
	       !memmem(command_line.data, command_line.size, row->option, strlen(row->option));
}

static void advise_larger_copy(GString *text, const struct stack_advice *stack, uint64_t cut)
{
	if (stack->size)
		g_string_printf(text, "Record with `--call-graph dwarf,%u` in place of %u bytes",
				stack->size, stack->recorded_size);
	else if (stack->recorded_size)
		g_string_printf(text, "perf copies no more: record with frame pointers and `-g`");
	else
		g_string_printf(text, "Record with a larger SIZE in `--call-graph dwarf,SIZE`");
	uint64_t percent = 100 * stack->completed / cut;
	if (percent >= 100)
		g_string_append(text, ", which would hold all of these");
	else if (percent)
		g_string_append_printf(text, ", which would hold at least %" PRIu64 "%% of these",
				       percent);
	else if (stack->size)
		g_string_append(text, ", which is a guess");
	g_string_append_c(text, '.');
	if (stack->size)
		g_string_append(text,
				" `fastreport record` takes the most, and its file stays small.");
}

char *finding_remedy(const struct diagnosis *diagnosis, const struct finding *finding)
{
	GString *text = g_string_new(NULL);
	if (finding->cause == CAUSE_COPY_TOO_SMALL)
		advise_larger_copy(text, &diagnosis->stack_advice, finding->samples);
	if (finding->cause == CAUSE_DEPTH_LIMIT)
		g_string_printf(text, "These stacks have over %u frames: raise `--max-stack`.",
				diagnosis->selection->unwind.max_stack);
	unsigned circumstances = circumstances_of(diagnosis, finding);
	for (size_t i = 0; i < G_N_ELEMENTS(advice); i++)
		if (advice[i].causes & cause_bit(finding->cause) &&
		    fits(&advice[i], circumstances,
			 diagnosis->recording->features[FEATURE_CMDLINE]))
			g_string_append_printf(text, "%s%s", text->len ? " " : "", advice[i].text);
	return g_string_free(text, FALSE);
}
