// An image's unwind rules: from its runtime, or else from its tables.
#include "symcache/cfi/cfi.h"
#include "symcache/cfi/plain_rules.h"
#include "symcache/image_parts.h"

static struct cfi_table *eh_frame_of(struct image *image)
{
	if (once_begin(&image->eh_frame_opened)) {
		image->eh_frame = cfi_table_open_eh_frame(image->binary);
		once_end(&image->eh_frame_opened);
	}
	return image->eh_frame;
}

static struct cfi_table *debug_frame_of(struct image *image)
{
	image = image_original(image);
	if (once_begin(&image->debug_frame_opened)) {
		image->debug_frame = cfi_table_open_debug_frame(image->binary);
		if (!image->debug_frame && image_debug_file(image))
			image->debug_frame = cfi_table_open_debug_frame(image->debug_file);
		once_end(&image->debug_frame_opened);
	}
	return image->debug_frame;
}

static bool find_runtime_rule(struct image *image, uint64_t offset, struct unwind_rule *rule)
{
	const struct runtime *runtime = image_runtime(image);
	uint64_t address;
	return runtime->find_rule && image_address_of(image, offset, &address) &&
	       runtime->find_rule(image->runtime_code, address, image_symbol_at(image, address),
				  rule);
}

static bool read_cfi_row(struct image *image, uint64_t offset, struct cfi_row *row)
{
	uint64_t elf_addr;
	if (!image_is_mapped_file(image) || !image_binary(image) ||
	    !image_address_of(image, offset, &elf_addr))
		return false;
	return (eh_frame_of(image) && cfi_table_read_row(image->eh_frame, elf_addr, row)) ||
	       (debug_frame_of(image) && cfi_table_read_row(debug_frame_of(image), elf_addr, row));
}

bool image_cfi_row(struct image *image, uint64_t offset, struct cfi_row *row)
{
	struct unwind_rule rule;
	return find_runtime_rule(image, offset, &rule)
		       ? cfi_row_from_rule(rule, image_machine(image), row)
		       : read_cfi_row(image, offset, row);
}

struct unwind_rule image_rule(struct image *image, uint64_t offset)
{
	if (image_is_mapped_file(image) && !image_binary(image))
		return (struct unwind_rule){ .kind = image->origin.state == FILE_OF_OTHER_BUILD
							     ? RULE_BUILD_ID_DIFFERS
							     : RULE_FILE_MISSING };
	struct unwind_rule rule;
	if (find_runtime_rule(image, offset, &rule)) {
		rule.omits_fp = image->runtime->rules_omit_fp;
		return rule;
	}
	uint64_t elf_addr; // What has an .eh_frame is C code, even in a runtime's program.
	if (image_is_mapped_file(image) && image_address_of(image, offset, &elf_addr) &&
	    plain_rule_find(image->binary, elf_addr, &rule))
		return rule;
	struct cfi_row row;
	if (!read_cfi_row(image, offset, &row))
		return (struct unwind_rule){ .kind = RULE_NO_CFI };
	rule = cfi_row_compile(&row, image->binary->machine);
	rule.omits_fp = image->runtime->rules_omit_fp;
	cfi_row_deinit(&row);
	return rule;
}

bool image_has_open_table(const struct image *image)
{
	return once_is_done(&image->runtime_opened) && image_is_mapped_file(image) &&
	       image->binary && image->binary->eh_frame_hdr_addr;
}
