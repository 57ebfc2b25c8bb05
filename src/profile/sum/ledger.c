#include "profile/sum/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "base/vector.h"
#include "profile/sum/shard_options.h"

// A source is booked as the only shard of itself.
struct booking {
	struct shard shard;
	const char *input;
};

typedef VECTOR(struct booking) booking_list;

struct ledger {
	booking_list sources, shards;
	const char *options;
	GStringChunk *texts; // Holds the shards' options, each text once.
	GHashTable *joined;  // From the options that a shard came with to those that it gets.
};

struct ledger *ledger_create(const char *options)
{
	struct ledger *ledger = g_new(struct ledger, 1);
	*ledger = (struct ledger){ .options = options,
				   .texts = g_string_chunk_new(256),
				   .joined = g_hash_table_new(g_str_hash, g_str_equal) };
	return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
	g_free(ledger->sources.items);
	g_free(ledger->shards.items);
	g_hash_table_unref(ledger->joined);
	g_string_chunk_free(ledger->texts);
	g_free(ledger);
}

// The shards of a set nearly all have the same text, so it is worked out once.
static const char *join_options(struct ledger *ledger, const char *earlier)
{
	const char *joined = g_hash_table_lookup(ledger->joined, earlier);
	if (!joined) {
		g_autofree char *text = shard_options_join(ledger->options, earlier);
		joined = g_string_chunk_insert_const(ledger->texts, text);
		g_hash_table_insert(ledger->joined,
				    g_string_chunk_insert_const(ledger->texts, earlier),
				    (char *)joined);
	}
	return joined;
}

void ledger_add(struct ledger *ledger, const struct origins *origins, const char *input)
{
	for (size_t i = 0; i < origins->source_count; i++)
		*VECTOR_PUSH(&ledger->sources) =
			(struct booking){ { .whole = origins->sources[i], .count = 1 }, input };
	for (size_t i = 0; i < origins->shard_count; i++) {
		struct shard shard = origins->shards[i];
		shard.options = join_options(ledger, shard.options ?: "");
		*VECTOR_PUSH(&ledger->shards) = (struct booking){ shard, input };
	}
}

size_t ledger_source_count(const struct ledger *ledger)
{
	return ledger->sources.count;
}

static int compare_wholes(const struct shard *a, const struct shard *b)
{
	return COMPARE(a->whole, b->whole) ?: COMPARE(a->count, b->count);
}

static int compare_shards(const struct shard *a, const struct shard *b)
{
	return compare_wholes(a, b) ?: COMPARE(a->index, b->index);
}

static int compare_bookings(const void *left, const void *right)
{
	const struct booking *a = left, *b = right;
	return compare_shards(&a->shard, &b->shard) ?: g_strcmp0(a->input, b->input);
}

static void sort(booking_list *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_bookings);
}

static bool repeats_previous(const booking_list *list, size_t at)
{
	return at && compare_shards(&list->items[at - 1].shard, &list->items[at].shard) == 0;
}

// How many bookings from `first` on are of the same whole.
static size_t run_length(const booking_list *list, size_t first)
{
	size_t end = first;
	while (end < list->count &&
	       compare_wholes(&list->items[first].shard, &list->items[end].shard) == 0)
		end++;
	return end - first;
}

static void close_sources(booking_list *sources, struct warnings *warnings, struct origins *ret)
{
	size_t example = 0;
	for (size_t i = 0; i < sources->count; i++) {
		if (!repeats_previous(sources, i))
			ret->sources[ret->source_count++] = sources->items[i].shard.whole;
		else if (!example)
			example = i;
	}
	if (example)
		warnings_count(warnings, WARNING_NOTICE, sources->count - ret->source_count,
			       "%s and %s hold the same samples; repeats, all of them counted",
			       sources->items[example - 1].input, sources->items[example].input);
}

static struct error *check_shards(const booking_list *shards)
{
	// Of its whole so far, the one whose options say most: a list's name alone may agree with
	// two lists that differ.
	const struct booking *model = shards->items;
	for (size_t i = 1; i < shards->count; i++) {
		const struct booking *next = &shards->items[i];
		const char *expected = model->shard.options, *found = next->shard.options;
		if (repeats_previous(shards, i))
			return error_format("shard %u/%u is given twice, in %s and in %s",
					    next->shard.index + 1, next->shard.count,
					    next[-1].input, next->input);
		bool is_same_whole = compare_wholes(&model->shard, &next->shard) == 0;
		if (is_same_whole && !shard_options_agree(expected, found)) {
			g_autofree char *of_model = shard_options_describe(expected);
			g_autofree char *of_next = shard_options_describe(found);
			return error_format(
				"shards of one set were made with different options: %s with "
				"%s, and %s with %s; make them again with the same",
				model->input, of_model, next->input, of_next);
		}
		if (!is_same_whole || strlen(found) >= strlen(expected))
			model = next;
	}
	return NULL;
}

struct error *ledger_close(struct ledger *ledger, struct warnings *warnings, struct arena *arena,
			   struct origins *ret)
{
	booking_list *shards = &ledger->shards;
	sort(&ledger->sources);
	sort(shards);
	struct error *err = check_shards(shards);
	if (err)
		return err;
	*ret = (struct origins){
		.sources = ARENA_NEW(arena, uint64_t, ledger->sources.count),
		.shards = ARENA_NEW(arena, struct shard, shards->count),
	};
	close_sources(&ledger->sources, warnings, ret);
	for (size_t first = 0, length; first < shards->count; first += length) {
		length = run_length(shards, first);
		for (size_t i = 0; i < length && length != shards->items[first].shard.count; i++) {
			struct shard shard = shards->items[first + i].shard;
			shard.options = arena_copy(arena, shard.options, strlen(shard.options) + 1);
			ret->shards[ret->shard_count++] = shard;
		}
	}
	return NULL;
}

struct error *ledger_missing_shards(const struct ledger *ledger)
{
	for (size_t first = 0, length; first < ledger->shards.count; first += length) {
		const struct booking *run = &ledger->shards.items[first];
		length = run_length(&ledger->shards, first);
		if (length == run->shard.count)
			continue;
		uint32_t absent = 0;
		while (absent < length && run[absent].shard.index == absent)
			absent++;
		return error_format("shard %u/%u is missing: there are only %zu of the set that %s "
				    "belongs to",
				    absent + 1, run->shard.count, length, run->input);
	}
	return NULL;
}
