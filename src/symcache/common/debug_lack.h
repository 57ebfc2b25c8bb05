// Why the code at an address may have no inline frames or lines.
#pragma once

struct debug_lack {
	enum {
		LACKS_NOTHING,
		LACKS_DWARF,
		LACKS_UNIT, // The file has DWARF, but none for this code.
		LACKS_SOUND_DWARF,
		LACKS_FILE, // That of dwz, or of a split unit.
	} kind;
	const char *path; // For the last.
};
