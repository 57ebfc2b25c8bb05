// The dimensions that we ship. CONTRIBUTING.md says how to add one.
#include <inttypes.h>

#include "dimension/data_address.h"
#include "dimension/data_source.h"
#include "dimension/data_types.h"
#include "dimension/observation.h"
#include "dimension/sample_fields.h"
#include "ingest/format/branch_flags.h"
#include "ingest/header/features.h"

#define TAKE_VALUE(name)                                                                           \
	static struct raw_value name(const struct observation *seen,                               \
				     G_GNUC_UNUSED const void *layout)
#define TAKE_NUMBER(name, expression)                                                              \
	TAKE_VALUE(name)                                                                           \
	{                                                                                          \
		return (struct raw_value){ .number = (expression) };                               \
	}
#define RESOLVE(name)                                                                              \
	static struct label_value name(G_GNUC_UNUSED const struct observation *seen,               \
				       G_GNUC_UNUSED const void *layout, struct raw_value raw)
#define PRINT(name)                                                                                \
	static void name(struct buffer *out, struct label_value value,                             \
			 G_GNUC_UNUSED struct label_style style)

#define NUMBER_WIDTH 16
#define DATA_LINE_SIZE 64

PRINT(print_cpu)
{
	buffer_printf(out, "%.3" PRId32, (int32_t)value.number);
}

// An id counts only once its path is known, so that equal raw values always resolve alike.
TAKE_VALUE(take_cgroup)
{
	uint64_t id = seen->sample->cgroup;
	bool is_known = cgroup_index_path(&seen->observer->cgroups, id);
	return (struct raw_value){ .number = is_known ? id : 0 };
}

RESOLVE(resolve_cgroup)
{
	const struct cgroup_index *cgroups = &seen->observer->cgroups;
	return (struct label_value){ .text = raw.number ? cgroup_index_path(cgroups, raw.number)
							: NULL };
}

TAKE_NUMBER(take_branch_target, observation_branch_end(seen, seen->branch->to, &(unsigned){ 0 }))
TAKE_NUMBER(take_prediction, seen->branch->flags &(BRANCH_MISPREDICTED | BRANCH_PREDICTED))

RESOLVE(resolve_prediction)
{
	const char *answer = raw.number & BRANCH_MISPREDICTED ? "Y" : "N";
	return (struct label_value){ .text = raw.number ? answer : NULL };
}

TAKE_NUMBER(take_cycles, branch_cycles(seen->branch->flags))
TAKE_NUMBER(take_abort, !!(seen->branch->flags & BRANCH_ABORTS))
TAKE_NUMBER(take_transaction, !!(seen->branch->flags & BRANCH_IN_TRANSACTION))

PRINT(print_cycles)
{
	if (value.number)
		buffer_printf(out, "%" PRIu64, value.number);
	else
		buffer_append_string(out, "-");
}

PRINT(print_abort)
{
	buffer_append_string(out, value.number ? "A" : ".");
}

PRINT(print_transaction)
{
	buffer_append_string(out, value.number ? "T" : ".");
}

#define BRANCH_ROW(key, title, what_of)                                                            \
	{                                                                                          \
		.name = key, .what = "branches", .needs = NEEDS_BRANCHES, .take = take_##what_of,  \
		.print = print_##what_of, .keys = { { key, title, SHOWS_LABEL } },                 \
	}

TAKE_VALUE(take_time)
{
	uint64_t time = seen->sample->origin.time;
	return (struct raw_value){ .number = time - time % seen->observer->time_quantum };
}

PRINT(print_time)
{
	uint64_t seconds = value.number / 1000000000, rest = value.number % 1000000000;
	buffer_printf(out, "%" PRIu64 ".%0*" PRIu64, seconds, style.nanoseconds ? 9 : 6,
		      style.nanoseconds ? rest : rest / 1000);
}

// In a union perf_sample_weight, two latencies lie above the weight.
static uint16_t latency_at(const struct observation *seen, unsigned first_bit)
{
	bool has_latencies = event_has(seen->item->layout, PERF_SAMPLE_WEIGHT_STRUCT);
	return has_latencies ? (uint16_t)(seen->sample->weight >> first_bit) : 0;
}

TAKE_NUMBER(take_weight, sample_weight(seen->item->layout, seen->sample))
TAKE_NUMBER(take_instruction_latency, latency_at(seen, 32))
TAKE_NUMBER(take_retire_latency, latency_at(seen, 48))
TAKE_NUMBER(take_data_page_size, seen->sample->data_page_size)
TAKE_NUMBER(take_code_page_size, seen->sample->code_page_size)

// As in perf, a unit is used from two of it on, so the largest pages of x86 are 1024M.
PRINT(print_page_size)
{
	const char *unit = "BKMG";
	for (; value.number >= 2048 && unit[1]; unit++)
		value.number /= 1024;
	if (value.number)
		buffer_printf(out, "%" PRIu64 "%c", value.number, *unit);
	else
		buffer_append_string(out, "N/A");
}

TAKE_NUMBER(take_data_source, seen->sample->data_source)
TAKE_NUMBER(take_physical_address, seen->sample->physical_address)

PRINT(print_data_source)
{
	data_source_append_all(out, value.number);
}

PRINT(print_hex)
{
	buffer_printf(out, "%" PRIx64, value.number);
}

PRINT(print_address)
{
	buffer_printf(out, "0x%016" PRIx64, value.number);
}

#define ASPECT(name, aspect)                                                                       \
	TAKE_NUMBER(take_##name, data_source_bits(seen->sample->data_source, aspect))              \
	RESOLVE(resolve_##name)                                                                    \
	{                                                                                          \
		seen->observer->text.size = 0;                                                     \
		data_source_append(&seen->observer->text, raw.number, aspect);                     \
		return (struct label_value){ .text = buffer_as_string(&seen->observer->text) };    \
	}

ASPECT(mem, SOURCE_LEVEL)
ASPECT(snoop, SOURCE_SNOOP)
ASPECT(tlb, SOURCE_TLB)
ASPECT(locked, SOURCE_LOCK)
ASPECT(blocked, SOURCE_BLOCK)

#define ASPECT_ROW(key, title)                                                                     \
	{                                                                                          \
		.name = #key, .what = "the sources of data", .type = LABEL_IS_TEXT,                \
		.sample_type = PERF_SAMPLE_DATA_SRC, .record_flag = "-d", .take = take_##key,      \
		.resolve = resolve_##key, .missing = "N/A",                                        \
		.keys = { { #key, title, SHOWS_LABEL } }, .saving = SAVED_IF_KEPT,                 \
		.group = "access",                                                                 \
	}

TAKE_VALUE(take_data_object)
{
	const struct module *module = data_address_module(seen, seen->sample->addr);
	const char *name = module ? module->short_name : NULL;
	return (struct raw_value){ .bytes = { (const uint8_t *)name, name ? strlen(name) : 0 } };
}

TAKE_VALUE(take_data_symbol)
{
	return (struct raw_value){ seen->sample->addr,
				   data_address_owner(seen, seen->sample->addr) };
}

RESOLVE(resolve_data_symbol)
{
	return (struct label_value){ .text = data_address_name(seen, raw.number, raw.bytes) };
}

TAKE_VALUE(take_cache_line)
{
	uint64_t line = seen->sample->addr & -(uint64_t)DATA_LINE_SIZE;
	return (struct raw_value){ line, data_address_owner(seen, line) };
}

TAKE_VALUE(take_code_symbol)
{
	return (struct raw_value){ seen->sample->ip, data_address_owner(seen, seen->sample->ip) };
}

#define ADDRESS_ROW(key, title, taker)                                                             \
	{                                                                                          \
		.name = key, .what = "the addresses of data", .type = LABEL_IS_TEXT,               \
		.needs = NEEDS_DATA_MAPPINGS, .sample_type = PERF_SAMPLE_ADDR,                     \
		.record_flag = "-d", .take = taker, .resolve = resolve_data_symbol,                \
		.missing = "N/A", .keys = { { key, title, SHOWS_LABEL } },                         \
		.saving = SAVED_IF_KEPT, .may_hold_kernel_pointers = true,                         \
	}

#define TYPE_ROW(key, title, resolver)                                                             \
	{                                                                                          \
		.name = key, .what = "the types of data", .type = LABEL_IS_TEXT,                   \
		.bind = data_types_bind, .take = data_types_take, .resolve = resolver,             \
		.missing = "(unknown)", .keys = { { key, title, SHOWS_LABEL } },                   \
		.saving = SAVED_IF_KEPT, .group = "types",                                         \
	}

// No sample has these labels: merge/wall fills them in once it has followed each thread.
TAKE_NUMBER(take_later, ((void)seen, 0))

static bool is_in_no_event(const void *layout G_GNUC_UNUSED,
			   const struct event *event G_GNUC_UNUSED)
{
	return false;
}

PRINT(print_thread_id)
{
	if (value.number)
		buffer_printf(out, "%" PRIu64, value.number);
	else
		buffer_append_string(out, "N/A");
}

TAKE_NUMBER(take_parallelism,
	    parallelism_at(&seen->observer->parallelism, seen->sample->origin.time))

PRINT(print_parallelism)
{
	const int width = (int)strlen("Parallelism");
	if (value.number == PARALLELISM_UNKNOWN)
		buffer_printf(out, "%*s", width, "unknown");
	else
		buffer_printf(out, "%*" PRIu64, width, value.number);
}

struct sockets {
	const unaligned_u32 *places;
	uint32_t cpu_count;
};

static struct error *bind_sockets(const struct dimension *dimension G_GNUC_UNUSED,
				  const struct recording *recording, struct arena *arena,
				  const void **layout)
{
	struct sockets *sockets = ARENA_NEW(arena, struct sockets, 1);
	sockets->places = feature_cpu_places(recording, &sockets->cpu_count);
	*layout = sockets;
	return NULL;
}

// With 1 added, as 0 stands for none.
TAKE_VALUE(take_socket)
{
	const struct sockets *sockets = layout;
	size_t cpu = seen->sample->origin.cpu;
	bool is_known = sockets->places && cpu < sockets->cpu_count;
	return (struct raw_value){ .number = is_known ? sockets->places[2 * cpu + 1] + 1 : 0 };
}

PRINT(print_socket)
{
	buffer_printf(out, "%.3" PRId32, (int32_t)(value.number - 1));
}

// Saved profiles list their labels in this order, so new rows go at the end.
const struct dimension dimension_table[] = {
	[DIMENSION_COMM] = {
		.name = "comm",
		.what = "the names of threads",
		.type = LABEL_IS_TEXT,
		.filter = FILTER_BIT(FILTER_COMM),
		.keys = { { "comm", "Command", SHOWS_LABEL } },
		.saving = SAVED_ALWAYS,
	},
	[DIMENSION_PID] = {
		.name = "pid",
		.what = "process and thread ids",
		.filter = FILTER_BIT(FILTER_PID),
		.saving = SAVED_UNLESS_DROPPED,
		.group = "thread",
	},
	[DIMENSION_TID] = {
		.name = "tid",
		.what = "process and thread ids",
		.filter = FILTER_BIT(FILTER_TID),
		.saving = SAVED_UNLESS_DROPPED,
		.group = "thread",
	},
	[DIMENSION_CPU] = {
		.name = "cpu",
		.what = "CPU numbers",
		.sample_type = PERF_SAMPLE_CPU,
		.record_flag = "--sample-cpu",
		.print = print_cpu,
		.filter = FILTER_BIT(FILTER_CPU),
		.keys = { { "cpu", "CPU", SHOWS_LABEL } },
		.saving = SAVED_IF_KEPT,
	},
	[DIMENSION_HOST] = {
		.name = "host",
		.what = "the names of hosts",
		.type = LABEL_IS_TEXT,
		.missing = "[unknown]",
		.filter = FILTER_BIT(FILTER_HOST),
		.keys = { { "host", "Host", SHOWS_LABEL } },
		.saving = SAVED_UNLESS_DROPPED,
	},
	[DIMENSION_FILE] = {
		.name = "file",
		.what = "the names of inputs",
		.type = LABEL_IS_TEXT,
		.filter = FILTER_BIT(FILTER_FILE),
		.keys = { { "file", "File", SHOWS_LABEL } },
		.saving = SAVED_UNLESS_DROPPED,
	},
	[DIMENSION_CGROUP] = {
		.name = "cgroup",
		.what = "cgroups",
		.type = LABEL_IS_TEXT,
		.sample_type = PERF_SAMPLE_CGROUP,
		.record_flag = "--all-cgroups",
		.take = take_cgroup,
		.resolve = resolve_cgroup,
		.missing = "N/A",
		.keys = { { "cgroup", "Cgroup", SHOWS_LABEL } },
		.field = { .place = FIELD_BEFORE_CODE, .missing = "unknown" },
		.saving = SAVED_UNLESS_DROPPED,
	},
	[DIMENSION_TRACE] = {
		.name = "trace",
		.what = "the fields of tracepoints",
		.type = LABEL_IS_TEXT,
		.sample_type = PERF_SAMPLE_RAW,
		.take = sample_fields_take,
		.resolve = sample_trace_resolve,
		.missing = "N/A",
		.keys = { { "trace", "Trace output", SHOWS_LABEL } },
		.saving = SAVED_UNLESS_DROPPED,
		.may_hold_kernel_pointers = true,
	},
	[DIMENSION_FIELDS] = {
		.name = "fields",
		.what = "the fields of tracepoints",
		.type = LABEL_IS_TEXT,
		.sample_type = PERF_SAMPLE_RAW,
		.take = sample_fields_take,
		.resolve = sample_fields_resolve,
		.missing = "N/A",
		.saving = SAVED_UNLESS_DROPPED,
		.may_hold_kernel_pointers = true,
	},
	[DIMENSION_BRANCH_TARGET] = {
		.name = "branch_target",
		.what = "branches",
		.type = LABEL_IS_CODE,
		.needs = NEEDS_BRANCHES,
		.take = take_branch_target,
		.keys = { { "dso_to", "Target Shared Object", SHOWS_MODULE },
			  { "symbol_to", "Target Symbol", SHOWS_FUNCTION } },
	},
	[DIMENSION_STATE] = {
		.name = "state",
		.what = "the states of threads",
		.type = LABEL_IS_TEXT,
		.needs = NEEDS_STATES,
		.take = take_later,
		.is_in_event = is_in_no_event,
		.missing = "N/A",
		.keys = { { "state", "State", SHOWS_LABEL } },
		.saving = SAVED_ALWAYS,
	},
	[DIMENSION_WAKER] = {
		.name = "waker",
		.what = "the names of wakers",
		.type = LABEL_IS_TEXT,
		.needs = NEEDS_WAKERS,
		.take = take_later,
		.is_in_event = is_in_no_event,
		.missing = "N/A",
		.keys = { { "waker", "Waker", SHOWS_LABEL } },
		.saving = SAVED_ALWAYS,
	},
	[DIMENSION_WAKER_TID] = {
		.name = "waker_tid",
		.what = "the thread ids of wakers",
		.needs = NEEDS_WAKERS,
		.take = take_later,
		.is_in_event = is_in_no_event,
		.print = print_thread_id,
		.keys = { { "waker_tid", "Waker Tid", SHOWS_LABEL } },
		.saving = SAVED_ALWAYS,
	},
	[DIMENSION_PARALLELISM] = {
		.name = "parallelism",
		.what = "switch events",
		.take = take_parallelism,
		.print = print_parallelism,
		.keys = { { "parallelism", "Parallelism", SHOWS_LABEL } },
	},
	{
		.name = "mispredict",
		.what = "branches",
		.type = LABEL_IS_TEXT,
		.needs = NEEDS_BRANCHES,
		.take = take_prediction,
		.resolve = resolve_prediction,
		.missing = "N/A",
		.keys = { { "mispredict", "Branch Mispredicted", SHOWS_LABEL } },
	},
	{
		.name = "time",
		.what = "the times of samples",
		.sample_type = PERF_SAMPLE_TIME,
		.record_flag = "-T",
		.take = take_time,
		.print = print_time,
		.filter = FILTER_BIT(FILTER_TIME),
		.keys = { { "time", "Time", SHOWS_LABEL } },
	},
	{
		.name = "data_src",
		.what = "the sources of data",
		.sample_type = PERF_SAMPLE_DATA_SRC,
		.record_flag = "-d",
		.take = take_data_source,
		.print = print_data_source,
		.field = { .place = FIELD_AFTER_ADDRESS, .width = NUMBER_WIDTH },
	},
	{
		.name = "weight",
		.what = "the weights of samples",
		.sample_type = PERF_SAMPLE_WEIGHT_TYPE,
		.record_flag = "-W",
		.take = take_weight,
		.keys = { { "weight", "Weight", SHOWS_TOTAL },
			  { "local_weight", "Local Weight", SHOWS_LABEL } },
		.field = { .place = FIELD_AFTER_ADDRESS, .width = NUMBER_WIDTH },
		.saving = SAVED_IF_KEPT,
	},
	{
		.name = "ins_lat",
		.what = "the latencies of instructions",
		.sample_type = PERF_SAMPLE_WEIGHT_STRUCT,
		.record_flag = "-W",
		.take = take_instruction_latency,
		.keys = { { "ins_lat", "INSTR Latency", SHOWS_TOTAL },
			  { "local_ins_lat", "Local INSTR Latency", SHOWS_LABEL } },
		.field = { .place = FIELD_AFTER_ADDRESS, .width = NUMBER_WIDTH },
		.saving = SAVED_IF_KEPT,
	},
	{
		.name = "retire_lat",
		.what = "the latencies of retiring",
		.sample_type = PERF_SAMPLE_WEIGHT_STRUCT,
		.record_flag = "-W",
		.take = take_retire_latency,
		.keys = { { "retire_lat", "Retire Latency", SHOWS_TOTAL },
			  { "local_retire_lat", "Local Retire Latency", SHOWS_LABEL },
			  { "p_stage_cyc", "Retire Latency", SHOWS_TOTAL },
			  { "local_p_stage_cyc", "Local Retire Latency", SHOWS_LABEL } },
		.field = { .place = FIELD_AFTER_ADDRESS, .width = NUMBER_WIDTH },
		.saving = SAVED_IF_KEPT,
	},
	{
		.name = "phys_addr",
		.what = "physical addresses",
		.sample_type = PERF_SAMPLE_PHYS_ADDR,
		.record_flag = "--phys-data",
		.take = take_physical_address,
		.print = print_hex,
		.field = { .place = FIELD_AT_END, .width = NUMBER_WIDTH },
	},
	{
		.name = "data_page_size",
		.what = "the page sizes of data",
		.sample_type = PERF_SAMPLE_DATA_PAGE_SIZE,
		.record_flag = "-d --data-page-size",
		.take = take_data_page_size,
		.print = print_page_size,
		.keys = { { "data_page_size", "Data Page Size", SHOWS_LABEL } },
		.field = { .place = FIELD_AT_END },
		.saving = SAVED_IF_KEPT,
	},
	{
		.name = "code_page_size",
		.what = "the page sizes of code",
		.sample_type = PERF_SAMPLE_CODE_PAGE_SIZE,
		.record_flag = "--code-page-size",
		.take = take_code_page_size,
		.print = print_page_size,
		.keys = { { "code_page_size", "Code Page Size", SHOWS_LABEL } },
		.field = { .place = FIELD_AT_END },
		.saving = SAVED_IF_KEPT,
	},
	ASPECT_ROW(mem, "Memory access"),
	ASPECT_ROW(snoop, "Snoop"),
	ASPECT_ROW(tlb, "TLB access"),
	ASPECT_ROW(locked, "Locked"),
	ASPECT_ROW(blocked, "Blocked"),
	ADDRESS_ROW("symbol_daddr", "Data Symbol", take_data_symbol),
	ADDRESS_ROW("dcacheline", "Data Cacheline", take_cache_line),
	ADDRESS_ROW("symbol_iaddr", "Code Symbol", take_code_symbol),
	{
		.name = "dso_daddr",
		.what = "the mappings of data",
		.type = LABEL_IS_TEXT,
		.needs = NEEDS_DATA_MAPPINGS,
		.sample_type = PERF_SAMPLE_ADDR,
		.record_flag = "-d",
		.take = take_data_object,
		.missing = "[unknown]",
		.keys = { { "dso_daddr", "Data Object", SHOWS_LABEL } },
		.saving = SAVED_IF_KEPT,
	},
	{
		.name = "phys_daddr",
		.what = "physical addresses",
		.sample_type = PERF_SAMPLE_PHYS_ADDR,
		.record_flag = "--phys-data",
		.take = take_physical_address,
		.print = print_address,
		.keys = { { "phys_daddr", "Data Physical Address", SHOWS_LABEL } },
	},
	BRANCH_ROW("cycles", "Basic Block Cycles", cycles),
	BRANCH_ROW("abort", "Transaction abort", abort),
	BRANCH_ROW("in_tx", "Branch in transaction", transaction),
	TYPE_ROW("type", "Data Type", data_types_name),
	TYPE_ROW("typeoff", "Data Type Offset", data_types_member),
	TYPE_ROW("typecln", "Data Type Cacheline", data_types_cache_line),
	{
		.name = "socket",
		.what = "CPU numbers",
		.sample_type = PERF_SAMPLE_CPU,
		.record_flag = "--sample-cpu",
		.bind = bind_sockets,
		.take = take_socket,
		.print = print_socket,
		.keys = { { "socket", "Socket", SHOWS_LABEL } },
	},
	{ 0 },
};
