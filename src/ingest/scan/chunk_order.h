// How the records of a recording are shared out among chunks.
#pragma once

enum chunk_order {
	CHUNKS_IN_FILE_ORDER, // Successive stretches of the recording.
	CHUNKS_BY_CPU,	      // Each holds one CPU's records.
	CHUNKS_IN_TIME_ORDER, // Sorted by time, within and between chunks.
};
