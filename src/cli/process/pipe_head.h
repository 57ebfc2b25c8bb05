// The header of a recording that is being piped in, without taking it out of the pipe.
#pragma once

// A nameless file with the records before the kernel's first, to be read from its start. -1 if the
// pipe does not hold them all at once, or has something else in it. Waits for the writer.
int pipe_head_copy(int pipe);
