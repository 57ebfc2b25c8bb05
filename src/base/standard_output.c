#include "base/standard_output.h"

#include <stdatomic.h>

static atomic_bool was_written;

void standard_output_note_write(void)
{
	was_written = true;
}

bool standard_output_was_written(void)
{
	return was_written;
}
