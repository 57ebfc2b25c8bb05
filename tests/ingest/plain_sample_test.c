#include "ingest/format/plain_sample.h"
#include "support/test.h"

#define LONG_FIELDS ((uint64_t)PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN)

static const uint64_t plain_fields[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	 PERF_SAMPLE_TID,	PERF_SAMPLE_TIME,
	PERF_SAMPLE_ADDR,	PERF_SAMPLE_ID,	 PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,
	PERF_SAMPLE_PERIOD,	PERF_SAMPLE_RAW,
};

static struct event_list list_of_one(uint64_t sample_type)
{
	const struct perf_event_attr attr = { .sample_type = sample_type,
					      .sample_period = 7,
					      .sample_regs_user = 3 };
	struct event_list events = { 0 };
	ck_assert_ptr_null(event_list_add(&events,
					  (struct bytes){ (const uint8_t *)&attr, sizeof(attr) },
					  (struct bytes){ 0 }));
	ck_assert_ptr_null(event_list_finish(&events));
	return events;
}

static void compare_decoders(uint64_t sample_type, GRand *random)
{
	struct event_list events = list_of_one(sample_type);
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

TEST(a_sample_with_a_stack_copy_fits_only_if_it_can_be_decoded)
{
	struct event_list events =
		list_of_one(PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			    PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC);
	// Header, address, chain of 1, ABI, 2 registers, 16 bytes of stack, valid size, data
	// source.
	const uint64_t sound[] = { 0, 5, 1, 5, PERF_SAMPLE_REGS_ABI_64, 6, 7, 16, 8, 9, 16, 0 };
	const uint64_t values[] = { 0, 1, 2, 3, 8, 16, 17, 24, UINT64_C(1) << 61, UINT64_MAX };
	uint64_t words[G_N_ELEMENTS(sound)];
	struct record *record = (struct record *)words;
	for (size_t at = 0; at < G_N_ELEMENTS(words); at++)
		for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
			memcpy(words, sound, sizeof(words));
			words[at] = values[i];
			record->size = sizeof(words);
			struct sample sample;
			bool has_copy = sample_decode(events.all.items, record, &sample) &&
					sample.registers;
			ck_assert_int_eq(sample_with_copy_fits(events.all.items, record), has_copy);
		}
	event_list_deinit(&events);
}
