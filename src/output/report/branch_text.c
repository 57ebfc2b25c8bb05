#include "output/report/branch_text.h"

#include <inttypes.h>

static void append_if(struct buffer *out, bool is_wanted, const char *word)
{
	if (is_wanted)
		buffer_printf(out, " %s", word);
}

static double predicted_percent(const struct branch_counts *counts)
{
	return percent_of(counts->predicted, counts->predicted + counts->mispredicted);
}

static void append_arrivals(struct buffer *out, const struct branch_counts *counts)
{
	append_if(out, counts->conditional_reach & REACH_FORWARD, "COND_FWD");
	append_if(out, counts->conditional_reach & REACH_BACKWARD, "COND_BWD");
	for (uint8_t type = 0; type < BRANCH_TYPE_COUNT; type++) {
		const char *name = branch_type_name(type);
		append_if(out, counts->types >> type & 1 && *name && strcmp(name, "COND") != 0,
			  name);
	}
	append_if(out, counts->reach & REACH_OTHER_PAGE, "CROSS_4K");
	append_if(out, counts->reach & REACH_OTHER_HUGE_PAGE, "CROSS_2M");
	if (counts->mispredicted)
		buffer_printf(out, " predicted:%.1f%%", predicted_percent(counts));
	if (counts->aborts)
		buffer_printf(out, " abort:%.1f%%", percent_of(counts->aborts, counts->arrivals));
}

static void append_departures(struct buffer *out, const struct branch_counts *counts)
{
	if (counts->timed)
		buffer_printf(out, " cycles:%" PRIu64, counts->cycles / counts->timed);
	if (!counts->more_rounds || counts->more_rounds < counts->departures)
		return;
	buffer_printf(out, " iter:%" PRIu64, counts->more_rounds / counts->departures);
	if (counts->cycles_of_rounds)
		buffer_printf(out, " avg_cycles:%" PRIu64,
			      counts->cycles_of_rounds / counts->more_rounds);
}

void branch_text_append_note(struct buffer *out, const struct branch_counts *counts)
{
	size_t start = out->size;
	buffer_append_string(out, " ");
	append_arrivals(out, counts);
	append_departures(out, counts);
	if (out->size == start + 1) {
		out->size = start;
		return;
	}
	out->data[start + 1] = '('; // In place of the first word's blank.
	buffer_append_string(out, ")");
}

static void append_columns(struct buffer *out, const char *separator, const char *predicted,
			   const char *aborts, const char *cycles)
{
	const char *gap = separator ?: "  ";
	buffer_printf(out, "%s%-9s%s%-5s%s%s", gap, predicted, gap, aborts, gap, cycles);
}

void branch_text_append_titles(struct buffer *out, const char *separator)
{
	append_columns(out, separator, "Predicted", "Abort", "Cycles");
}

void branch_text_append_underlines(struct buffer *out)
{
	append_columns(out, NULL, ".........", ".....", "......");
}

void branch_text_append_cells(struct buffer *out, const char *separator,
			      const struct branch_counts *counts)
{
	char predicted[8] = "-", aborts[24], cycles[24] = "-";
	if (counts->predicted || counts->mispredicted)
		g_snprintf(predicted, sizeof(predicted), "%.1f%%", predicted_percent(counts));
	g_snprintf(aborts, sizeof(aborts), "%" PRIu64, counts->aborts);
	if (counts->timed)
		g_snprintf(cycles, sizeof(cycles), "%" PRIu64, counts->cycles / counts->timed);
	append_columns(out, separator, predicted, aborts, cycles);
}
