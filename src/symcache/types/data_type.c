#include "symcache/types/data_type.h"

#include "symcache/types/type_table.h"

#define MOST_ALTERNATIVES 3

const struct data_type unknown_data_type = { .name = "(unknown)" };
const struct data_type stack_operation_type = { .name = "(stack operation)" };
const struct data_type stack_canary_type = { .name = "(stack canary)" };

static void append_path(struct buffer *out, const char *const *names, uint32_t depth)
{
	const char *separator = "";
	for (uint32_t i = 1; i <= depth; i++) {
		if (!*names[i])
			continue;
		buffer_printf(out, "%s%s", separator, names[i]);
		separator = ".";
	}
}

void data_access_append_member(struct buffer *out, struct data_access access)
{
	const char *names[DEEPEST_MEMBER + 1] = { 0 };
	unsigned found = 0;
	for (size_t i = 1; i < access.type->member_count && found <= MOST_ALTERNATIVES; i++) {
		const struct data_member *member = &access.type->members[i];
		names[member->depth] = member->name;
		if (member->has_members || !*member->name ||
		    !data_member_holds(member, access.offset))
			continue;
		buffer_append_string(out, found ? "|" : "");
		if (found++ < MOST_ALTERNATIVES)
			append_path(out, names, member->depth);
		else
			buffer_append_string(out, "...");
	}
	if (!found)
		buffer_append_string(out, "no field");
}
