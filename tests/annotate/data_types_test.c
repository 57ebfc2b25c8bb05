// The types of data that instructions touch: the keys of `report`, and `annotate --data-type`.
#include "support/command.h"
#include "support/given_tracepoints.h"

#define BASE 0x400000

static const char c_source[] =
	"struct pos { int x, y; };\n"
	"typedef struct { long hits; unsigned a : 3, b : 7; union { int i; float f; } u; } stats;\n"
	"struct node { struct node *next; struct pos at; char pad[64]; stats *counts;\n"
	"	long slots[4]; union { struct pos *p; stats *s; } either; };\n"
	"stats totals; struct pos grid[9]; extern struct pos outside;\n"
	"int member(struct node *n) { return n->at.y; }\n"
	"long chained(struct node *n) { return n->counts->hits; }\n"
	"float overlaid(stats *s) { return s->u.f; }\n"
	"long global(void) { return totals.hits; }\n"
	"int declared(void) { return outside.y; }\n"
	"int element(void) { return grid[3].y; }\n"
	"int local(void) { volatile struct pos p; return p.y; }\n"
	"int untyped(void *p) { return ((struct pos *)p)->y; }\n"
	"int beyond(struct pos *p) { return p[4].x; }\n"
	"int ambiguous(struct node *n) { return n->either.p->y; }\n"
	"void _start(void) {}\n";

// Samples each instruction of the program once.
static void record_all_instructions(const char *program)
{
	given_mmap(.start = BASE, .size = 0x100000, .path = program,
		   .build_id = build_id_of(program));
	g_auto(GStrv) lines = g_strsplit(
		shell_ok("objdump -d --no-show-raw-insn %s | sed -nE 's/^ +([0-9a-f]+):.*/\\1/p'",
			 program),
		"\n", 0);
	for (char **line = lines; **line; line++)
		given_sample(.time = 1, .period = 1, .ip = g_ascii_strtoull(*line, NULL, 16));
	write_recording();
}

#define LINKED "-g -nostdlib -static -fno-pie -fno-stack-protector "

static void record_c(const char *compiler, const char *flags)
{
	write_text("outside.c", "struct pos { int x, y; } outside;\n");
	record_all_instructions(compile(.text = c_source, .compiler = compiler,
					.flags = format(LINKED "%s", flags), .libs = "outside.c"));
}

// Those of one function that have a member, in alphabetical order.
static const char *members_in(const char *function)
{
	return shell_ok(
		"fastreport report -q -S %s -s typeoff -F typeoff | "
		"sed -nE '/no field/d; s/^ *(.*\\+.*\\)) *$/\\1/p' | LC_ALL=C sort | paste -sd ';'",
		function);
}

static const struct {
	const char *compiler, *flags;
} builds[] = {
	{ "gcc", "-O2" },
	{ "gcc", "-O0" },
	{ "gcc", "-O2 -gdwarf-4 -gz" },
	{ "gcc", "-O2 -gsplit-dwarf" },
	{ "clang", "-O2" },
	{ "clang", "-O0" },
};

TEST_EACH(an_access_has_its_type_and_member_only_where_they_are_certain, builds)
{
	record_c(builds[_i].compiler, builds[_i].flags);
	ck_assert_str_eq(members_in("member"), "struct node +0xc (at.y)\n");
	ck_assert_str_eq(members_in("chained"), "stats +0 (hits);struct node +0x50 (counts)\n");
	ck_assert_str_eq(members_in("overlaid"), "stats +0xc (u.i|u.f)\n");
	ck_assert_str_eq(members_in("global"), "stats +0 (hits)\n");
	ck_assert_str_eq(members_in("element"), "struct pos +0x4 (y)\n");
	ck_assert_str_eq(members_in("local"), "struct pos +0x4 (y)\n");
	// clang does not describe what another unit defines.
	ck_assert_str_eq(members_in("declared"),
			 *builds[_i].compiler == 'g' ? "struct pos +0x4 (y)\n" : "\n");
	ck_assert_str_eq(members_in("untyped,beyond"), "\n");
	ck_assert_str_eq(members_in("ambiguous"), "struct node +0x78 (either.p|either.s)\n");
}

// Assembly in a function whose parameters stay in %rdi and %rsi.
static const struct {
	const char *code, *expected;
} paths[] = {
	{ "lea 4(%rdi),%rax; mov %rax,%rcx; add $-4,%rcx; incl (%rcx)", "struct a +0 (x)" },
	{ "mov %rdi,%rax; 1: incl 4(%rax); jne 1b", "struct a +0x4 (y)" },
	{ "mov %rdi,%rax; je 1f; mov %rdi,%rax; 1: incl 4(%rax)", "struct a +0x4 (y)" },
	{ "mov %rdi,%rax; je 1f; mov %rsi,%rax; 1: incl 4(%rax)", "" },
	{ "mov %rdi,%rax; 1: incl (%rax); add $4,%rax; jne 1b", "" },
	{ "mov %rdi,%rax; cmove %rsi,%rax; incl (%rax)", "" },
	{ "mov %rdi,%rax; call _start; incl (%rax)", "" },
	{ "mov %rdi,%rbx; call _start; incl (%rbx)", "struct a +0 (x)" },
	{ "mov %rdi,%rax; jmp *%rcx; incl (%rax)", "" },
	{ "mov %edi,%eax; incl (%rax)", "" },
	{ "lea 4(%rdi),%rax; nopl 4(%rdi); incl %fs:4(%rdi)", "" },
	{ "incl 4(%rdi,%rcx,8)", "struct a +0x4 (y)" },
	{ "incl 4(%rdi,%rcx,4)", "" },
	{ "incl 8(%rsi,%rcx,4)", "struct b +0x8 (many)" },
	{ "incl 4(%rsi,%rcx,4)", "" },
	{ "incl 40(%rsi,%rcx,4)", "" }, // That is how more[i - 1] is compiled.
	{ "incl 44(%rsi,%rcx,4)", "struct b +0x2c (more)" },
	// A table of jumps may lead to what follows the padding.
	{ "mov %rdi,%rax; je 1f; jmp *%rcx; nop; cltd; 1: incl (%rax)", "" },
};

TEST(a_register_is_followed_back_along_every_way)
{
	const char *text =
		"struct a { int x, y; }; struct b { int first, second, many[9], more[9]; "
		"};\nvoid _start(void) {}\n";
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		text = format("%svoid f%zu(struct a *a, struct b *b) { __asm__(\"%s # %zu\"); }\n",
			      text, i, paths[i].code, i);
	record_all_instructions(compile(.text = text, .flags = LINKED "-O2"));
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		ck_assert_str_eq(format("%s: %s", paths[i].code, members_in(format("f%zu", i))),
				 format("%s: %s\n", paths[i].code, paths[i].expected));
}

TEST(pointers_of_unrelated_types_to_one_place_leave_it_unknown)
{
	record_all_instructions(
		compile(.flags = LINKED "-O2 -fno-ipa-icf",
			.text = "struct a { int x, y; }; struct b { int u, v, w; }; struct c { "
				"struct a in; int z; };\n"
				"int cast(struct a *a) { struct b *b = (void *)a; return a->y; }\n"
				"int outer(struct a *a) { struct c *c = (void *)a; return a->y; }\n"
				"int bytes(struct a *a) { char *c = (void *)a; return a->x; }\n"
				"void _start(void) {}\n"));
	ck_assert_str_eq(members_in("cast"), "\n");
	ck_assert_str_eq(members_in("outer"), "struct c +0x4 (in.y)\n");
	ck_assert_str_eq(members_in("bytes"), "struct a +0 (x)\n");
}

TEST(an_index_that_starts_before_its_array_is_not_taken_for_one_into_the_neighbour)
{
	record_all_instructions(
		compile(.flags = LINKED "-O2",
			.text = "struct a { int x, y; } one[9]; struct b { int u, v; } two[9];\n"
				"int plain(long i) { return two[i].v; }\n"
				"void _start(void) { __asm__(\"incl one-4(,%rax,8); incl "
				"two-4(,%rax,8)\"); }\n"));
	ck_assert_str_eq(members_in("_start"), "\n");
	ck_assert_str_eq(members_in("plain"), "struct b +0x4 (v)\n");
}

TEST(a_listing_names_the_member_that_each_instruction_touches)
{
	record_c("gcc", "-O2");
	const char *text = fastreport_ok("annotate", "--code-with-type", "--no-source", "chained");
	assert_matches(text,
		       "mov +0x50\\(%rdi\\),%rax +# data-type: struct node \\+0x50 \\(counts\\)\n"
		       ".*# data-type: stats \\+0 \\(hits\\)\n"
		       ".*ret +# data-type: \\(stack operation\\)\n");
	assert_lacks(fastreport_ok("annotate", "--code-with-type", "untyped"), "struct pos +");
	assert_lacks(fastreport_ok("annotate", "chained"), "data-type");
}

TEST(a_sample_right_after_arithmetic_on_memory_counts_for_that)
{
	record_all_instructions(
		compile(.flags = LINKED "-O2",
			.text = "struct a { int x, y, z; }; void _start(struct a *a) { __asm__("
				"\"cmpl $0,(%rdi); je 1f; mov 4(%rdi),%eax; cltq; incl 8(%rdi); 1: "
				"cltq; incl 8(%rdi); rep stosb\"); }"));
	assert_matches(squeeze(fastreport_ok("annotate", "-n", "--data-type")),
		       "^2 0 0x4 int x;\n1 0x4 0x4 int y;\n2 0x8 0x4 int z;$");
	ck_assert_uint_eq(count_occurrences(fastreport_ok("annotate", "--code-with-type"), "(x)"),
			  1);
}

TEST(classes_go_by_their_scopes_and_hold_their_bases)
{
	record_all_instructions(
		compile(.compiler = "g++", .flags = "-x c++ -O2 " LINKED,
			.text = "namespace a { struct base { long id; }; class node : base { long "
				"key;\n"
				"	public: long sum(); }; long node::sum() { return id / key; "
				"} }\n"
				"struct empty {}; struct owner : empty { a::base *held; };\n"
				"typedef owner alias; long get(alias &o) { return o.held->id; }\n"
				"extern \"C\" void _start() {}\n"));
	ck_assert_str_eq(members_in("a::node::sum"),
			 "class a::node +0 (id);class a::node +0x8 (key)\n");
	ck_assert_str_eq(members_in("get"), "struct a::base +0 (id);struct owner +0 (held)\n");
}

TEST(the_keys_read_as_perfs_and_can_be_saved)
{
	record_c("gcc", "-O2");
	const char *report =
		"fastreport report -q -S chained -s type,typeoff,typecln -F type,typeoff,typecln";
	const char *text = squeeze(shell_ok("%s", report));
	assert_contains(text, "struct node struct node +0x50 (counts) struct node: cache-line 1\n");
	assert_contains(text, "(stack operation) (stack operation) (stack "
			      "operation): cache-line 0\n");
	fastreport_ok("merge", "perf.data", "--keep", "types", "-o", "saved");
	assert_same_text(squeeze(shell_ok("rm program; %s -i saved", report)), text);
}

TEST(a_type_is_listed_with_the_samples_of_its_members)
{
	record_c("gcc", "-O2");
	assert_same_text(
		shell_ok("fastreport annotate -n --data-type=stats | sed \"s|$PWD/||; 2d\""),
		"Annotate type: 'stats' in program (3 samples):\n"
		" Samples     offset       size  field\n"
		"       3          0       0x10  stats\t {\n"
		"       2          0        0x8      long int\thits;\n"
		"       0        0x8        0x1      unsigned int\ta:3;\n"
		"       0        0x8        0x2      unsigned int\tb:7;\n"
		"       1        0xc        0x4      union \tu {\n"
		"       1        0xc        0x4          int\ti;\n"
		"       1        0xc        0x4          float\tf;\n"
		"                                    };\n"
		"                                };\n\n");
	const char *text = fastreport_ok("annotate", "--data-type", "member");
	assert_matches(text, "^  100.00        0xc        0x4          int\ty;$");
	ck_assert(!strstr(text, "'stats'"));
	assert_contains(fastreport_ok("annotate", "--data-type=pos"), "'struct pos'");
	struct outcome outcome = fastreport("annotate", "--data-type=none");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "the type 'none'");
}

TEST(a_tracepoints_field_of_that_name_comes_before_the_key)
{
	int event = given_tracepoint("lock:taken", .fields = FIELD("int type", 8, 4, 1),
				     .print = "\"type=%d\", REC->type");
	given_sample(.time = 1, TRACE_DATA(event, int32_t, 42));
	write_recording();
	assert_matches(squeeze(fastreport_ok("report", "-q", "-s", "type")), "^100.00% 42$");
}

TEST(another_cpu_is_refused)
{
	given_string_feature(GIVEN_ARCH, "aarch64");
	given_sample(.ip = 0x10);
	write_recording();
	assert_contains(fastreport("report", "-s", "type").err, "only for x86-64");
}

TEST(code_without_debug_data_has_no_types)
{
	record_c("gcc", "-O2 -g0");
	ck_assert_str_eq(members_in("member,global"), "\n");
	assert_contains(fastreport("annotate", "--data-type").err, "debug information");
}
