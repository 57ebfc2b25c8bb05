#include "merge/histogram.h"

#include "base/prefetch.h"

void histogram_init(struct histogram *histogram, struct moment_log *moments, bool is_weighed_later)
{
	*histogram = (struct histogram){
		.moments = moments ? moment_writer_create(moments) : NULL,
		.is_weighed_later = is_weighed_later,
	};
	entry_table_init(&histogram->entries, 1024);
}

void histogram_copy(struct histogram *to, const struct histogram *from)
{
	for (size_t i = 0; i < from->entries.items.count; i++) {
		struct hashed_entry item = from->entries.items.items[i];
		entry_table_add(&to->entries, item.entry, item.hash);
	}
	for (size_t i = 0; i < from->item_of_sample.count; i++)
		*VECTOR_PUSH(&to->item_of_sample) = from->item_of_sample.items[i];
}

void histogram_deinit(struct histogram *histogram)
{
	entry_table_deinit(&histogram->entries);
	g_free(histogram->item_of_sample.items);
	g_free(histogram->batch_space.items);
}

static bool any_item(const void *key G_GNUC_UNUSED, uint32_t item G_GNUC_UNUSED)
{
	return true;
}

// A lookup reads a slot, then an item, then an entry. Each loop fetches one of them for all.
static void prefetch_batch(struct histogram *histogram)
{
	uint32_t likely[HISTOGRAM_BATCH];
	size_t count = 0;
	for (size_t i = 0; i < histogram->batch_size; i++) {
		const struct profile_entry *entry =
			histogram_waiting_entry(histogram, histogram->batch[i].at);
		histogram->batch[i].hash = entry_hash(entry);
		hash_index_prefetch(&histogram->entries.index, histogram->batch[i].hash);
	}
	for (size_t i = 0; i < histogram->batch_size; i++) {
		likely[count] = hash_index_find(&histogram->entries.index, histogram->batch[i].hash,
						any_item, NULL);
		if (likely[count] != HASH_INDEX_ABSENT)
			prefetch(&histogram->entries.items.items[likely[count++]]);
	}
	for (size_t i = 0; i < count; i++)
		entry_prefetch(histogram->entries.items.items[likely[i]].entry);
}

void histogram_flush(struct histogram *histogram)
{
	prefetch_batch(histogram);
	for (size_t i = 0; i < histogram->batch_size; i++) {
		struct waiting_sample *waiting = &histogram->batch[i];
		const struct profile_entry *sample =
			histogram_waiting_entry(histogram, waiting->at);
		uint32_t item = entry_table_add(&histogram->entries, sample, waiting->hash);
		if (waiting->told)
			*TAKE(waiting->told) = item;
		if (histogram->is_weighed_later)
			*VECTOR_PUSH(&histogram->item_of_sample) = item;
		else if (histogram->moments)
			moment_writer_add(histogram->moments,
					  (struct moment){ waiting->time, sample->period, item });
		else if (!sample->labels.depth)
			*histogram_recent(histogram, &sample->labels) =
				(struct recent_entry){ sample->labels,
						       histogram->entries.items.items[item].entry };
	}
	histogram->batch_size = histogram->batch_space.count = 0;
}

void histogram_clear_weights(struct histogram *histogram)
{
	for (size_t i = 0; i < histogram->entries.items.count; i++) {
		struct profile_entry *entry = histogram->entries.items.items[i].entry;
		entry->samples = entry->period = entry->largest = 0;
	}
}

void histogram_weigh(struct histogram *histogram, struct moment moment)
{
	struct profile_entry *entry = histogram->entries.items.items[moment.number].entry;
	entry->samples++;
	entry->period += moment.period;
	entry->largest = MAX(entry->largest, moment.period);
	if (histogram->moments)
		moment_writer_add(histogram->moments, moment);
}
