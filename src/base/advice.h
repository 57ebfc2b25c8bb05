// The engine says what is wrong, but only the program around it knows what its user would type to
// mend that. Messages take those words from here.
// Threads: the program installs its words before it starts any; from then on, any may read.
#pragma once

// What a user can ask for, as the subject of a message.
enum setting {
	SETTING_COMMS,
	SETTING_DSOS,
	SETTING_SYMBOLS,
	SETTING_EVENTS,
	SETTING_HOSTS,
	SETTING_FILES,
	SETTING_PIDS,
	SETTING_TIDS,
	SETTING_CPUS,
	SETTING_FOCUS,
	SETTING_IGNORE,
	SETTING_HIDE,
	SETTING_ONLY,
	SETTING_TIME,
	SETTING_TIME_SHARES,
	SETTING_WHERE,
	SETTING_IGNORE_CALLEES,
	SETTING_SWITCH_ON,
	SETTING_SWITCH_OFF,
	SETTING_SOCKET,
	SETTING_WEIGHT,
	SETTING_OFF_CPU,
	SETTING_MEMORY,
	SETTING_SPAN,
	SETTING_STITCH,
	SETTING_STITCH_CALLS,
	SETTING_CHILDREN,
	SETTING_FIELDS,
	SETTING_DROP_LABELS,
	SETTING_COUNT,
};

// What a user can do about a problem.
enum advice {
	ADVICE_ASK_DOCTOR,
	ADVICE_CHOOSE_EVENT,
	ADVICE_COMPARE_INSTEAD,
	ADVICE_FEWER_THREADS,
	ADVICE_FILE_KEEPS_IT,
	ADVICE_FIND_BINARY,
	ADVICE_FIND_BUILD_ID_CACHE,
	ADVICE_FIND_CONTAINER,
	ADVICE_FIND_GUEST_SYMBOLS,
	ADVICE_FIND_KERNEL_CODE,
	ADVICE_FIND_KERNEL_SYMBOLS,
	ADVICE_GIVE_FOLDER,
	ADVICE_GIVE_KALLSYMS_LATER,
	ADVICE_IGNORE_ROUNDS,
	ADVICE_NAME_BINARY,
	ADVICE_NAME_GCC,
	ADVICE_RAISE_PAGE_SIZE,
	ADVICE_READ_FROM_FILE,
	ADVICE_RECORD_WAITS,
	ADVICE_SAVE_OFF_CPU,
	ADVICE_SAVE_SPANS,
	ADVICE_SAVE_WAKERS,
	ADVICE_SAVE_WALL,
	ADVICE_SAVE_WITH_LABEL, // Takes the label as its value.
	ADVICE_SHOW_FULL_HEADER,
	ADVICE_TRUST_FILES,
	ADVICE_TRUST_SOURCES,
	ADVICE_USE_TEXT,
	ADVICE_WRITE_TO_FILE,
	ADVICE_COUNT,
};

struct advice_words {
	const char *settings[SETTING_COUNT];
	const char *advice[ADVICE_COUNT]; // Each starts with the punctuation that joins it on.
};

// `words` is borrowed for good.
void advice_install(const struct advice_words *words);

// What the user calls it. Plain words, if none were installed.
const char *setting_name(enum setting setting);
// To be put behind the statement of the problem. Empty, if none was installed.
const char *advice_text(enum advice advice);
