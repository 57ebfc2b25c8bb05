#include "base/code/undated_code.h"

#include "base/code/marks.h"
#include "base/code/tiers.h"
#include "base/search.h"

void undated_code_deinit(struct undated_code *code)
{
	g_free(code->pieces.items);
	arena_deinit(&code->names);
}

static const char *without_tier(struct arena *names, const char *name)
{
	g_autofree char *plain = name_without_tier(name);
	return plain ? arena_strdup(names, plain) : name;
}

static enum code_difference difference_of(const struct open_entries *open,
					  const struct listed_code *entry,
					  const char *untiered_name)
{
	if (strcmp(untiered_name, open->untiered_name) != 0)
		return CODE_OF_OTHER_FUNCTION;
	if (strcmp(entry->name, open->longest.name) != 0)
		return CODE_OF_OTHER_TIER;
	return entry->start == open->longest.start ? CODE_IS_SAME : CODE_AT_OTHER_START;
}

static void open_entry(struct open_entries *open, struct arena *names, struct listed_code entry)
{
	if (open->longest.end <= entry.start) {
		*open = (struct open_entries){ .longest = entry };
		return;
	}
	if (!open->untiered_name)
		open->untiered_name = without_tier(names, open->longest.name);
	const char *untiered_name = without_tier(names, entry.name);
	uint64_t shorter_end = MIN(entry.end, open->longest.end);
	for (size_t i = difference_of(open, &entry, untiered_name); i < CODE_IS_SAME; i++)
		open->rival_end[i] = MAX(open->rival_end[i], shorter_end);
	if (entry.end > open->longest.end) {
		open->longest = entry;
		open->untiered_name = untiered_name;
	}
}

static struct code_piece piece_from(const struct open_entries *open, uint64_t start)
{
	enum code_difference doubt = CODE_OF_OTHER_FUNCTION;
	while (doubt < CODE_IS_SAME && open->rival_end[doubt] <= start)
		doubt++;
	struct code_piece piece = {
		.start = start,
		.end = doubt == CODE_IS_SAME ? open->longest.end : open->rival_end[doubt],
		.function = open->longest,
		.has_one_start = doubt == CODE_IS_SAME,
	};
	if (doubt == CODE_OF_OTHER_FUNCTION)
		piece.function = (struct listed_code){ .name = AMBIGUOUS_NAME };
	else if (doubt == CODE_OF_OTHER_TIER)
		piece.function.name = open->untiered_name;
	return piece;
}

static void make_pieces_below(struct undated_code *code, uint64_t limit)
{
	while (code->done < limit) {
		const struct open_entries *open = code->functions.longest.end > code->done
							  ? &code->functions
							  : &code->regions;
		if (open->longest.end <= code->done)
			break;
		struct code_piece piece = piece_from(open, code->done);
		code->done = piece.end = MIN(piece.end, limit);
		*VECTOR_PUSH(&code->pieces) = piece;
	}
	code->done = limit;
}

void undated_code_add(struct undated_code *code, struct listed_code entry)
{
	make_pieces_below(code, entry.start);
	bool is_region = entry.end - entry.start >= SMALLEST_CODE_REGION;
	open_entry(is_region ? &code->regions : &code->functions, &code->names, entry);
}

void undated_code_finish(struct undated_code *code)
{
	make_pieces_below(code, UINT64_MAX);
}

const struct code_piece *undated_code_find(const struct undated_code *code, uint64_t address)
{
	const struct code_piece *pieces = code->pieces.items;
	size_t at = PARTITION_POINT(i, 0, code->pieces.count, pieces[i].end <= address);
	return at < code->pieces.count && pieces[at].start <= address ? &pieces[at] : NULL;
}
