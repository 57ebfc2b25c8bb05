// Who else uses the pipe or socket that is our standard input, as far as /proc shows it.
#pragma once

#include <stdbool.h>

enum pipe_writer {
	// No program's output goes into it. So it is under CI or sshd, which keep it open unused.
	WRITER_NONE,
	WRITER_POSSIBLE, // A program of our pipeline hides its output from us, as sudo does.
	WRITER_PRESENT,
	WRITER_RECORDS, // Its command line says "record ... -o -", perhaps for another machine.
};

enum pipe_writer pipe_find_writer(void);

// True if we only inherited it from a script or a loop, which may want its contents for itself.
bool pipe_is_inherited(void);
