#include "dimension/data_types.h"

#include <elf.h>
#include <inttypes.h>

#include "dimension/observation.h"
#include "symcache/data_access.h"

#define DATA_LINE_SIZE 64

struct error *data_types_bind(const struct dimension *dimension G_GNUC_UNUSED,
			      const struct recording *recording, struct arena *arena G_GNUC_UNUSED,
			      const void **layout G_GNUC_UNUSED)
{
	return recording->elf_machine == EM_X86_64
		       ? NULL
		       : error_format("the types of data can be told only for x86-64");
}

struct raw_value data_types_take(const struct observation *seen, const void *layout G_GNUC_UNUSED)
{
	// A branch does not tell what was accessed, and neither does the sample that holds it.
	if (seen->branch)
		return (struct raw_value){ 0 };
	uint32_t id;
	unwinder_leaf(seen->observer->unwinder, seen->item, seen->sample, &id);
	return (struct raw_value){ .number = (uint64_t)id + 1 };
}

// Starts the observer's text with the name of the type.
static struct data_access begin_label(struct observer *observer, struct raw_value raw)
{
	struct data_access access = { .type = &unknown_data_type };
	if (raw.number)
		access = site_data_access(
			symcache_site_with_id(observer->cache, (uint32_t)(raw.number - 1)));
	observer->text.size = 0;
	buffer_append_string(&observer->text, access.type->name);
	return access;
}

static struct label_value end_label(struct observer *observer)
{
	return (struct label_value){ .text = buffer_as_string(&observer->text) };
}

struct label_value data_types_name(const struct observation *seen, const void *layout G_GNUC_UNUSED,
				   struct raw_value raw)
{
	begin_label(seen->observer, raw);
	return end_label(seen->observer);
}

struct label_value data_types_member(const struct observation *seen,
				     const void *layout G_GNUC_UNUSED, struct raw_value raw)
{
	struct data_access access = begin_label(seen->observer, raw);
	struct buffer *text = &seen->observer->text;
	if (access.type->member_count) {
		buffer_printf(text, " +%#" PRIx64 " (", access.offset);
		data_access_append_member(text, access);
		buffer_append_string(text, ")");
	}
	return end_label(seen->observer);
}

struct label_value data_types_cache_line(const struct observation *seen,
					 const void *layout G_GNUC_UNUSED, struct raw_value raw)
{
	struct data_access access = begin_label(seen->observer, raw);
	buffer_printf(&seen->observer->text, ": cache-line %" PRIu64,
		      access.offset / DATA_LINE_SIZE);
	return end_label(seen->observer);
}
