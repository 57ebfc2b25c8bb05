// A module is a piece of code as a recording names it. ingest makes modules, symcache finds their
// contents, and the profile shows their names.
// Threads: any may intern, under the table's lock; modules are immutable, so any may read them.
// Ownership: modules live as long as their table. Equal modules have the same address.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/code/jitdump.h"
#include "base/files/file_identity.h"
#include "base/scope.h"

#define BUILD_ID_MOST_BYTES 64
#define BUILD_ID_RECORDED_BYTES 20 // perf cuts a longer one.
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MOST_BYTES + 1)

struct build_id {
	uint8_t size;			    // 0 if none is known.
	uint8_t bytes[BUILD_ID_MOST_BYTES]; // Zeros after `size`.
};

struct build_id build_id_from(const void *bytes, size_t size);
// As perf has it.
struct build_id build_id_as_recorded(const struct build_id *id);
// Recordings cut long ids, and old ones pad short ids with zeros. An unknown id equals none.
bool build_id_matches(const struct build_id *a, const struct build_id *b);
// Writes lower-case hex, and returns `text`.
char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);

// The kind says what an *offset* in the module means.
enum module_kind {
	MODULE_FILE,	      // An offset in the ELF file.
	MODULE_VDSO,	      // An offset in the vdso's image.
	MODULE_ANONYMOUS,     // A run-time address of process `pid`; named by /tmp/perf-PID.map.
	MODULE_FUNCTION,      // An offset in the one function `symbol`: BPF or jitdump code.
	MODULE_KERNEL,	      // A run-time address.
	MODULE_KERNEL_MODULE, // A run-time address.
	MODULE_UNKNOWN,	      // A run-time address that no mapping holds.
};

// Fields that do not apply are 0 or NULL.
struct module {
	enum module_kind kind;
	bool in_kernel, in_guest;
	const char *path;	// As `script` shows it: "/usr/lib/libc.so.6", "[kernel.kallsyms]".
	const char *short_name; // As `report` shows it: "libc.so.6", "[ext4]", "[JIT] tid 7".
	struct build_id build_id;
	struct file_evidence evidence; // For a file, unless its build id is beyond doubt.
	bool is_settled;	   // symcache has looked for its file, which has no recorded id,
	enum file_verdict verdict; // and this is what it made of the one that it saw.
	int32_t pid;		   // Of anonymous code, and of a function that stands for some.
	bool is_unverified;	   // Anonymous code whose names get UNVERIFIED_MARK.

	// A kernel: the symbol that anchors it ("_text") and its run-time address, 0 if hidden.
	// A kernel module: the address and size of its mapping. A function: its name and size.
	const char *symbol;
	uint64_t address, size;
	bool is_rebased; // Kernel code that is taken to start at 0, which makes addresses offsets.

	// A function of a jitdump: where its records are, here. A saved profile does not keep it.
	struct {
		const char *path; // Lasts for ever.
		struct jitdump_place place;
	} jitdump;

	// The functions that the recording itself lists. A saved profile does not keep them.
	struct {
		const char *functions; // Lines of "ADDRESS SIZE NAME", in hex. A lasting_text().
		uint64_t shift;	       // From an offset to such an address.
	} listed;

	// The machine that was recorded. For kernel code and the vdso, also its kernel, if known.
	uint16_t elf_machine;
	const char *kernel_release;
	struct build_id kernel_build_id;
	const char *kallsyms; // The path of the recording's own copy (`perf record --kcore`).
};

// For a kernel or a kernel module: whether `address` means anything.
static inline bool module_start_is_known(const struct module *module)
{
	return module->address || module->is_rebased;
}

// Orders by content.
int module_compare(const struct module *a, const struct module *b);

struct module_table;

struct module_table *module_table_create(void);
void module_table_destroy(struct module_table *table);

size_t module_table_count(struct module_table *table);

// Returns the table's copy of `module`, strings included.
const struct module *module_table_intern(struct module_table *table, const struct module *module);

// The host's kernel that was interned last, which is that of the recording being read; or NULL.
const struct module *module_table_last_kernel(struct module_table *table);

// Why ingest took no names from a file. It is missing if neither field below tells otherwise.
struct unused_file {
	const char *path; // Lasts for ever.
	enum file_verdict verdict;
	int error; // An errno; EBADMSG if its contents make no sense.
};

// The code of a process whose jitdump goes unused is anonymous, so no module tells why. Returns
// whether this is the first note of that file.
bool module_table_note_unused_jitdump(struct module_table *table, int32_t pid,
				      struct unused_file file);
// Zeros if there is no such note.
struct unused_file module_table_unused_jitdump(struct module_table *table, int32_t pid);

// The modules of kind MODULE_UNKNOWN.
const struct module *module_unknown(bool in_kernel, bool in_guest);

// A gap is a frame that stands for callers which are known to be missing amid a stack. Its module
// is of kind MODULE_FUNCTION, and its offset is 0.
const struct module *module_gap(void);
// Also true of a saved profile's copy.
bool module_is_gap(const struct module *module);
