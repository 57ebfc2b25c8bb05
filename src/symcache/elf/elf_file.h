// An ELF file in memory. It holds no descriptor of the file, so thousands can be open.
// Threads: any may read the fields. libelf has no locks, so `elf` and the functions that return
//   sections are for one thread at a time; another user takes a copy by elf_file_reopen().
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/code/module.h"
#include "base/cursor.h"
#include "base/vector.h"

struct elf_file {
	Elf *elf;
	char *path;	    // NULL if it came from memory.
	struct stat status; // Zeros if it came from memory.
	int fd;		    // -1 once it has been dropped.
	bool may_be_packed;
	int copy_fd; // Of the copy that `contents` are mapped from, or -1; see file_copy.h.
	struct file_guard *guard; // In place of such a copy, or NULL.
	struct bytes contents;
	bool is_mapped; // They are, from the file or its copy.
	uint16_t type, machine;
	struct build_id build_id;
	VECTOR(GElf_Phdr) segments; // The PT_LOADs; of a relocatable file, its .text.
	uint64_t eh_frame_hdr_addr; // 0 if there is none.
	uint64_t eh_frame_addr, eh_frame_size;
	const char *debuglink; // NULL if there is none.
	uint32_t debuglink_crc;
	const char *dwz_link; // The file with the DWARF that it shares with others, or NULL.
	struct build_id dwz_id;
	bool has_symtab, has_debug_info, has_debug_frame, has_mini_debug_info;
	bool linker_can_fold;	   // It is from lld, mold or gold, which can fold identical code.
	struct bytes go_functions; // .gopclntab, or empty.
	bool has_go_build_info, has_go_module;	     // Sections; the second is from Go 1.26.
	bool lacks_code;			     // As a debug file does.
	VECTOR(void *) owned;			     // Memory that `elf` refers to.
	VECTOR(struct lazy_section *) lazy_sections; // Likewise.
};

// Each gives NULL for what is not a readable ELF file. Then errno is 0 unless open() failed.
struct elf_file *elf_file_open(const char *path);
// Keeps the descriptor until elf_file_drop_descriptor(). A packed file is one in gzip, xz or zstd,
// as kernel modules are.
struct elf_file *elf_file_open_with_descriptor(const char *path, bool may_be_packed);
// Takes `contents`, which are from g_malloc().
struct elf_file *elf_file_from_memory(void *contents, size_t size);
// The copy keeps its descriptor, by which libdw finds its directory. If the file has been replaced,
// or no descriptor is left, the copy is made from memory.
struct elf_file *elf_file_reopen(const struct elf_file *file);
void elf_file_drop_descriptor(struct elf_file *file);
void elf_file_close(struct elf_file *file); // Accepts NULL.
DEFINE_SCOPED(struct elf_file, elf_file_close)

// Whether `contents` stay as they are when the file is overwritten.
bool elf_file_is_detached(const struct elf_file *file);
bool elf_file_is_same(const struct elf_file *a, const struct elf_file *b);
// Whether a loader maps its code at that offset and with that size, or that is a part of it, as is
// left when a process changes the protection of some pages.
bool elf_file_holds_mapping(const struct elf_file *file, uint64_t offset, uint64_t size);
// False if no segment loads that byte.
bool elf_file_address_of(const struct elf_file *file, uint64_t file_offset, uint64_t *elf_addr);
// The reverse. In a relocatable file, which is a kernel module, addresses count from .text.
bool elf_file_offset_of(const struct elf_file *file, uint64_t elf_addr, uint64_t *file_offset);
// For a byte in a mapping of code, whose first page may begin with bytes of another segment.
bool elf_file_code_address_of(const struct elf_file *file, uint64_t file_offset,
			      uint64_t *elf_addr);
// From that address to the end of the file. Empty if no segment loads it.
struct bytes elf_file_bytes_from(const struct elf_file *file, uint64_t elf_addr);

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

// Steps to the next section that has contents, from a zeroed `section` to the first.
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);
bool elf_file_find_section(const struct elf_file *file, const char *name,
			   struct elf_section *section);
// Whether `name` is that of `stem` ("debug_info"), compressed the old way or not.
bool is_debug_section(const char *name, const char *stem);
// As stored. Empty if the section lies outside the file.
struct bytes elf_section_bytes(const struct elf_file *file, const struct elf_section *section);
