#include "ingest/evidence/overwrites.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "arch/arch.h"
#include "ingest/evidence/sampled_code.h"
#include "ingest/header/features.h"
#include "ingest/header/record_command.h"

#define LEAD_IN 64 // Bytes. Decoding that starts amid an instruction soon falls into step.
// Assembly may jump past a prefix, or have data among its code.
#define LEAST_MISFITS 2
#define MOST_PERCENT_MISFITS 12
#define LEAST_OFFSETS_OF_PROOF 32

struct overwrites {
	const struct recording *recording;
	record_walk *walk;
	struct sampled_code *sampled; // NULL until it is needed.
};

struct overwrites *overwrites_create(const struct recording *recording, record_walk *walk)
{
	struct overwrites *overwrites = g_new(struct overwrites, 1);
	*overwrites = (struct overwrites){ recording, walk, NULL };
	return overwrites;
}

void overwrites_destroy(struct overwrites *overwrites)
{
	g_clear_pointer(&overwrites->sampled, sampled_code_destroy);
	g_free(overwrites);
}

// -1 unless it is the inode that was mapped.
static int open_mapped(const char *path, const struct file_evidence *evidence,
		       struct file_facts *facts)
{
	int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0 ||
	    (file_facts_read(fd, evidence, facts) && file_has_recorded_inode(evidence, facts)))
		return fd;
	close(fd);
	return -1;
}

// The cache's link outlasts the path.
static int open_in_cache(const char *path, const struct file_evidence *evidence,
			 struct file_facts *facts)
{
	g_autofree char *folder = g_strconcat(getenv("HOME") ?: "", "/.debug", path, NULL);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	int fd = -1;
	for (const char *id; fd < 0 && listing && (id = g_dir_read_name(listing));) {
		g_autofree char *link = g_build_filename(folder, id, "elf", NULL);
		fd = open_mapped(link, evidence, facts);
	}
	facts->has_one_link = false;
	return fd;
}

// perf reads the ids as soon as the command that it has started, or attached to, has ended.
static bool may_end_before_perf(const struct recording *recording, const struct mmap_record *mmap)
{
	if (mmap->process_was_forked)
		return true;
	struct record_command command = record_command_of(recording);
	return command.has_all_cpus || command.has_cpu_list;
}

// One of the first few bytes of `code` starts an instruction, and its last byte is in question.
static bool leads_to_last_byte(const struct arch *arch, const uint8_t *code, size_t last)
{
	for (size_t start = 0; start < LONGEST_INSTRUCTION; start++) {
		size_t at = start;
		for (size_t size = 1; size && at < last; at += size)
			size = arch->decode((struct bytes){ code + at, LONGEST_INSTRUCTION }).size;
		if (at == last)
			return true;
	}
	return false;
}

static bool may_start_instruction(const struct arch *arch, int fd, uint64_t offset)
{
	uint8_t code[LEAD_IN + LONGEST_INSTRUCTION] = { 0 };
	return offset < LEAD_IN ||
	       (pread(fd, code, sizeof(code), (off_t)(offset - LEAD_IN)) > LEAD_IN &&
		leads_to_last_byte(arch, code, LEAD_IN));
}

// NULL where any address would fit.
static const struct arch *arch_of_file(int fd)
{
	Elf32_Ehdr header = { 0 };
	const struct arch *arch =
		pread(fd, &header, sizeof(header), 0) > 0 ? arch_of(header.e_machine) : NULL;
	return arch && arch->instruction_alignment == 1 ? arch : NULL;
}

static bool misfits_samples(const struct arch *arch, int fd, const struct sampled_file *sampled)
{
	size_t misfits = 0;
	for (size_t i = 0; i < sampled->offsets.count; i++)
		misfits += !may_start_instruction(arch, fd, sampled->offsets.items[i]);
	return misfits >= LEAST_MISFITS &&
	       100 * misfits > MOST_PERCENT_MISFITS * sampled->offsets.count;
}

// As in `sh -c './app; cp -p old/app app'`.
static bool command_copies_to(const struct recording *recording, const char *path)
{
	g_autofree char *name = g_path_get_basename(path),
			*escaped = g_regex_escape_string(name, -1);
	g_autofree char *pattern = g_strdup_printf(
		"\\bcp\\s+-\\S{0,8}[pa][^;&|\\n]*[\\s/'\"]%s['\"]?\\s*($|[;&|)\\n])", escaped);
	struct cursor c = feature_cursor(recording, FEATURE_CMDLINE);
	for (uint32_t left = cursor_u32(&c); left && !c.overrun; left--)
		if (g_regex_match_simple(pattern, feature_string(&c) ?: "", G_REGEX_RAW, 0))
			return true;
	return false;
}

// Mostly only one file is in question, and the start of the recording will do for its offsets.
static const struct sampled_file *look_up(struct overwrites *overwrites,
					  const struct mmap_record *mmap, bool takes_whole_walk)
{
	const struct recording *recording = overwrites->recording;
	struct sampled_code **code = &overwrites->sampled;
	if (!*code)
		*code = sampled_code_find(recording, overwrites->walk, mmap);
	if (!sampled_code_is_whole(*code) && (takes_whole_walk || !sampled_code_of(*code, mmap))) {
		sampled_code_destroy(*code);
		*code = sampled_code_find(recording, overwrites->walk, NULL);
	}
	return sampled_code_of(*code, mmap);
}

static bool recording_tells(struct overwrites *overwrites, const struct mmap_record *mmap, int fd)
{
	const struct arch *arch = arch_of_file(fd);
	const struct sampled_file *sampled = arch ? look_up(overwrites, mmap, false) : NULL;
	if (sampled && misfits_samples(arch, fd, sampled))
		return true;
	if ((sampled && sampled->offsets.count >= LEAST_OFFSETS_OF_PROOF) ||
	    !command_copies_to(overwrites->recording, mmap->path))
		return false;
	sampled = look_up(overwrites, mmap, true);
	return sampled && sampled->precedes_cp;
}

bool overwrites_include(struct overwrites *overwrites, const struct mmap_record *mmap,
			const struct file_evidence *evidence, bool has_listed_id)
{
	if (evidence->host != HOST_THIS || !evidence->mapped_by_ns ||
	    !overwrites->recording->can_be_read_again || path_is_packaged(mmap->path))
		return false;
	struct file_facts facts = { 0 };
	int fd = open_mapped(mmap->path, evidence, &facts);
	if (fd < 0 && has_listed_id)
		fd = open_in_cache(mmap->path, evidence, &facts);
	if (fd < 0)
		return false;
	bool is_open = facts.changed_ns > evidence->mapped_by_ns &&
		       file_last_change(&facts) <= evidence->mapped_by_ns &&
		       (!has_listed_id || may_end_before_perf(overwrites->recording, mmap));
	bool was_overwritten = is_open && recording_tells(overwrites, mmap, fd);
	close(fd);
	return was_overwritten;
}
