#include "output/text/json_values.h"

#include "base/text.h"

json_t *json_text(const char *text)
{
	if (!text)
		return json_null();
	g_autofree char *printable = text_printable(text);
	return json_string(printable);
}

static int append_text(const char *text, size_t size, void *buffer)
{
	buffer_append(buffer, text, size);
	return 0;
}

void json_append(struct buffer *out, json_t *value, size_t flags)
{
	json_dump_callback(value, append_text, out, flags);
	json_decref(value);
}
