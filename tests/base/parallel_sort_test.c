#include "base/threads/parallel_sort.h"

#include <stdlib.h>

#include "support/test.h"

static const struct {
	size_t count;
	int distinct;
} inputs[] = { { 0, 1 },    { 1, 1 },	 { 2047, 100 },	     { 2048, 100000 },
	       { 9001, 1 }, { 9001, 3 }, { 270000, 1 << 30 } };

static int compare_numbers(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

TEST_EACH(a_parallel_sort_equals_qsort, inputs)
{
	size_t count = inputs[_i].count, size = (count + 1) * sizeof(int);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int *items = keep(g_malloc0(size));
	for (size_t i = 0; i < count; i++)
		items[i] = g_rand_int_range(random, 0, inputs[_i].distinct);
	int *expected = keep(g_memdup2(items, size));
	qsort_r(expected, count, sizeof(int), compare_numbers, NULL);
	SCOPED(pool_destroy) struct pool *pool = NULL;
	ck_assert_ptr_null(pool_create(3, &pool));
	parallel_sort(pool, items, count, sizeof(int), compare_numbers, NULL);
	ck_assert(memcmp(items, expected, size) == 0);
}
