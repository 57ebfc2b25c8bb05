#include "base/files/file_identity.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#include "base/scope.h"
#include "base/threads/timings.h"

#define SECOND INT64_C(1000000000)
// A script may fetch a process's file, as from a container, when the recording has ended.
#define TIME_TO_COPY (60 * SECOND)

enum recorded_host recorded_host_named(const char *hostname)
{
	struct utsname here;
	if (!hostname || uname(&here))
		return HOST_UNKNOWN;
	return strcmp(hostname, here.nodename) == 0 ? HOST_THIS : HOST_OTHER;
}

bool path_is_packaged(const char *path)
{
	static const char *const folders[] = { "/usr/",	 "/lib/", "/lib32/",	 "/lib64/",
					       "/sbin/", "/bin/", "/nix/store/", "/gnu/store/" };
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
		if (g_str_has_prefix(path, folders[i]))
			return !g_str_has_prefix(path, "/usr/local/");
	return false;
}

int file_evidence_compare(const struct file_evidence *a, const struct file_evidence *b)
{
	return COMPARE(a->inode, b->inode) ?: COMPARE(a->generation, b->generation) ?:
		COMPARE(a->device, b->device) ?: COMPARE(a->host, b->host) ?:
		COMPARE(a->offset, b->offset) ?: COMPARE(a->size, b->size) ?:
		COMPARE(a->mapped_by_ns, b->mapped_by_ns) ?: COMPARE(a->started_ns, b->started_ns) ?:
		COMPARE(a->ended_ns, b->ended_ns) ?: COMPARE(a->pid_reused_ns, b->pid_reused_ns) ?:
		COMPARE(a->id_read_by_ns, b->id_read_by_ns) ?: COMPARE(a->is_disowned, b->is_disowned) ?:
		COMPARE(a->is_unchecked, b->is_unchecked) ?: COMPARE(a->is_overwritten, b->is_overwritten) ?:
		COMPARE(a->is_of_this_boot, b->is_of_this_boot);
}

// An overlay may put bits of its own above the real number.
static bool is_same_number(uint64_t inode, uint64_t other)
{
	return (uint32_t)inode == (uint32_t)other;
}

// Depending on the kernel, a mapping on an overlay has the numbers of the file beneath.
static void read_mapped_numbers(int fd, struct file_facts *file)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (page == MAP_FAILED)
		return;
	FILE *maps = fopen("/proc/self/maps", "re");
	g_autofree char *line = NULL;
	for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;) {
		if (g_ascii_strtoull(line, NULL, 16) != (uintptr_t)page)
			continue;
		g_auto(GStrv) fields = g_strsplit_set(line, " :", 7);
		if (g_strv_length(fields) < 6)
			break;
		file->mapped_device = makedev(g_ascii_strtoull(fields[3], NULL, 16),
					      g_ascii_strtoull(fields[4], NULL, 16));
		file->mapped_inode = g_ascii_strtoull(fields[5], NULL, 10);
		break;
	}
	if (maps)
		fclose(maps);
	munmap(page, 1);
}

static int64_t nanoseconds_at(struct statx_timestamp time)
{
	return nanoseconds_of((struct timespec){ time.tv_sec, time.tv_nsec });
}

bool file_facts_read(int fd, const struct file_evidence *evidence, struct file_facts *ret)
{
	struct statx status;
	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status))
		return false;
	*ret = (struct file_facts){
		.device = makedev(status.stx_dev_major, status.stx_dev_minor),
		.inode = status.stx_ino,
		.born_ns = status.stx_mask & STATX_BTIME ? nanoseconds_at(status.stx_btime) : 0,
		.written_ns = nanoseconds_at(status.stx_mtime),
		.changed_ns = nanoseconds_at(status.stx_ctime),
		.has_one_link = status.stx_nlink == 1,
	};
	ret->mapped_device = ret->device;
	ret->mapped_inode = ret->inode;
	long generation = 0; // The request is declared with a long, and file systems store an int.
	if (evidence->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0)
		memcpy(&ret->generation, &generation, sizeof(ret->generation));
	struct statfs system;
	if (evidence->inode && fstatfs(fd, &system) == 0) {
		ret->is_on_overlay = system.f_type == OVERLAYFS_SUPER_MAGIC;
		ret->is_in_memory = system.f_type == TMPFS_MAGIC;
	}
	if (ret->is_on_overlay && !is_same_number(ret->inode, evidence->inode))
		read_mapped_numbers(fd, ret);
	return true;
}

bool file_has_recorded_inode(const struct file_evidence *evidence, const struct file_facts *file)
{
	if (!evidence->inode || (file->generation && file->generation != evidence->generation))
		return false;
	// A disk's device may get another number at each boot. But every tmpfs counts from 1.
	if (file->is_in_memory && evidence->device && evidence->device != file->device)
		return false;
	return is_same_number(evidence->inode, file->inode) ||
	       is_same_number(evidence->inode, file->mapped_inode);
}

// An overlay copies a file up when it gets a link or another mode. The copy keeps its mtime.
static bool may_be_copied_up(const struct file_facts *file)
{
	return file->is_on_overlay && (!file->born_ns || file->born_ns > file->written_ns);
}

// Some kernels record the numbers of such a copy, and show them nowhere else.
static bool has_other_inode(const struct file_evidence *evidence, const struct file_facts *file)
{
	bool is_comparable = !may_be_copied_up(file) || evidence->device == file->device ||
			     evidence->device == file->mapped_device;
	return evidence->inode && is_comparable && !file_has_recorded_inode(evidence, file);
}

int64_t file_birth(const struct file_facts *file)
{
	return may_be_copied_up(file) ? 0 : file->born_ns;
}

// An archive from a machine whose clock is ahead leaves an mtime in the future.
static int64_t last_write(const struct file_facts *file)
{
	return MIN(file->written_ns, file->changed_ns);
}

// mtime can be set at will, as `cp -p` does; ctime cannot. But ctime also moves when a link to the
// file comes or goes, and perf's build-id cache is made of links.
int64_t file_last_change(const struct file_facts *file)
{
	if (file->was_overwritten || (file->has_one_link && !file->is_packaged))
		return file->changed_ns;
	return MAX(file_birth(file), last_write(file));
}

// No copy is older than its source, but an archive may round its time down by two seconds.
static bool is_before_process(const struct file_evidence *evidence, const struct file_facts *file)
{
	int64_t rounding = file->written_ns % SECOND ? 0 : 2 * SECOND;
	return evidence->started_ns && file->written_ns < evidence->started_ns - rounding;
}

static bool is_after_process(const struct file_evidence *evidence, const struct file_facts *file)
{
	if (evidence->pid_reused_ns && file->written_ns >= evidence->pid_reused_ns)
		return true;
	bool may_be_copy = !file->born_ns || file->born_ns > evidence->ended_ns;
	return evidence->ended_ns &&
	       file->written_ns > evidence->ended_ns + (may_be_copy ? TIME_TO_COPY : 0);
}

enum file_verdict file_judge(const struct file_evidence *evidence, const struct file_facts *file)
{
	if (is_before_process(evidence, file))
		return VERDICT_BEFORE_PROCESS;
	if (evidence->is_unchecked)
		return VERDICT_UNCHECKED;
	if (file->is_vouched_for)
		return VERDICT_SAME;
	if (evidence->is_disowned)
		return VERDICT_BEFORE_PROCESS;
	// Hosts can share a file system, and a host can be renamed.
	if (evidence->host == HOST_OTHER && !file_has_recorded_inode(evidence, file))
		return VERDICT_OTHER_HOST;
	if (evidence->is_overwritten ||
	    (evidence->mapped_by_ns && file_last_change(file) > evidence->mapped_by_ns))
		return VERDICT_CHANGED;
	if (has_other_inode(evidence, file))
		return VERDICT_OTHER_FILE;
	return is_after_process(evidence, file) ? VERDICT_AFTER_PROCESS : VERDICT_SAME;
}

static bool is_while_recording(const struct file_evidence *evidence, int64_t time)
{
	return evidence->mapped_by_ns && time > evidence->mapped_by_ns &&
	       time <= evidence->id_read_by_ns;
}

bool file_gave_wrong_id(const struct file_evidence *evidence, const struct file_facts *file)
{
	// One that came later is the same build, installed again.
	if (evidence->host != HOST_THIS ||
	    (file_birth(file) ?: file_last_change(file)) > evidence->id_read_by_ns)
		return false;
	return has_other_inode(evidence, file) || is_while_recording(evidence, file_birth(file)) ||
	       is_while_recording(evidence, last_write(file)) ||
	       is_while_recording(evidence, file_last_change(file));
}
