#include "dimension/dimension.h"

#include <inttypes.h>

#include "base/text.h"

// For a name that the table lacks, that of its end.
static size_t index_in_table(const char *name)
{
	size_t index = 0;
	while (dimension_table[index].name && strcmp(dimension_table[index].name, name) != 0)
		index++;
	return index;
}

const struct dimension *dimension_named(const char *name)
{
	const struct dimension *row = &dimension_table[index_in_table(name)];
	return row->name ? row : NULL;
}

const struct dimension *dimension_tested_by(const struct filter *filter, enum filter_key key)
{
	for (const struct dimension *row = dimension_table; row->name; row++)
		if (row->filter == FILTER_BIT(key) && filter_has(filter, key))
			return row;
	return NULL;
}

void dimension_print(const struct dimension *dimension, struct buffer *out,
		     struct label_value value, struct label_style style)
{
	if (dimension->print)
		dimension->print(out, value, style);
	else if (value.text)
		text_append_printable(out, value.text);
	else
		buffer_printf(out, "%" PRIu64, value.number);
}

int dimension_list_find(const struct dimension_list *list, const struct dimension *dimension)
{
	for (unsigned i = 0; i < list->count; i++)
		if (list->rows[i] == dimension)
			return (int)i;
	for (unsigned i = 0; i < list->count; i++)
		if (strcmp(list->rows[i]->name, dimension->name) == 0)
			return (int)i;
	return -1;
}

static int compare_rows(const struct dimension *a, const struct dimension *b)
{
	return COMPARE(index_in_table(a->name), index_in_table(b->name))
		       ?: strcmp(a->name, b->name);
}

void dimension_list_add(struct dimension_list *list, const struct dimension *dimension)
{
	if (dimension_list_has(list, dimension))
		return;
	g_assert(list->count < MOST_DIMENSIONS);
	unsigned at = list->count++;
	for (; at && compare_rows(list->rows[at - 1], dimension) > 0; at--)
		list->rows[at] = list->rows[at - 1];
	list->rows[at] = dimension;
}

void dimension_list_remove(struct dimension_list *list, const struct dimension *dimension)
{
	int found = dimension_list_find(list, dimension);
	if (found < 0)
		return;
	list->count--;
	for (unsigned at = (unsigned)found; at < list->count; at++)
		list->rows[at] = list->rows[at + 1];
}

void dimension_list_add_all(struct dimension_list *list, const struct dimension_list *more)
{
	FOR_EACH_DIMENSION (row, more)
		dimension_list_add(list, row);
}

void dimension_list_remove_all(struct dimension_list *list, const struct dimension_list *less)
{
	FOR_EACH_DIMENSION (row, less)
		dimension_list_remove(list, row);
}

void dimension_list_add_group(struct dimension_list *list, const char *group)
{
	for (const struct dimension *row = dimension_table; row->name; row++)
		if (strcmp(dimension_group(row), group) == 0)
			dimension_list_add(list, row);
}

void dimension_list_add_threads(struct dimension_list *list)
{
	dimension_list_add(list, DIMENSION(PID));
	dimension_list_add(list, DIMENSION(TID));
	dimension_list_add(list, DIMENSION(HOST));
}

bool dimension_list_intersect(struct dimension_list *list, const struct dimension_list *other)
{
	unsigned count = list->count;
	list->count = 0;
	for (unsigned i = 0; i < count; i++)
		if (dimension_list_has(other, list->rows[i]))
			list->rows[list->count++] = list->rows[i];
	return list->count < count;
}
