#include "ingest/timeline/jitdump_search.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/files/consulted_files.h"
#include "base/files/path_in_root.h"
#include "base/lasting_text.h"

enum place {
	PLACE_RECORDED,
	PLACE_USERS,
	PLACE_CONTAINER, // Whichever process has the pid now, so only the very file will do.
};

struct search {
	struct process_lives *lives;
	const struct mmap_record *mmap;
	struct unused_file *why_not;
	char *found;
};

static enum file_verdict judge(const struct search *search, const char *path, int fd,
			       enum place place)
{
	const struct mmap_record *mmap = search->mmap;
	struct file_evidence evidence =
		process_lives_evidence(search->lives, mmap_process(mmap), path);
	evidence.device = makedev(mmap->major, mmap->minor);
	evidence.inode = mmap->inode;
	evidence.generation = (uint32_t)mmap->inode_generation;
	struct file_facts facts = { 0 };
	file_facts_read(fd, &evidence, &facts);
	// The very file cannot be an earlier process's, but a later one may have written it anew.
	if (file_has_recorded_inode(&evidence, &facts)) {
		evidence.started_ns = 0;
		return file_judge(&evidence, &facts);
	}
	if (place == PLACE_CONTAINER)
		return VERDICT_OTHER_FILE;
	evidence.inode = 0; // A copy will do.
	facts.is_vouched_for = place == PLACE_USERS;
	return file_judge(&evidence, &facts);
}

static void try_path(struct search *search, const char *path, enum place place)
{
	if (search->found)
		return;
	consulted_files_add(path);
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct unused_file file = { .error = fd < 0 ? errno : 0 };
	if (fd >= 0) {
		file.verdict = judge(search, path, fd, place);
		close(fd);
	}
	if (!file.error && file.verdict == VERDICT_SAME) {
		search->found = g_strdup(path);
	} else if (!search->why_not->path && place != PLACE_CONTAINER) {
		file.path = lasting_text(path);
		*search->why_not = file;
	}
}

char *jitdump_search(const struct recording *recording, struct process_lives *lives,
		     const struct mmap_record *mmap, struct unused_file *why_not)
{
	*why_not = (struct unused_file){ 0 };
	struct search search = { .lives = lives, .mmap = mmap, .why_not = why_not };
	if (recording->symfs) {
		g_autofree char *rooted =
			path_in_root(recording->symfs, mmap->path)
				?: g_strconcat(recording->symfs, mmap->path, NULL);
		try_path(&search, rooted, PLACE_USERS);
	}
	try_path(&search, mmap->path, PLACE_RECORDED);

	// Here the user has copied it with the recording, unless this is where both were written.
	g_autofree char *name = g_path_get_basename(mmap->path);
	g_autofree char *beside = g_build_filename(recording->folder ?: ".", name, NULL);
	g_autofree char *real_path = realpath(beside, NULL);
	if (g_strcmp0(real_path, why_not->path) != 0 || why_not->verdict == VERDICT_OTHER_HOST)
		try_path(&search, beside, PLACE_USERS);

	g_autofree char *contained = g_strdup_printf("/proc/%d/root%s", mmap->pid, mmap->path);
	try_path(&search, contained, PLACE_CONTAINER);
	why_not->path = why_not->path ?: lasting_text(mmap->path);
	return search.found;
}

void jitdump_warn_of_unused(struct warnings *warnings, struct unused_file file)
{
	g_autofree char *folder = g_path_get_dirname(file.path);
	const char *writer = file.verdict == VERDICT_OTHER_HOST
				     ? "another host than the recorded one"
				     : "other processes with the same pids";
	if (file.error)
		warnings_count(warnings, WARNING_NOTICE, 1,
			       "jitdump files in %s that cannot be read (%s)", folder,
			       g_strerror(file.error));
	else if (file.verdict != VERDICT_SAME)
		warnings_count(warnings, WARNING_NOTICE, 1,
			       "jitdump files in %s not used, as they are of %s", folder, writer);
	else
		warnings_count(warnings, WARNING_NOTICE, 1,
			       "jitdump files missing from %s (copy them beside the recording)",
			       folder);
}
