// Lets SQLite work in a file that is open already. Its own file layer needs a path, and our outputs
// have none until they are whole.
// Threads: one at a time.
#pragma once

#include <sqlite3.h>

struct open_file_vfs {
	sqlite3_vfs vfs; // Its zName is for sqlite3_open_v2().
	int fd;
	int last_errno; // 0 until a read or write fails.
	char name[32];
};

// For one connection, without a journal or temporary files. `vfs` must then stay where it is.
void open_file_vfs_register(struct open_file_vfs *vfs, int fd);
void open_file_vfs_unregister(struct open_file_vfs *vfs);
