// Which fields `script` prints for each event: perf's defaults, as changed by -F.
#pragma once

#include "dimension/dimension.h"
#include "ingest/format/event.h"

// Those with a layout of their own. All others are dimensions.
enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TIME = 1 << 5,
	FIELD_PERIOD = 1 << 6,
	FIELD_EVENT = 1 << 7,
	FIELD_TRACE = 1 << 8,
	FIELD_ADDR = 1 << 9,
	FIELD_IP = 1 << 10,
	FIELD_SYM = 1 << 11,
	FIELD_SYMOFF = 1 << 12,
	FIELD_DSO = 1 << 13,
	FIELD_DSOFF = 1 << 14,
	FIELD_SRCLINE = 1 << 15,
	FIELD_UREGS = 1 << 16,
	FIELD_BRSTACK = 1 << 17,
	FIELD_BRSTACKSYM = 1 << 18,
	FIELD_IREGS = 1 << 19,
	FIELD_TOD = 1 << 20,
	FIELD_FLAGS = 1 << 21,
	FIELD_BRSTACKOFF = 1 << 22,
	FIELD_SRCCODE = 1 << 23,
	FIELD_INSN = 1 << 24,
	FIELD_INSNLEN = 1 << 25,
	FIELD_DISASM = 1 << 26,
	FIELD_BRSTACKINSN = 1 << 27,
	FIELD_BRSTACKINSNLEN = 1 << 28,
	FIELD_BRSTACKDISASM = 1 << 29,
};

#define BRANCH_FIELDS (FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF)
#define PATH_FIELDS (FIELD_BRSTACKINSN | FIELD_BRSTACKINSNLEN | FIELD_BRSTACKDISASM)
#define INSTRUCTION_FIELDS (FIELD_INSN | FIELD_INSNLEN | FIELD_DISASM)

// Those that decide how a frame looks.
#define FRAME_FIELDS (FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_DSOFF | FIELD_SRCLINE)

enum event_class {
	CLASS_HW,
	CLASS_SW,
	CLASS_TRACE,
	CLASS_RAW,
	CLASS_BREAK,
	CLASS_OTHER,
	CLASS_COUNT
};

struct field_set {
	unsigned flags; // Of enum script_field.
	struct dimension_list dimensions;
};

// Zero is perf's default.
struct field_choice {
	struct field_change {
		bool replaces_default;
		struct field_set added, removed;
	} of_class[CLASS_COUNT];
};

// The names that -F takes, NULL-ended. Only the array is for g_free().
const char **script_field_names(void);

// Applies one -F. If that fails for a name that nobody knows, `*unknown` is it, for g_free().
struct error *field_choice_apply(struct field_choice *choice, const char *text, char **unknown);
// Fails if a field was asked for by name and no event has it.
struct error *field_choice_check(const struct field_choice *choice,
				 const struct event_list *events);
// Leaves out what the event did not record.
struct field_set field_choice_for(const struct field_choice *choice, const struct event *event,
				  bool shows_stack);
