// Generated code to which its perf map may give the name of another function, for some time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct doubted_code {
	int32_t pid;
	uint64_t start, size;
	uint64_t from, until; // By the recording's clock. The latter is not included.
	bool is_unverified;   // Afterwards. Then the time may be empty.
};
