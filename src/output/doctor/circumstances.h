// The facts about a finding that decide which advice fits it.
#pragma once

#include "output/doctor/diagnosis.h"
#include "output/doctor/runtimes.h"

// Bits, above those of enum runtime.
enum circumstance {
	// Of some file to blame.
	IN_FILE = 1 << 5,
	IN_VDSO = 1 << 6,
	IN_GUEST = 1 << 7,
	IN_GENERATED_CODE = 1 << 8,
	HAS_BUILD_ID = 1 << 9,
	LACKS_BUILD_ID = 1 << 10,
	MAP_ABSENT = 1 << 11, // Or so old that the process has written none.
	MAP_USED = 1 << 12,
	MAP_REFUSED = 1 << 13,
	MAP_UNREADABLE = 1 << 14,
	JITDUMP_MISSING = 1 << 15,
	// Of the recording.
	RECORDS_LOST = 1 << 16,
	MAPS_TIMED_OUT = 1 << 17,
	USES_LBR = 1 << 18,
	USES_STACK_COPIES = 1 << 19,
	OMITS_USER_FRAMES = 1 << 20,
	HAS_PRECISE_EVENT = 1 << 21,
	// Of this run.
	GIVEN_SYMFS = 1 << 22,
	GIVEN_BUILDID_DIR = 1 << 23,
	GIVEN_DEBUG_DIR = 1 << 24,
	GIVEN_DEBUGINFOD = 1 << 25,
	GIVEN_KERNEL_SYMBOLS = 1 << 26,
	GIVEN_GUEST_SYMBOLS = 1 << 27,
	GIVEN_STITCH = 1 << 28,
};
_Static_assert(ANY_RUNTIME + 1 == IN_FILE, "runtimes and circumstances share one set of bits");

unsigned circumstances_of(const struct diagnosis *diagnosis, const struct finding *finding);
