#include "ingest/format/plain_sample.h"
#include "support/test.h"

#define LONG_FIELDS ((uint64_t)PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN)

static const uint64_t plain_fields[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	 PERF_SAMPLE_TID,	PERF_SAMPLE_TIME,
	PERF_SAMPLE_ADDR,	PERF_SAMPLE_ID,	 PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,
	PERF_SAMPLE_PERIOD,	PERF_SAMPLE_RAW,
};

static void compare_decoders(uint64_t sample_type, GRand *random)
{
	const struct perf_event_attr attr = { .sample_type = sample_type, .sample_period = 7 };
	struct event_list events = { 0 };
	ck_assert_ptr_null(event_list_add(&events,
					  (struct bytes){ (const uint8_t *)&attr, sizeof(attr) },
					  (struct bytes){ 0 }));
	ck_assert_ptr_null(event_list_finish(&events));
	const struct event *event = events.all.items;
	struct event general = *event;
	general.plain.size = 0;

	uint32_t words[32];
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		words[i] = g_rand_int(random);
	size_t count = words_in(sample_type, ~(LONG_FIELDS | PERF_SAMPLE_DATA_SRC));
	words[2 + 2 * count] = sample_type & PERF_SAMPLE_RAW ? 12 : 1; // Bytes, or addresses.
	words[3 + 2 * count] = 0;
	struct record *record = (struct record *)words;
	record->size = (uint16_t)(8 + 8 * count + (sample_type & LONG_FIELDS ? 16 : 0) +
				  8 * words_in(sample_type, PERF_SAMPLE_DATA_SRC));
	struct sample ours, theirs;
	memset(&theirs, 0, sizeof(theirs));
	ck_assert(plain_sample_fits(event, record, &(struct bytes){ 0 }));
	ck_assert(sample_decode(event, record, &ours) && sample_decode(&general, record, &theirs));
	ck_assert(!memcmp(&ours.origin, &theirs.origin, offsetof(struct origin, cpu) + 4));
	ck_assert_mem_eq(&ours.cpumode, &theirs.cpumode,
			 sizeof(ours) - offsetof(struct sample, cpumode));
	record->size -= 4;
	ck_assert(!plain_sample_fits(event, record, &(struct bytes){ 0 }));
	event_list_deinit(&events);
}

TEST(a_plain_sample_is_decoded_as_any_other)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (unsigned choice = 0; choice < 1U << G_N_ELEMENTS(plain_fields); choice++) {
		uint64_t sample_type = 0;
		for (size_t i = 0; i < G_N_ELEMENTS(plain_fields); i++)
			sample_type |= choice >> i & 1 ? plain_fields[i] : 0;
		compare_decoders(sample_type, random);
		if (!(sample_type & PERF_SAMPLE_RAW))
			continue;
		compare_decoders(sample_type ^ LONG_FIELDS, random);
		compare_decoders(sample_type ^ LONG_FIELDS ^ PERF_SAMPLE_DATA_SRC, random);
	}
}
