// Small profiles that stand for huge ones are refused, and all that we save opens again.
#include "base/leb128.h"
#include "support/command.h"

// A profile of another producer. Each location has the one function, and each stack has one
// location, again and again, below its root. A count that is left out is 1.
struct shape {
	unsigned stacks, depth, inline_depth, types;
	bool has_many_roots;
	unsigned name_length, comm_length;
	unsigned mappings, empty_mappings, empty_labels, events; // These default to 0.
	const char *refusal;
};

static void add_varint(GString *out, uint64_t value)
{
	uint8_t bytes[LEB128_MOST_BYTES];
	g_string_append_len(out, (char *)bytes, leb128_put(bytes, value) - bytes);
}

static GString *with_number(GString *out, unsigned field, uint64_t value)
{
	out = out ?: g_string_new(NULL);
	add_varint(out, field << 3);
	add_varint(out, value);
	return out;
}

// Frees the part.
static GString *with_parts(GString *out, unsigned field, GString *part, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		add_varint(out, field << 3 | 2);
		add_varint(out, part->len);
		g_string_append_len(out, part->str, (gssize)part->len);
	}
	g_string_free(part, TRUE);
	return out;
}

static GString *repeated(char byte, unsigned count)
{
	return g_string_new(keep(g_strnfill(count, byte)));
}

static GString *sample_of(const struct shape *shape, unsigned root)
{
	GString *stack = repeated(1, (shape->depth ?: 1) - 1), *sample = g_string_new(NULL);
	add_varint(stack, root);
	with_parts(sample, 1, stack, 1);
	with_parts(sample, 2, repeated(1, shape->events ? 2 : shape->types ?: 1), 1);
	with_parts(sample, 3, with_number(with_number(NULL, 1, 2), 2, 3), 1);
	with_parts(sample, 3, with_number(with_number(NULL, 1, 4), 2, 5), 1);
	return with_parts(sample, 3, g_string_new(NULL), shape->empty_labels);
}

// These make it one of ours. Only the first has samples.
static void add_events(GString *out, const struct shape *shape)
{
	with_number(out, 1000, 1);
	with_parts(out, 1, g_string_new(NULL), 1);
	with_parts(out, 1001,
		   with_number(with_number(with_number(NULL, 2, 1), 3, 1 << 30), 4, 1 << 30), 1);
	for (unsigned i = 1; i < shape->events; i++)
		with_parts(out, 1001, with_number(NULL, 7, i), 1);
}

static void write_profile(const struct shape *shape)
{
	g_autoptr(GString) out = g_string_new(NULL);
	const char *const *strings =
		STRINGS("", keep(g_strnfill(shape->name_length ?: 1, 'f')), "comm",
			keep(g_strnfill(shape->comm_length ?: 1, 'c')), "mode", "user");
	for (; *strings; strings++)
		with_parts(out, 6, g_string_new(*strings), 1);
	with_parts(out, 1, with_number(NULL, 1, 5), shape->types ?: 1);
	for (unsigned id = 1; id <= shape->mappings; id++)
		with_parts(out, 3, with_number(with_number(NULL, 1, id), 5, 1), 1);
	with_parts(out, 3, g_string_new(NULL), shape->empty_mappings);
	with_parts(out, 5, with_number(with_number(NULL, 1, 1), 2, 1), 1);
	with_parts(out, 4,
		   with_parts(with_number(NULL, 1, 1), 4, with_number(NULL, 1, 1),
			      shape->inline_depth ?: 1),
		   1);
	for (unsigned i = 0; shape->has_many_roots && i < shape->stacks; i++) {
		with_parts(out, 4, with_number(with_number(NULL, 1, 2 + i), 3, i), 1);
		with_parts(out, 2, sample_of(shape, 2 + i), 1);
	}
	if (!shape->has_many_roots)
		with_parts(out, 2, sample_of(shape, 1), shape->stacks ?: 1);
	if (shape->events)
		add_events(out, shape);
	write_file("p.pb", out->str, out->len);
	run_ok("gzip", "-k", "p.pb");
}

static const struct shape bombs[] = {
	{ .depth = 65535, .inline_depth = 4096, .refusal = "its stacks have more than" },
	{ .stacks = 500,
	  .depth = 1000,
	  .inline_depth = 1000,
	  .refusal = "its stacks have more than" },
	{ .stacks = 20,
	  .has_many_roots = true,
	  .depth = 500,
	  .inline_depth = 500,
	  .refusal = "its call tree has more than" },
	{ .depth = 200, .name_length = 1 << 20, .refusal = "the names in one stack" },
	{ .inline_depth = 4096, .name_length = 1 << 20, .refusal = "its names and labels" },
	{ .mappings = 1000, .name_length = 1 << 20, .refusal = "its names and labels" },
	{ .stacks = 10000, .comm_length = 1 << 20, .refusal = "its names and labels" },
	{ .stacks = 10, .depth = 65535, .types = 64, .refusal = "decoded, it takes more than" },
	{ .empty_mappings = 2000000, .refusal = "decoded, it takes more than" },
	{ .empty_labels = 1000000, .refusal = "decoded, a sample is over" },
	{ .stacks = 200000, .events = 20000, .refusal = "its events times its samples" },
};

static const char *const commands[] = {
	"report -i",	 "flamegraph -i", "export --format folded -i", "diff --children p.pb.gz",
	"annotate f -i", "merge -o out",
};

TEST_EACH(a_small_profile_that_stands_for_a_huge_one_is_refused, bombs)
{
	write_profile(&bombs[_i]);
	for (size_t i = 0; i < (_i ? 1 : G_N_ELEMENTS(commands)); i++) {
		struct outcome outcome = shell("fastreport %s p.pb.gz", commands[i]);
		ck_assert_int_eq(outcome.status, 1);
		assert_contains(outcome.err, "cannot read p.pb.gz: ");
		assert_contains(outcome.err, bombs[_i].refusal);
	}
}

static const char *total_of(const char *path)
{
	return squeeze(shell_ok("fastreport report -i %s -s sym -F overhead_children,sample,sym -g "
				"none | grep ' f$'",
				path));
}

// Unpacked, the file is large enough for its frames; packed, it is not.
TEST(what_packs_too_well_for_the_limits_is_saved_larger)
{
	write_profile(&(struct shape){
		.stacks = 4, .has_many_roots = true, .depth = 20000, .inline_depth = 100 });
	ck_assert_int_eq(fastreport("report", "-i", "p.pb.gz").status, 1);
	fastreport_ok("merge", "p.pb", "-o", "saved.gz");
	run_ok("gzip", "-t", "saved.gz");
	ck_assert_str_eq(total_of("saved.gz"), "100.00% 4 [.] f\n");
	fastreport_ok("merge", "saved.gz", "-o", "again.gz");
	run_ok("cmp", "saved.gz", "again.gz");
}

// Stacks that share their callers are cheap, so files that were saved without padding open too.
TEST(deep_recursion_through_inlined_code_needs_no_padding)
{
	write_profile(&(struct shape){ .stacks = 200, .depth = 8000, .inline_depth = 20 });
	shell_ok("gzip -3 <p.pb >deep.gz");
	ck_assert_str_eq(total_of("deep.gz"), "100.00% 200 [.] f\n");
}
