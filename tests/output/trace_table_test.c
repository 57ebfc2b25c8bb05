// The table in which runs of code between two branches are counted.
#include "output/pgo/trace_table.h"
#include "support/test.h"

// More traces than the cache has room for, one too frequent for it, and offsets too large.
TEST(a_trace_table_loses_no_count)
{
	enum {
		KINDS = 10000,
		ROUNDS = 20
	};
	struct trace_table part, sum;
	trace_table_init(&part);
	trace_table_init(&sum);
	for (uint64_t i = 0; i < (uint64_t)KINDS * ROUNDS; i++)
		trace_table_count(&part, i % KINDS / 2, i % 2 << 32, ELSEWHERE, i < KINDS);
	for (int i = 0; i < 3 * UINT16_MAX; i++)
		trace_table_count(&part, ELSEWHERE, ELSEWHERE, ELSEWHERE, true);
	trace_table_add_all(&sum, &part);
	ck_assert_uint_eq(sum.all.count, KINDS + 1);
	for (size_t i = 0; i < sum.all.count; i++) {
		const struct trace *trace = &sum.all.items[i];
		bool is_frequent = trace->from == ELSEWHERE;
		if (trace->count != (is_frequent ? 3 * UINT16_MAX : ROUNDS) ||
		    trace->mispredicts != (is_frequent ? trace->count : 1) ||
		    trace->end != ELSEWHERE)
			ck_abort_msg("trace %zu is wrong", i);
	}
	trace_table_deinit(&part);
	trace_table_deinit(&sum);
}
