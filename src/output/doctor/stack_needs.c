#include "output/doctor/stack_needs.h"

#define SIZE_STEP 4096
#define STEP_COUNT (LARGEST_STACK_COPY / SIZE_STEP + 1)
#define MARK_PRECISION 64
#define LARGEST_STACK (8 << 20) // A beginning further away than this is another stack's.
#define GUESSED_GROWTH 4

// The beginning of a stack, or the stack pointer of cut samples.
struct stack_mark {
	uint64_t address;
	int32_t tid;
	uint32_t is_beginning;
	uint64_t samples; // No part of the key.
};

struct mark_key {
	const struct stack_mark *marks, *wanted;
};

void stack_needs_init(struct stack_needs *needs)
{
	*needs = (struct stack_needs){ 0 };
	hash_index_init(&needs->index, 64);
}

void stack_needs_deinit(struct stack_needs *needs)
{
	hash_index_deinit(&needs->index);
	g_free(needs->marks.items);
}

static int compare_marks(const void *left, const void *right)
{
	const struct stack_mark *a = left, *b = right;
	return COMPARE(a->tid, b->tid)		       ?:
		       COMPARE(b->address, a->address) ?:
							 COMPARE(b->is_beginning, a->is_beginning);
}

static bool mark_matches(const void *data, uint32_t item)
{
	const struct mark_key *key = data;
	return compare_marks(&key->marks[item], key->wanted) == 0;
}

static void add_mark(struct stack_needs *needs, struct stack_mark mark)
{
	uint32_t hash = hash_u64(mark.address + (uint32_t)mark.tid);
	struct mark_key key = { needs->marks.items, &mark };
	uint32_t item = hash_index_find(&needs->index, hash, mark_matches, &key);
	if (item != HASH_INDEX_ABSENT) {
		needs->marks.items[item].samples += mark.samples;
		return;
	}
	hash_index_add(&needs->index, hash);
	*VECTOR_PUSH(&needs->marks) = mark;
}

void stack_needs_note(struct stack_needs *needs, const struct sample *sample,
		      const struct stack *stack)
{
	if (!stack->stack_pointers || stack->depth == stack->recorded_depth)
		return;
	struct stack_mark mark = { .tid = sample->origin.tid, .samples = 1 };
	if (stack->end == STACK_COMPLETE) {
		mark.is_beginning = true;
		mark.address = stack->stack_pointers[stack->depth - 1];
	} else if (stack->end == STACK_COPY_TOO_SMALL) {
		mark.address = stack->stack_pointers[stack->recorded_depth] & -MARK_PRECISION;
		needs->copy_size = MAX(needs->copy_size, sample->stack.size);
	} else {
		return;
	}
	add_mark(needs, mark);
}

void stack_needs_add(struct stack_needs *sum, const struct stack_needs *needs)
{
	for (size_t i = 0; i < needs->marks.count; i++)
		add_mark(sum, needs->marks.items[i]);
	sum->copy_size = MAX(sum->copy_size, needs->copy_size);
}

static uint32_t size_of_step(size_t step)
{
	return MIN((step + 1) * SIZE_STEP, LARGEST_STACK_COPY);
}

struct size_counts {
	uint64_t fitting[STEP_COUNT]; // In that step's size, but not in the one before.
	uint64_t cut, unknown;
};

static struct size_counts count_sizes(const struct stack_needs *needs)
{
	size_t count = needs->marks.count;
	g_autofree struct stack_mark *marks = g_memdup2(needs->marks.items, count * sizeof(*marks));
	qsort(marks, count, sizeof(*marks), compare_marks);
	struct size_counts counts = { 0 };
	const struct stack_mark *beginning = NULL;
	for (const struct stack_mark *mark = marks; mark < marks + count; mark++) {
		if (mark->is_beginning) {
			beginning = mark;
			continue;
		}
		bool has_beginning = beginning && beginning->tid == mark->tid;
		uint64_t need = has_beginning ? beginning->address - mark->address : UINT64_MAX;
		counts.cut += mark->samples;
		if (need > LARGEST_STACK)
			counts.unknown += mark->samples;
		else if (need <= LARGEST_STACK_COPY)
			counts.fitting[need / SIZE_STEP] += mark->samples;
	}
	return counts;
}

struct stack_advice stack_needs_advise(const struct stack_needs *needs)
{
	struct stack_advice advice = { .recorded_size = needs->copy_size };
	// The kernel shortens the largest copies, so that a record's size fits in 16 bits.
	if (!needs->copy_size || needs->copy_size > size_of_step(STEP_COUNT - 2))
		return advice;
	struct size_counts counts = count_sizes(needs);
	uint64_t known = counts.cut - counts.unknown;
	uint32_t least = needs->copy_size + 1;
	if (counts.unknown > counts.cut / 100)
		least = GUESSED_GROWTH * needs->copy_size;
	for (size_t step = 0; step < STEP_COUNT; step++) {
		advice.size = size_of_step(step);
		advice.completed += counts.fitting[step];
		if (advice.size >= least && advice.completed >= known - known / 100)
			break;
	}
	return advice;
}
