#include "symcache/dwarf/dwarf_pool.h"

#include "symcache/common/dwarf_cursor.h"
#include "symcache/common/once.h"
#include "symcache/elf/debug_sections.h"
#include "symcache/elf/relocations.h"
#include "symcache/elf/sections_file.h"
#include "symcache/find/debug_files.h"

struct dwarf_pool {
	struct laziness laziness;
	struct elf_file *file;
	struct elf_file *dwz_file;    // NULL if there is none.
	struct elf_file *dwz_strings; // The real one, if `dwz_file` only stands for it.
	struct package *package;      // NULL if there is none.
	struct debug_lack lack;
	pthread_mutex_t lock; // Guards the lists, and libelf's state of both files.
	VECTOR(Dwarf *) all, idle;

	// Without the option `lines`, their section is hidden in `file`, and read from a copy.
	const struct elf_file *original;
	struct once lines_read; // Guards the rest.
	struct elf_file *lines_file;
	struct line_sections line_sections, dwz_line_sections;
};

// libdw's own would call exit(), under the feet of the other workers.
static G_NORETURN void on_no_memory(void)
{
	g_error("out of memory");
}

Dwarf *dwarf_handle_open(const struct elf_file *file)
{
	Dwarf *dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	if (dwarf)
		dwarf_new_oom_handler(dwarf, on_no_memory);
	return dwarf;
}

static Dwarf *begin(struct dwarf_pool *pool, struct elf_file *file)
{
	Dwarf *dwarf = dwarf_handle_open(file);
	if (dwarf)
		*VECTOR_PUSH(&pool->all) = dwarf;
	return dwarf;
}

static struct elf_file *open_dwz_file(struct symcache_context *context, const struct elf_file *file)
{
	if (!file->dwz_link)
		return NULL;
	struct search search = { .context = context, .wanted = file->dwz_id };
	locate_dwz_file(&search, file, file->dwz_link);
	if (!search.found)
		problems_add(&context->problems, PROBLEM_DWZ_FILE_MISSING, file->dwz_link);
	return search.found;
}

// False tells of damage. Relocating takes all of a section.
static bool prepare(const struct dwarf_pool *pool, struct elf_file *file, unsigned needs)
{
	if (file->type != ET_REL)
		return debug_sections_prepare_lazily(file, needs, pool->laziness);
	bool is_whole = debug_sections_prepare(file, needs);
	return relocations_apply(file) && is_whole;
}

// Likewise.
static bool prepare_dwz_file(struct dwarf_pool *pool)
{
	struct elf_file *file = pool->dwz_file;
	bool is_whole =
		debug_sections_prepare_lazily(file, NEED_ENTRIES | NEED_LINES, pool->laziness);
	// Where programs share no entries, it holds only strings, and libdw refuses to open it.
	if (!file->has_debug_info && !debug_section_contents(file, "debug_line").size) {
		const struct given_section sections[] = {
			{ ".debug_str", debug_section_contents(file, "debug_str") },
			{ ".debug_line", { (const uint8_t *)"", 1 } },
		};
		pool->dwz_strings = file;
		pool->dwz_file = sections_file_create(sections, G_N_ELEMENTS(sections));
	}
	return is_whole;
}

static struct line_sections line_sections_of(const struct elf_file *file, Dwarf *dwarf)
{
	return (struct line_sections){ debug_section_contents(file, "debug_line"),
				       debug_section_contents(file, "debug_line_str"),
				       debug_section_contents(file, "debug_str"),
				       is_big_endian(dwarf) };
}

struct dwarf_pool *dwarf_pool_create(struct symcache_context *context, const struct elf_file *file,
				     bool with_variables)
{
	struct dwarf_pool *pool = g_new0(struct dwarf_pool, 1);
	pool->laziness = (struct laziness){ context->options.lazy_piece_size,
					    with_variables ? NULL : &context->problems };
	pool->file = elf_file_reopen(file);
	Dwarf *first = NULL;
	bool is_whole = false;
	if (pool->file) {
		pool->dwz_file = open_dwz_file(context, pool->file);
		if (pool->file->dwz_link && !pool->dwz_file)
			pool->lack = (struct debug_lack){ LACKS_FILE, pool->file->dwz_link };
		unsigned needs = NEED_ENTRIES | (with_variables		  ? NEED_LOCATIONS
						 : context->options.lines ? NEED_LINES
									  : 0);
		is_whole = prepare(pool, pool->file, needs);
		if (pool->dwz_file)
			is_whole &= prepare_dwz_file(pool);
		first = dwarf_pool_borrow(pool);
	}
	if (!first || !is_whole) {
		problems_add(&context->problems, PROBLEM_DEBUG_INFO_DAMAGED, file->path);
		pool->lack = (struct debug_lack){ .kind = LACKS_SOUND_DWARF };
	}
	if (!first) {
		dwarf_pool_destroy(pool);
		return NULL;
	}
	pool->original = file;
	pool->line_sections = line_sections_of(pool->file, first);
	if (pool->dwz_file)
		pool->dwz_line_sections = line_sections_of(pool->dwz_file, first);
	dwarf_pool_return(pool, first);
	return pool;
}

void dwarf_pool_destroy(struct dwarf_pool *pool)
{
	package_close(pool->package);
	for (size_t i = 0; i < pool->all.count; i++)
		dwarf_end(pool->all.items[i]);
	g_free(pool->all.items);
	g_free(pool->idle.items);
	elf_file_close(pool->lines_file);
	elf_file_close(pool->dwz_file);
	elf_file_close(pool->dwz_strings);
	elf_file_close(pool->file);
	g_free(pool);
}

void dwarf_pool_drop_descriptor(struct dwarf_pool *pool)
{
	elf_file_drop_descriptor(pool->file);
}

// It is named after the program, also where that has a debug file.
bool dwarf_pool_open_package(struct dwarf_pool *pool)
{
	const char *path = pool->original->path;
	bool is_whole = true;
	g_autofree char *own = g_strconcat(path, ".dwp", NULL);
	pool->package = package_open(own, pool->file, &is_whole);
	if (!pool->package && g_str_has_suffix(path, ".debug")) {
		g_autofree char *programs =
			g_strdup_printf("%.*s.dwp", (int)(strlen(path) - strlen(".debug")), path);
		pool->package = package_open(programs, pool->file, &is_whole);
	}
	return is_whole;
}

struct package *dwarf_pool_package(const struct dwarf_pool *pool)
{
	return pool->package;
}

struct debug_lack dwarf_pool_lack(const struct dwarf_pool *pool)
{
	return pool->lack;
}

struct bytes dwarf_pool_section(const struct dwarf_pool *pool, const char *stem)
{
	return debug_section_contents(pool->file, stem);
}

static void read_hidden_lines(struct dwarf_pool *pool)
{
	struct elf_file *file = pool->lines_file = elf_file_reopen(pool->original);
	if (!file)
		return;
	prepare(pool, file, NEED_LINES);
	pool->line_sections.lines = debug_section_contents(file, "debug_line");
	elf_file_drop_descriptor(file);
}

const struct line_sections *dwarf_pool_line_sections(struct dwarf_pool *pool, bool of_dwz_file)
{
	if (of_dwz_file)
		return &pool->dwz_line_sections;
	if (once_begin(&pool->lines_read)) {
		if (!pool->line_sections.lines.size)
			read_hidden_lines(pool);
		once_end(&pool->lines_read);
	}
	return &pool->line_sections;
}

Dwarf *dwarf_pool_borrow(struct dwarf_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	Dwarf *dwarf;
	if (pool->idle.count) {
		dwarf = pool->idle.items[--pool->idle.count];
	} else {
		dwarf = begin(pool, pool->file);
		Dwarf *shared = dwarf ? begin(pool, pool->dwz_file) : NULL;
		if (shared)
			dwarf_setalt(dwarf, shared);
	}
	pthread_mutex_unlock(&pool->lock);
	return dwarf;
}

void dwarf_pool_return(struct dwarf_pool *pool, Dwarf *dwarf)
{
	pthread_mutex_lock(&pool->lock);
	*VECTOR_PUSH(&pool->idle) = dwarf;
	pthread_mutex_unlock(&pool->lock);
}
