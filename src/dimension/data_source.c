#include "dimension/data_source.h"

#include <inttypes.h>
#include <linux/perf_event.h>

struct bit_field {
	unsigned shift, width;
};

// The layout of union perf_mem_data_src, which grows with the kernel's headers.
static const struct bit_field operations = { 0, 5 }, level_flags = { 5, 14 }, snoops = { 19, 5 },
			      locks = { 24, 2 }, tlb_flags = { 26, 7 }, level_number = { 33, 4 },
			      remote = { 37, 1 }, more_snoops = { 38, 2 }, blocks = { 40, 3 },
			      hops = { 43, 3 };

#define LEVEL_NUMBER_UNKNOWN 15

static uint64_t mask_of(struct bit_field field)
{
	return ((UINT64_C(1) << field.width) - 1) << field.shift;
}

static unsigned value_of(uint64_t source, struct bit_field field)
{
	return (unsigned)((source & mask_of(field)) >> field.shift);
}

uint64_t data_source_bits(uint64_t source, enum source_aspect aspect)
{
	const uint64_t masks[] = {
		[SOURCE_OPERATION] = mask_of(operations),
		[SOURCE_LEVEL] = mask_of(level_flags) | mask_of(level_number) | mask_of(remote) |
				 mask_of(hops),
		[SOURCE_SNOOP] = mask_of(snoops) | mask_of(more_snoops),
		[SOURCE_TLB] = mask_of(tlb_flags),
		[SOURCE_LOCK] = mask_of(locks),
		[SOURCE_BLOCK] = mask_of(blocks),
	};
	return source & masks[aspect];
}

// `names` has one for each bit, and ends with NULL. Returns whether there was any.
static bool append_choices(struct buffer *out, unsigned flags, const char *const *names)
{
	size_t start = out->size;
	for (; *names; names++, flags >>= 1)
		if (flags & 1 && **names)
			buffer_printf(out, "%s%s", out->size > start ? " or " : "", *names);
	return out->size > start;
}

static void append_operation(struct buffer *out, uint64_t source)
{
	static const char *const names[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };
	unsigned flags = value_of(source, operations);
	buffer_append_string(out, flags ? names[__builtin_ctz(flags)] : "No");
}

static void append_numbered_level(struct buffer *out, uint64_t source)
{
	static const char *const distances[8] = { NULL, "core, same node", "node, same socket",
						  "socket, same board", "board" };
	static const char *const names[LEVEL_NUMBER_UNKNOWN] = {
		[1] = "L1",	    [2] = "L2",	      [3] = "L3",
		[4] = "L4",	    [5] = "L2 MHB",   [6] = "Memory-side Cache",
		[8] = "Uncached",   [9] = "CXL",      [10] = "I/O",
		[11] = "Any cache", [12] = "LFB/MAB", [13] = "RAM",
		[14] = "PMEM",
	};
	unsigned number = value_of(source, level_number);
	if (value_of(source, remote))
		buffer_append_string(out, "Remote ");
	if (distances[value_of(source, hops)])
		buffer_printf(out, "%s ", distances[value_of(source, hops)]);
	if (names[number])
		buffer_append_string(out, names[number]);
	else
		buffer_printf(out, "Unknown level %u", number);
}

// Newer kernels give the level a number, and older ones flags.
static void append_level(struct buffer *out, uint64_t source)
{
	static const char *const names[] = {
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
		NULL,
	};
	unsigned flags = value_of(source, level_flags), number = value_of(source, level_number);
	if (number && number != LEVEL_NUMBER_UNKNOWN) {
		append_numbered_level(out, source);
	} else if (!append_choices(out, flags / PERF_MEM_LVL_L1, names)) {
		buffer_append_string(out, "N/A");
		return;
	}
	if (flags & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS))
		buffer_append_string(out, flags & PERF_MEM_LVL_HIT ? " hit" : " miss");
}

static void append_snoop(struct buffer *out, uint64_t source)
{
	static const char *const names[] = { "N/A",  "None", "Hit",  "Miss",
					     "HitM", "Fwd",  "Peer", NULL };
	unsigned flags = value_of(source, snoops) | value_of(source, more_snoops) << snoops.width;
	append_choices(out, flags ?: PERF_MEM_SNOOP_NA, names);
}

static void append_tlb(struct buffer *out, uint64_t source)
{
	static const char *const names[] = { "N/A", "", "", "L1", "L2", "Walker", "Fault", NULL };
	unsigned flags = value_of(source, tlb_flags);
	if (!append_choices(out, flags, names))
		buffer_append_string(out, "N/A");
	if (flags & PERF_MEM_TLB_HIT)
		buffer_append_string(out, " hit");
	if (flags & PERF_MEM_TLB_MISS)
		buffer_append_string(out, " miss");
}

static void append_lock(struct buffer *out, uint64_t source)
{
	unsigned flags = value_of(source, locks);
	buffer_append_string(out, flags & PERF_MEM_LOCK_NA ? "N/A" : flags ? "Yes" : "No");
}

static void append_block(struct buffer *out, uint64_t source)
{
	static const char *const names[] = { "N/A", "Data", "Addr", "Data Addr" };
	unsigned flags = value_of(source, blocks);
	buffer_append_string(out, names[flags & 1 ? 0 : flags >> 1]);
}

static const struct {
	const char *tag;
	void (*append)(struct buffer *out, uint64_t source);
} aspects[] = {
	[SOURCE_OPERATION] = { "|OP ", append_operation },
	[SOURCE_LEVEL] = { "|LVL ", append_level },
	[SOURCE_SNOOP] = { "|SNP ", append_snoop },
	[SOURCE_TLB] = { "|TLB ", append_tlb },
	[SOURCE_LOCK] = { "|LCK ", append_lock },
	[SOURCE_BLOCK] = { "|BLK  ", append_block },
};

void data_source_append(struct buffer *out, uint64_t source, enum source_aspect aspect)
{
	aspects[aspect].append(out, source);
}

void data_source_append_all(struct buffer *out, uint64_t source)
{
	buffer_printf(out, "%16" PRIx64 " ", source);
	for (size_t i = 0; i < G_N_ELEMENTS(aspects); i++) {
		buffer_append_string(out, aspects[i].tag);
		aspects[i].append(out, source);
	}
}
