#include "cli/doctor/doctor.h"
#include "cli/doctor/remedies.h"
#include "output/doctor/reasons.h"
#include "output/text/json_values.h"

#define FORMAT_VERSION 1

static json_t *text_value(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
	return text ? json_string(valid) : json_null();
}

static json_t *count_value(uint64_t count)
{
	return json_integer((json_int_t)count);
}

static json_t *build_id_value(const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];
	return text_value(id->size ? build_id_format(id, text) : NULL);
}

static json_t *stacks_value(const struct diagnosis *diagnosis)
{
	json_t *ends = json_object();
	for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
		g_autofree char *key = g_ascii_strdown(stack_end_name(end), -1);
		json_object_set_new(ends, g_strdelimit(key, " ", '_'),
				    count_value(diagnosis->ends[end]));
	}
	struct stack_totals totals = diagnosis_totals(diagnosis);
	json_t *share = totals.unwound ? json_real((double)totals.complete / (double)totals.unwound)
				       : json_null();
	return json_pack("{so so so so so so}", "unwound", count_value(totals.unwound), "complete",
			 count_value(totals.complete), "stitched", count_value(totals.stitched),
			 "incomplete", count_value(totals.incomplete), "complete_share", share,
			 "ends", ends);
}

static json_t *culprit_value(enum cause cause, const struct culprit *culprit)
{
	g_autofree char *reason = culprit_reason(cause, culprit);
	json_t *file = json_pack("{so so so so}", "path", text_value(culprit->module->path),
				 "build_id", build_id_value(&culprit->build_id), "samples",
				 count_value(culprit->samples), "reason", text_value(reason));
	if (culprit->file.state == FILE_OF_OTHER_BUILD) {
		json_object_set_new(file, "found_path", text_value(culprit->file.path));
		json_object_set_new(file, "found_build_id",
				    build_id_value(&culprit->file.build_id));
	}
	return file;
}

static json_t *finding_value(const struct diagnosis *diagnosis, const struct finding *finding)
{
	const struct cause_text *text = cause_text(finding->cause);
	g_autofree char *remedy = finding_remedy(diagnosis, finding);
	json_t *files = json_array();
	for (unsigned i = 0; i < finding->culprits->len; i++)
		json_array_append_new(
			files, culprit_value(finding->cause,
					     &g_array_index(finding->culprits, struct culprit, i)));
	json_t *value =
		json_pack("{ss ss so ss so}", "cause", text->key, "costs", text->costs, "samples",
			  count_value(finding->samples), "remedy", remedy, "files", files);
	const struct stack_advice *advice = &diagnosis->stack_advice;
	if (finding->cause == CAUSE_COPY_TOO_SMALL && advice->size) {
		json_object_set_new(value, "recorded_stack_size",
				    count_value(advice->recorded_size));
		json_object_set_new(value, "suggested_stack_size", count_value(advice->size));
	}
	return value;
}

void doctor_json(const struct diagnosis *diagnosis, const char *input, char *const *warnings,
		 struct buffer *out)
{
	json_t *findings = json_array(), *lines = json_array();
	for (size_t i = 0; i < diagnosis->finding_count; i++)
		json_array_append_new(findings, finding_value(diagnosis, &diagnosis->findings[i]));
	for (; *warnings; warnings++)
		json_array_append_new(lines, text_value(*warnings));
	json_t *all =
		json_pack("{si so so so so so}", "version", FORMAT_VERSION, "recording",
			  text_value(input), "samples", count_value(diagnosis->samples), "stacks",
			  stacks_value(diagnosis), "findings", findings, "warnings", lines);
	// In plain ASCII, as jansson would let the controls from U+0080 on through to a terminal.
	json_append(out, all, JSON_ENSURE_ASCII | JSON_INDENT(2) | JSON_REAL_PRECISION(9));
	buffer_append_string(out, "\n");
}
