#include "cli/process/piped_input.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/process/message.h"
#include "cli/process/pipe_peers.h"
#include "load/inputs.h"

// The least wait, in which a program that started us can begin to write.
#define TURN_MS 250
#define TURNS_FOR_A_DOUBTFUL_WRITER 8
#define TURNS_BEFORE_TELLING 20

// Perf's in both byte orders, then gzip's, which saved profiles have too, zstd's and xz's.
static bool has_magic(struct bytes start)
{
	static const char *const magics[] = {
		"PERFILE2", "2ELIFREP", "\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
		if (memcmp(start.data, magics[i], MIN(start.size, strlen(magics[i]))) == 0)
			return true;
	return false;
}

// Also true once its last writer has gone.
static bool is_ready_within(int milliseconds)
{
	struct pollfd input = { STDIN_FILENO, .events = POLLIN };
	return TEMP_FAILURE_RETRY(poll(&input, 1, milliseconds)) != 0;
}

bool piped_input_has_arrived(void)
{
	return is_ready_within(0) && input_starts_like("-", has_magic);
}

// In `producer | fastreport` the producer has all the time that it needs. What feeds a script or a
// loop may never write again, so it gets little.
static bool deserves_turn(enum pipe_writer writer, bool is_inherited, unsigned turn)
{
	if (writer == WRITER_RECORDS || (writer == WRITER_PRESENT && !is_inherited))
		return true;
	bool is_doubtful = writer != WRITER_NONE || access(DEFAULT_INPUT, F_OK) != 0;
	return is_doubtful && turn < TURNS_FOR_A_DOUBTFUL_WRITER;
}

enum piped_input piped_input_await(void)
{
	struct stat status;
	if (piped_input_has_arrived())
		return PIPED_RECORDING;
	if (fstat(STDIN_FILENO, &status) != 0 ||
	    !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return PIPED_NOTHING;
	bool is_inherited = pipe_is_inherited();
	enum pipe_writer writer = WRITER_NONE;
	for (unsigned turn = 1; !is_ready_within(TURN_MS); turn++) {
		if (writer != WRITER_RECORDS) // Or a look just as it fails would miss it.
			writer = pipe_find_writer();
		if (!deserves_turn(writer, is_inherited, turn) && !is_ready_within(0))
			return PIPED_IN_DOUBT;
		if (turn == TURNS_BEFORE_TELLING)
			message_print("waiting for standard input; -i %s would read that file",
				      DEFAULT_INPUT);
	}
	// If the recorder has failed, so must we.
	if (writer == WRITER_RECORDS || piped_input_has_arrived())
		return PIPED_RECORDING;
	return is_inherited ? PIPED_NOTHING : PIPED_IN_DOUBT;
}
