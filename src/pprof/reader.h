// What the passes of pprof_read() share: read.c splits the file, read_events.c and read_code.c take
// in its tables, and read_samples.c its samples.
// Threads: the tables are read by one; the workers that then decode samples change nothing here.
#pragma once

#include "base/containers/hash_index.h"
#include "base/vector.h"
#include "pprof.pb-c.h"
#include "pprof/pprof.h"

// Finds an item of a table by the id that the file gave it.
struct id_map {
	VECTOR(uint64_t) ids;
	struct hash_index index;
};

// Where an event's numbers are among a sample's values.
struct event_columns {
	uint32_t event;
	int32_t samples, period; // Without a column of samples, which is -1, each counts as one.
	int64_t scale;		 // Turns a period into nanoseconds, if it is a time.
};

struct reader {
	const struct pprof_reading *reading;
	uint64_t file_size;	      // As it is, packed or not. Limits grow with it.
	const Pprof__Profile *tables; // All but the samples.
	bool is_ours;
	struct profile_part part;

	VECTOR(struct event_columns) columns;
	struct id_map mappings, functions, locations;
	uint32_t nowhere;	   // The location of samples that have none.
	uint32_t gap;		   // The location that stands for missing callers.
	uint32_t program;	   // The text that is the `comm` of a foreign sample without one.
	const char *bad_reference; // Sticks, as a cursor's failure does: what the tables lack.
};

// Gives NULL if the bytes are no such message. It lives in `arena`. False if it takes too much
// there.
bool reader_unpack(struct bytes bytes, uint64_t most_memory, struct arena *arena,
		   const Pprof__Profile **ret);
struct error *reader_damage(const char *what);

const char *reader_string(struct reader *reader, int64_t index);
// An enum label_key, or LABEL_KEY_COUNT plus a column of the label sets. -1 for another word.
int reader_label_key(const struct reader *reader, const char *word);
// NULL for a key that is no dimension, such as -1.
const struct dimension *reader_dimension(const struct reader *reader, int key);
// Notes that the profile has the key's dimension, and so all of its group.
void reader_keep_label(struct reader *reader, int key);
// False for 0, and for an id that the map has already.
bool id_map_add(struct id_map *map, uint64_t id);
uint32_t id_map_search(const struct id_map *map, uint64_t id);

// HASH_INDEX_ABSENT if there is none.
static inline uint32_t id_map_find(const struct id_map *map, uint64_t id)
{
	bool is_in_place = id - 1 < map->ids.count && map->ids.items[id - 1] == id;
	return is_in_place ? (uint32_t)(id - 1) : id_map_search(map, id);
}

struct error *read_events(struct reader *reader);
struct error *read_code(struct reader *reader);
// Each run is a message that has only samples.
struct error *read_samples(struct reader *reader, const struct bytes *runs, size_t run_count);
