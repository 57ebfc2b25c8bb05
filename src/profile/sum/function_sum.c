#include "profile/sum/function_sum.h"

#include "profile/functions/identity.h"

void function_sum_init(struct function_sum *sum, struct intern_table *strings)
{
	*sum = (struct function_sum){ .strings = strings };
	intern_table_init(&sum->declarations, strings->arena);
	hash_index_init(&sum->index, 0);
}

void function_sum_deinit(struct function_sum *sum)
{
	intern_table_deinit(&sum->declarations);
	hash_index_deinit(&sum->index);
	g_free(sum->all.items);
}

static const struct declaration *add_declaration(struct function_sum *sum,
						 const struct declaration *from)
{
	if (!from || from->read)
		return from;
	if (!from->file && !from->scope)
		return &declared_by_name;
	struct declaration copy = { .file = intern_copy(sum->strings, from->file),
				    .scope = intern_copy(sum->strings, from->scope) };
	return interned(&sum->declarations, intern(&sum->declarations, &copy, sizeof(copy)));
}

// Parts may know more or less of one function. Their order must not decide.
static const struct declaration *fuller(const struct declaration *a, const struct declaration *b)
{
	if (!a || !b)
		return a ?: b;
	if (a->read || b->read)
		return a->read ? a : b;
	bool a_has_path = a->file && a->file[0] == '/', b_has_path = b->file && b->file[0] == '/';
	return (COMPARE(a_has_path, b_has_path) ?: declaration_compare(a, b)) > 0 ? a : b;
}

struct probe {
	const struct function_sum *sum;
	const struct profile_function *function;
};

static bool is_wanted(const void *key, uint32_t item)
{
	const struct probe *probe = key;
	const struct profile_function *known = &probe->sum->all.items[item];
	return known->size == probe->function->size &&
	       functions_are_same(known, probe->function, SAME_CODE);
}

uint32_t function_sum_add(struct function_sum *sum, struct profile_function function)
{
	function.name = intern_copy(sum->strings, profile_function_plain_name(&function));
	function.plain_name = NULL;
	function.declaration = add_declaration(sum, function.declaration);
	// The sum's names and declarations are equal only if their addresses are.
	uint32_t hash = hash_u64((uintptr_t)function.module + (uintptr_t)function.name * 31 +
				 function.offset * 1021 +
				 (function.is_inlined ? (uintptr_t)function.declaration : 0)) +
			hash_u64(function.size);
	uint32_t number =
		hash_index_find(&sum->index, hash, is_wanted, &(struct probe){ sum, &function });
	if (number == HASH_INDEX_ABSENT) {
		*VECTOR_PUSH(&sum->all) = function;
		return hash_index_add(&sum->index, hash);
	}
	struct profile_function *known = &sum->all.items[number];
	known->declaration = fuller(known->declaration, function.declaration);
	known->start_line = MAX(known->start_line, function.start_line);
	return number;
}

void function_sum_finish(const struct function_sum *sum, struct profile *result)
{
	result->function_count = (uint32_t)sum->all.count;
	result->functions = arena_copy(&result->arena, sum->all.items,
				       sum->all.count * sizeof(*sum->all.items));
}
