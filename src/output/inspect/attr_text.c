#include "output/inspect/attr_text.h"

#include <inttypes.h>

#include "base/text.h"

// Where the bit-fields are, and fields that <linux/perf_event.h> may lack.
#define FLAGS_OFFSET 40
#define SIG_DATA_OFFSET 120
#define CONFIG3_OFFSET 128
#define CONFIG4_OFFSET 136

static const char *const sample_fields[] = {
	"IP",
	"TID",
	"TIME",
	"ADDR",
	"READ",
	"CALLCHAIN",
	"ID",
	"CPU",
	"PERIOD",
	"STREAM_ID",
	"RAW",
	"BRANCH_STACK",
	"REGS_USER",
	"STACK_USER",
	"WEIGHT",
	"DATA_SRC",
	"IDENTIFIER",
	"TRANSACTION",
	"REGS_INTR",
	"PHYS_ADDR",
	"AUX",
	"CGROUP",
	"DATA_PAGE_SIZE",
	"CODE_PAGE_SIZE",
	"WEIGHT_STRUCT",
	NULL,
};

static const char *const read_fields[] = {
	"TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST", NULL,
};

static const char *const branch_kinds[] = {
	"USER",	    "KERNEL",	 "HV",	      "ANY",	  "ANY_CALL",	"ANY_RETURN", "IND_CALL",
	"ABORT_TX", "IN_TX",	 "NO_TX",     "COND",	  "CALL_STACK", "IND_JUMP",   "CALL",
	"NO_FLAGS", "NO_CYCLES", "TYPE_SAVE", "HW_INDEX", "PRIV_SAVE",	"COUNTERS",   NULL,
};

// In the order of their bits. All but precise_ip have one.
static const char *const flags[] = {
	"disabled",
	"inherit",
	"pinned",
	"exclusive",
	"exclude_user",
	"exclude_kernel",
	"exclude_hv",
	"exclude_idle",
	"mmap",
	"comm",
	"freq",
	"inherit_stat",
	"enable_on_exec",
	"task",
	"watermark",
	"precise_ip",
	"mmap_data",
	"sample_id_all",
	"exclude_host",
	"exclude_guest",
	"exclude_callchain_kernel",
	"exclude_callchain_user",
	"mmap2",
	"comm_exec",
	"use_clockid",
	"context_switch",
	"write_backward",
	"namespaces",
	"ksymbol",
	"bpf_event",
	"aux_output",
	"cgroup",
	"text_poke",
	"build_id",
	"inherit_thread",
	"remove_on_exec",
	"sigtrap",
	"defer_callchain",
	"defer_output",
	NULL,
};

static const char *const types[] = {
	"HARDWARE", "SOFTWARE", "TRACEPOINT", "HW_CACHE", "RAW", "BREAKPOINT", NULL,
};

static const char *const hardware_counters[] = {
	"CPU_CYCLES",
	"INSTRUCTIONS",
	"CACHE_REFERENCES",
	"CACHE_MISSES",
	"BRANCH_INSTRUCTIONS",
	"BRANCH_MISSES",
	"BUS_CYCLES",
	"STALLED_CYCLES_FRONTEND",
	"STALLED_CYCLES_BACKEND",
	"REF_CPU_CYCLES",
	NULL,
};

static const char *const software_counters[] = {
	"CPU_CLOCK",
	"TASK_CLOCK",
	"PAGE_FAULTS",
	"CONTEXT_SWITCHES",
	"CPU_MIGRATIONS",
	"PAGE_FAULTS_MIN",
	"PAGE_FAULTS_MAJ",
	"ALIGNMENT_FAULTS",
	"EMULATION_FAULTS",
	"DUMMY",
	"BPF_OUTPUT",
	"CGROUP_SWITCHES",
	NULL,
};

struct attr_printer {
	struct buffer *out;
	const char *equals;
};

static const char *name_at(const char *const *names, uint64_t index)
{
	return index < g_strv_length((char **)names) ? names[index] : NULL;
}

static void append_meaning(struct buffer *out, const char *prefix, const char *const *names,
			   uint64_t value)
{
	if (name_at(names, value))
		buffer_printf(out, " (%s%s)", prefix, names[value]);
}

static void append_decimal(const struct attr_printer *to, const char *name, uint64_t value)
{
	if (value)
		buffer_printf(to->out, ", %s%s%" PRIu64, name, to->equals, value);
}

static void append_hex(const struct attr_printer *to, const char *name, uint64_t value)
{
	if (value)
		buffer_printf(to->out, ", %s%s%#" PRIx64, name, to->equals, value);
}

static void append_set(const struct attr_printer *to, const char *name, const char *const *names,
		       uint64_t bits)
{
	struct buffer *out = to->out;
	if (bits)
		buffer_printf(out, ", %s%s", name, to->equals);
	for (; bits; bits &= bits - 1) {
		unsigned bit = (unsigned)__builtin_ctzll(bits);
		if (name_at(names, bit))
			buffer_append_string(out, names[bit]);
		else
			buffer_printf(out, "%#" PRIx64, UINT64_C(1) << bit);
		buffer_append_string(out, bits & (bits - 1) ? "|" : "");
	}
}

// 0 beyond the attr's size.
static uint64_t word_at(const struct event *event, size_t offset)
{
	struct cursor c = cursor_over(event->raw_attr.data, event->raw_attr.size);
	cursor_take(&c, offset, 1);
	return cursor_u64(&c);
}

static void append_flags(const struct attr_printer *to, uint64_t bits)
{
	for (const char *const *name = flags; *name; name++) {
		unsigned width = strcmp(*name, "precise_ip") == 0 ? 2 : 1;
		append_decimal(to, *name, bits & ((1U << width) - 1));
		bits >>= width;
	}
}

static void append_config(const struct attr_printer *to, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct buffer *out = to->out;
	buffer_printf(out, ", config%s%#" PRIx64, to->equals, (uint64_t)attr->config);
	if (attr->type == PERF_TYPE_HARDWARE) // The upper half picks a PMU.
		append_meaning(out, "PERF_COUNT_HW_", hardware_counters, (uint32_t)attr->config);
	if (attr->type == PERF_TYPE_SOFTWARE)
		append_meaning(out, "PERF_COUNT_SW_", software_counters, attr->config);
	if (event->trace_format) {
		size_t start = out->size;
		buffer_printf(out, " (%s:%s)", event->trace_format->system,
			      event->trace_format->name);
		text_make_printable(out, start);
	}
}

void attr_text_append(struct buffer *out, const struct event *event, const char *equals)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct attr_printer *to = &(struct attr_printer){ out, equals };
	buffer_printf(out, "type%s%u", equals, attr->type);
	append_meaning(out, "PERF_TYPE_", types, attr->type);
	append_decimal(to, "size", attr->size);
	append_config(to, event);
	append_decimal(to, "{ sample_period, sample_freq }", attr->sample_period);
	append_set(to, "sample_type", sample_fields, attr->sample_type);
	append_set(to, "read_format", read_fields, attr->read_format);
	append_flags(to, word_at(event, FLAGS_OFFSET));
	append_decimal(to, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	append_decimal(to, "bp_type", attr->bp_type);
	append_hex(to, "{ bp_addr, config1 }", attr->config1);
	append_hex(to, "{ bp_len, config2 }", attr->config2);
	append_set(to, "branch_sample_type", branch_kinds, attr->branch_sample_type);
	append_hex(to, "sample_regs_user", attr->sample_regs_user);
	append_decimal(to, "sample_stack_user", attr->sample_stack_user);
	append_decimal(to, "clockid", (uint32_t)attr->clockid);
	append_hex(to, "sample_regs_intr", attr->sample_regs_intr);
	append_decimal(to, "aux_watermark", attr->aux_watermark);
	append_decimal(to, "sample_max_stack", attr->sample_max_stack);
	append_decimal(to, "aux_sample_size", attr->aux_sample_size);
	append_hex(to, "sig_data", word_at(event, SIG_DATA_OFFSET));
	append_hex(to, "config3", word_at(event, CONFIG3_OFFSET));
	append_hex(to, "config4", word_at(event, CONFIG4_OFFSET));
}
