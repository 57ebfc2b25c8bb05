#include "output/script/instruction_text.h"

#include <inttypes.h>

#include "arch/arch.h"
#include "base/text.h"
#include "output/script/script_fields.h"

void instruction_texts_deinit(struct instruction_texts *texts)
{
	g_free(texts->by_site_id.items);
	arena_deinit(&texts->arena);
}

// Returns how many bytes there are. The last instruction of its code has fewer after it.
static size_t read_code(struct symcache *cache, const struct site *site, uint8_t *bytes)
{
	size_t size = LONGEST_INSTRUCTION;
	while (size && !symcache_instructions(cache, site->module, site->offset, bytes, size))
		size--;
	return size;
}

static const char *name_target(struct instruction_texts *texts, const struct module *module,
			       uint64_t offset, uint64_t address)
{
	// In another segment, the offset may be that of something else.
	struct code_place place;
	if (!symcache_place(texts->cache, module, offset, &place) || place.address != address)
		return "";
	const struct site_names *names =
		symcache_names(texts->cache, symcache_site(texts->cache, module, offset, false));
	if (!site_names_symbol(names))
		return "";
	g_autofree char *name = text_printable(site_names_symbol(names));
	g_autofree char *text =
		g_strdup_printf(" <%s+0x%" PRIx64 ">", name, offset - names->symbol_offset);
	return arena_strdup(&texts->arena, text);
}

static bool always_leaves(uint16_t elf_machine, struct bytes code)
{
	const struct arch *arch = arch_of(elf_machine);
	enum flow flow = arch ? arch->decode(code).flow : FLOW_UNKNOWN;
	return flow == FLOW_CALL || flow == FLOW_JUMP || flow == FLOW_RETURN ||
	       flow == FLOW_INDIRECT;
}

static struct sampled_instruction decode(struct instruction_texts *texts, const struct site *site)
{
	struct sampled_instruction ret = { 0 };
	struct code_place place;
	if (!symcache_place(texts->cache, site->module, site->offset, &place))
		return ret;
	size_t size = read_code(texts->cache, site, ret.bytes);
	SCOPED(disassembler_destroy) struct disassembler *disassembler = NULL;
	SCOPED(error_destroy)
	struct error *err = disassembler_create(place.elf_machine, SYNTAX_ATT, &disassembler);
	if (err || !size)
		return ret;
	struct disassembly instruction;
	disassembler->decode(disassembler, ret.bytes, size, place.address, &instruction);
	ret.size = instruction.size;
	ret.text = arena_strdup(&texts->arena, instruction.text);
	ret.always_leaves = always_leaves(place.elf_machine, (struct bytes){ ret.bytes, ret.size });
	ret.has_target = instruction.has_target;
	ret.distance = instruction.target - place.address;
	if (ret.has_target)
		ret.target_name = name_target(texts, site->module, site->offset + ret.distance,
					      instruction.target);
	return ret;
}

void instruction_append_bytes(struct buffer *out, const struct sampled_instruction *instruction)
{
	static const char digits[] = "0123456789abcdef";
	buffer_append_string(out, "insn:");
	for (const uint8_t *at = instruction->bytes; at < instruction->bytes + instruction->size;
	     at++)
		buffer_append(out, (char[]){ ' ', digits[*at >> 4], digits[*at & 15] }, 3);
}

void instruction_append_assembly(struct buffer *out, const struct sampled_instruction *instruction,
				 uint64_t address)
{
	buffer_append_string(out, instruction->text);
	if (instruction->has_target)
		buffer_printf(out, "%" PRIx64 "%s", address + instruction->distance,
			      instruction->target_name);
}

const struct sampled_instruction *instruction_texts_get(struct instruction_texts *texts,
							const struct site *site)
{
	const struct sampled_instruction **slot = VECTOR_REACH(&texts->by_site_id, site->id);
	if (!*slot) {
		const struct sampled_instruction decoded = decode(texts, site);
		*slot = arena_copy(&texts->arena, &decoded, sizeof(decoded));
	}
	return *slot;
}

void instruction_texts_append(struct instruction_texts *texts, unsigned fields,
			      const struct site *site, uint64_t address, struct buffer *out)
{
	const struct sampled_instruction *instruction = instruction_texts_get(texts, site);
	if (fields & FIELD_INSNLEN)
		buffer_printf(out, " ilen: %u", instruction->size);
	if (fields & FIELD_INSN && instruction->size) {
		buffer_append_string(out, " ");
		instruction_append_bytes(out, instruction);
	}
	if (fields & FIELD_DISASM && instruction->size) {
		buffer_append_string(out, "\t\t");
		instruction_append_assembly(out, instruction, address);
	}
}
