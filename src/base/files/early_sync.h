// Takes a growing file to the disk in the background, so that the sync at its end has little to
// wait for. Starting the write-back would not do: a disk's own cache can take as long to flush.
// Threads: one caller at a time.
#pragma once

#include <stddef.h>

#include "base/error.h"

// Borrows the descriptor. Where no thread can be started, it does nothing.
struct early_sync *early_sync_create(int fd);
// The file has grown by `size` bytes. Does not wait.
void early_sync_add(struct early_sync *sync, size_t size);
// Frees it. The kernel tells of a failed write only once, so the last sync will not repeat this
// error.
struct error *early_sync_finish(struct early_sync *sync) G_GNUC_WARN_UNUSED_RESULT;
