#include <inttypes.h>

#include "base/text.h"
#include "cli/doctor/doctor.h"
#include "cli/doctor/remedies.h"
#include "output/doctor/reasons.h"
#include "profile/profile.h"

#define MOST_FILES_SHOWN 10
#define LINE_WIDTH 80
#define INDENT "    "

// Never rounds to all or none.
static double percent(uint64_t count, uint64_t whole)
{
	double share = percent_of(count, whole);
	return count && count < whole ? CLAMP(share, 0.01, 99.99) : share;
}

static void put_count(struct buffer *out, uint64_t count, uint64_t whole)
{
	buffer_printf(out, INDENT "%6.2f%% %9" PRIu64 "  ", percent(count, whole), count);
}

static void put_stacks(const struct diagnosis *diagnosis, struct buffer *out)
{
	struct stack_totals totals = diagnosis_totals(diagnosis);
	if (totals.unwound)
		buffer_printf(out, "\n%.2f%% of %" PRIu64 " unwound stacks are complete.\n",
			      percent(totals.complete, totals.unwound), totals.unwound);
	for (enum stack_end end = STACK_COMPLETE; end < STACK_END_COUNT; end++) {
		if (!diagnosis->ends[end] || stack_end_is_recorded(end))
			continue;
		put_count(out, diagnosis->ends[end], totals.unwound);
		buffer_printf(out, "%s\n", stack_end_name(end));
	}
	uint64_t recorded = diagnosis->samples - totals.unwound;
	if (recorded)
		buffer_printf(out,
			      "\n%" PRIu64
			      " samples have no stack copy to unwind, and are shown as recorded.\n",
			      recorded);
	for (enum stack_end end = STACK_COMPLETE; end < STACK_END_COUNT; end++) {
		if (!diagnosis->ends[end] || !stack_end_is_recorded(end))
			continue;
		put_count(out, diagnosis->ends[end], recorded);
		buffer_printf(out, "%s\n", stack_end_name(end));
	}
}

static void put_culprit(enum cause cause, const struct culprit *culprit, uint64_t samples,
			struct buffer *out)
{
	static const char under_path[] = "\n" INDENT "                   ";
	char id[BUILD_ID_TEXT_SIZE];
	put_count(out, culprit->samples, samples);
	text_append_printable(out, culprit->module->path);
	if (culprit->build_id.size)
		buffer_printf(out, "%sbuild id %s", under_path,
			      build_id_format(&culprit->build_id, id));
	if (culprit->file.state == FILE_OF_OTHER_BUILD && culprit->file.build_id.size)
		buffer_printf(out, "%sbut found %s", under_path,
			      build_id_format(&culprit->file.build_id, id));
	g_autofree char *reason = culprit_reason(cause, culprit);
	if (reason) {
		buffer_append_string(out, under_path);
		text_append_printable(out, reason);
	}
	buffer_append_string(out, "\n");
}

// Breaks no line inside `code`, so that it can be copied.
static void put_paragraph(const char *text, struct buffer *out)
{
	const size_t room = LINE_WIDTH - strlen(INDENT);
	while (*text) {
		size_t length = 0;
		bool in_code = false;
		for (size_t at = 0; (at <= room || !length) && (at == 0 || text[at - 1]); at++) {
			in_code ^= text[at] == '`';
			if (!text[at] || (text[at] == ' ' && !in_code))
				length = at;
		}
		buffer_printf(out, INDENT "%.*s\n", (int)length, text);
		text += length + (text[length] == ' ');
	}
}

static void put_finding(const struct diagnosis *diagnosis, const struct finding *finding,
			struct buffer *out)
{
	const struct cause_text *text = cause_text(finding->cause);
	const char *plural = finding->samples == 1 ? "" : "s";
	if (cause_drops_samples(finding->cause))
		buffer_printf(out, "\n%s: costs %" PRIu64 " further sample%s\n", text->title,
			      finding->samples, plural);
	else
		buffer_printf(out, "\n%s: costs %s in %" PRIu64 " sample%s (%.2f%%)\n", text->title,
			      text->costs, finding->samples, plural,
			      percent(finding->samples, diagnosis->samples));
	const GArray *culprits = finding->culprits;
	for (unsigned i = 0; i < MIN(culprits->len, MOST_FILES_SHOWN); i++)
		put_culprit(finding->cause, &g_array_index(culprits, struct culprit, i),
			    diagnosis->samples, out);
	if (culprits->len > MOST_FILES_SHOWN)
		buffer_printf(out, INDENT "and %u more, which --json lists\n",
			      culprits->len - MOST_FILES_SHOWN);
	g_autofree char *remedy = finding_remedy(diagnosis, finding);
	put_paragraph(remedy, out);
}

void doctor_text(const struct diagnosis *diagnosis, const char *input, struct buffer *out)
{
	text_append_printable(out, input);
	buffer_printf(out, ": %" PRIu64 " sample%s\n", diagnosis->samples,
		      diagnosis->samples == 1 ? "" : "s");
	put_stacks(diagnosis, out);
	for (size_t i = 0; i < diagnosis->finding_count; i++)
		put_finding(diagnosis, &diagnosis->findings[i], out);
	if (diagnosis->is_damaged)
		buffer_append_string(out,
				     "\nPart of the recording cannot be read: see the warnings.\n");
	else if (diagnosis->samples && !diagnosis->finding_count)
		buffer_append_string(out, "\nFound nothing that costs callers or names.\n");
}
