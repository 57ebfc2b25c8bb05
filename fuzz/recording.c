// Reads the input as a recording, and looks at all that ingest hands out. Its last byte picks the
// order of the chunks, and whether it comes as a file or as a stream.
#include "base/containers/hash_index.h"
#include "ingest/open_recording.h"
#include "standard_input.h"
#include "workers/pipeline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static volatile uint64_t digest; // So that the reads are not optimised away.

static void touch(const void *bytes, size_t size)
{
	if (size)
		digest += hash_bytes(bytes, size);
}

static void touch_sample(const struct chunk_item *item, const struct sample *sample)
{
	touch(sample->chain, 8 * sample->chain_length);
	touch(sample->branches, sizeof(struct branch) * sample->branch_count);
	touch(sample->registers, sample->registers ? 8 * item->layout->user_register_count : 0);
	touch(sample->raw.data, sample->raw.size);
	touch(sample->stack.data, sample->stack.size);
	touch(item->task->name->text, strlen(item->task->name->text));
	struct address_space *spaces[] = { item->task->user, item->task->kernel };
	for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++) {
		struct mapping mapping = address_space_find(spaces[i], sample->ip);
		g_assert(mapping.start <= sample->ip && sample->ip <= mapping.end);
		if (mapping.module)
			touch(mapping.module->short_name, strlen(mapping.module->short_name));
	}
}

static void consume(struct sink *sink G_GNUC_UNUSED, unsigned worker G_GNUC_UNUSED,
		    const struct chunk *chunk, struct buffer *out G_GNUC_UNUSED)
{
	struct chunk_reader reader = chunk_read(chunk);
	struct sample sample;
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		touch(item.record, record_extent(item.record));
		if (chunk_item_sample(&item, &sample))
			touch_sample(&item, &sample);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	unsigned choice = size ? data[size - 1] : 0;
	make_standard_input(data, size, choice & 1);
	SCOPED(run_destroy) struct run *run = NULL;
	g_assert(!run_create(1, &run));
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct sink sink = { .order = (choice >> 1) % 3, .consume = consume };
	error_destroy(recording_open(run, "-", &recording) ?: pipeline_run(recording, &sink, NULL));
	return 0;
}
