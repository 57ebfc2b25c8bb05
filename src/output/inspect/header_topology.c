#include <inttypes.h>

#include "base/text.h"
#include "ingest/header/features.h"
#include "output/inspect/header_section.h"
#include "output/inspect/header_text.h"

void header_copy_string(struct header_section *section)
{
	text_append_printable(section->out, feature_string(&section->c));
}

static void append_siblings(struct header_section *section, const char *unit, struct buffer *out)
{
	for (uint32_t count = cursor_u32(&section->c); count && !section->c.overrun; count--) {
		buffer_printf(out, "# sibling %-7s : ", unit);
		text_append_printable(out, feature_string(&section->c));
		buffer_append_string(out, "\n");
	}
}

static uint32_t cpu_count(const struct recording *recording)
{
	struct cursor counts = feature_cursor(recording, FEATURE_NRCPUS);
	return cursor_u32(&counts);
}

// Later versions of perf added the CPUs' cores and sockets, and then their dies.
void header_cpu_topology(struct header_section *section)
{
	struct cursor *c = &section->c;
	uint32_t cpus = cpu_count(section->recording);
	struct buffer threads = { 0 };
	append_siblings(section, "sockets", section->out);
	append_siblings(section, "threads", &threads);
	const unaligned_u32 *places = cursor_left(c) ? cursor_take(c, cpus, 8) : NULL, *dies = NULL;
	// In a pipe the section may end in padding.
	if (cursor_left(c) >= 8) {
		append_siblings(section, "dies", section->out);
		dies = cursor_take(c, cpus, 4);
	}
	buffer_append(section->out, threads.data, threads.size);
	buffer_deinit(&threads);
	for (size_t cpu = 0; places && cpu < cpus; cpu++) {
		buffer_printf(section->out, "# CPU %zu: Core ID %d, ", cpu, (int)places[2 * cpu]);
		if (dies)
			buffer_printf(section->out, "Die ID %d, ", (int)dies[cpu]);
		buffer_printf(section->out, "Socket ID %d\n", (int)places[2 * cpu + 1]);
	}
}

bool header_section_ends_plainly(const struct recording *recording, unsigned feature)
{
	if (feature != FEATURE_CPU_TOPOLOGY)
		return true;
	struct cursor c = feature_cursor(recording, feature);
	for (int list = 0; list < 2; list++)
		for (uint32_t count = cursor_u32(&c); count && !c.overrun; count--)
			feature_string(&c);
	cursor_take(&c, cpu_count(recording), 8);
	return !c.overrun && cursor_left(&c) >= 8;
}

void header_numa_topology(struct header_section *section)
{
	struct cursor *c = &section->c;
	for (uint32_t count = cursor_u32(c); count && !c->overrun; count--) {
		uint32_t node = cursor_u32(c);
		uint64_t total = cursor_u64(c), unused = cursor_u64(c);
		buffer_printf(section->out,
			      "# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64
			      " kB\n# node%u cpu list : ",
			      node, total, unused, node);
		header_copy_string(section);
		buffer_append_string(section->out, "\n");
	}
}

void header_caches(struct header_section *section)
{
	struct cursor *c = &section->c;
	cursor_u32(c); // The version.
	buffer_append_string(section->out, "# CPU cache info:\n");
	for (uint32_t count = cursor_u32(c); count && !c->overrun; count--) {
		uint32_t level = cursor_u32(c);
		cursor_take(c, 3, 4); // The line size, sets and ways.
		g_autofree char *type = text_printable(feature_string(c));
		g_autofree char *size = text_printable(feature_string(c));
		g_autofree char *cpus = text_printable(feature_string(c));
		buffer_printf(section->out, "#  L%u %-15s %8s [%s]\n", level, type, size, cpus);
	}
}

static bool has_bit(const unaligned_u64 *words, uint64_t bit)
{
	return words[bit / 64] >> (bit % 64) & 1;
}

// As in "0-23,32". Returns how many bits are set.
static uint64_t append_ranges(struct buffer *out, const unaligned_u64 *words, uint64_t bits)
{
	uint64_t count = 0;
	for (uint64_t bit = 0; bit < bits; bit++) {
		if (!has_bit(words, bit))
			continue;
		uint64_t first = bit;
		while (bit + 1 < bits && has_bit(words, bit + 1))
			bit++;
		buffer_printf(out, "%s%" PRIu64, count ? "," : "", first);
		if (bit > first)
			buffer_printf(out, "-%" PRIu64, bit);
		count += bit - first + 1;
	}
	return count;
}

void header_memory_topology(struct header_section *section)
{
	struct cursor *c = &section->c;
	cursor_u64(c); // The version.
	uint64_t block_size = cursor_u64(c), count = cursor_u64(c);
	buffer_printf(section->out, "# memory nodes (nr %" PRIu64 ", block size %#" PRIx64 "):\n",
		      count, block_size);
	for (; count && !c->overrun; count--) {
		uint64_t node = cursor_u64(c);
		cursor_u64(c); // The bitmap's size, which comes twice.
		uint64_t bits = cursor_u64(c);
		const unaligned_u64 *words = cursor_take(c, bits / 64 + (bits % 64 > 0), 8);
		struct buffer blocks = { 0 };
		uint64_t size = block_size * append_ranges(&blocks, words, words ? bits : 0);
		const char *unit = "BKMG";
		for (; unit[1] && size >= 1024; unit++)
			size /= 1024;
		buffer_printf(section->out, "#  %3" PRIu64 " [%" PRIu64 "%c]: ", node, size, *unit);
		buffer_append(section->out, blocks.data, blocks.size);
		buffer_append_string(section->out, "\n");
		buffer_deinit(&blocks);
	}
}

void header_hybrid_topology(struct header_section *section)
{
	buffer_append_string(section->out, "# hybrid cpu system:\n");
	for (uint32_t count = cursor_u32(&section->c); count && !section->c.overrun; count--) {
		buffer_append_string(section->out, "# ");
		header_copy_string(section);
		buffer_append_string(section->out, " cpu list : ");
		header_copy_string(section);
		buffer_append_string(section->out, "\n");
	}
}
