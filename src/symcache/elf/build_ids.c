#include "symcache/elf/build_ids.h"

#include "symcache/common/files.h"
#include "symcache/elf/elf_file.h"

struct build_id build_id_of_elf(const char *path)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_open(path);
	return file ? file->build_id : (struct build_id){ 0 };
}

static struct build_id build_id_in_notes(const char *path)
{
	size_t notes_size = 0;
	g_autofree char *notes = read_regular_file(path, &notes_size);
	for (struct cursor c = cursor_over(notes, notes_size); !c.overrun;) {
		uint64_t name_size = cursor_u32(&c), size = cursor_u32(&c), type = cursor_u32(&c);
		struct bytes name = cursor_bytes(&c, (name_size + 3) & ~3ULL);
		struct bytes id = cursor_bytes(&c, (size + 3) & ~3ULL);
		if (!c.overrun && type == NT_GNU_BUILD_ID && name.size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name.data, ELF_NOTE_GNU, name.size))
			return build_id_from(id.data, size);
	}
	return (struct build_id){ 0 };
}

struct build_id build_id_of_running_kernel(void)
{
	return build_id_in_notes("/sys/kernel/notes");
}

struct build_id build_id_of_loaded_module(const char *name)
{
	if (name[0] != '[' || strchr(name, '/'))
		return (struct build_id){ 0 };
	g_autofree char *path = g_strdup_printf("/sys/module/%.*s/notes/.note.gnu.build-id",
						(int)strcspn(name + 1, "]"), name + 1);
	return build_id_in_notes(path);
}
