// x86-64 and i386, by Zydis.
#include <Zydis/Zydis.h>

#include "annotate/disassembler.h"

struct x86_disassembler {
	struct disassembler base;
	ZydisDecoder decoder;
	ZydisFormatter formatter;
};

// objdump's spellings, which perf's users know.
static const struct {
	ZydisMnemonic mnemonic;
	const char *name;
} familiar_jumps[] = {
	{ ZYDIS_MNEMONIC_JZ, "je" },   { ZYDIS_MNEMONIC_JNZ, "jne" }, { ZYDIS_MNEMONIC_JNB, "jae" },
	{ ZYDIS_MNEMONIC_JNBE, "ja" }, { ZYDIS_MNEMONIC_JNL, "jge" }, { ZYDIS_MNEMONIC_JNLE, "jg" },
};

static const char *jump_name(ZydisMnemonic mnemonic)
{
	for (size_t i = 0; i < G_N_ELEMENTS(familiar_jumps); i++)
		if (familiar_jumps[i].mnemonic == mnemonic)
			return familiar_jumps[i].name;
	return ZydisMnemonicGetString(mnemonic);
}

static void drop_spaces_after_commas(char *text)
{
	char *out = text;
	for (const char *in = text; *in; in++)
		if (*in != ' ' || out == text || out[-1] != ',')
			*out++ = *in;
	*out = '\0';
}

static bool find_target(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
			uint64_t address, uint64_t *target)
{
	return decoded->operand_count_visible == 1 &&
	       operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands->imm.is_relative &&
	       ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(decoded, operands, address, target));
}

static void decode(struct disassembler *base, const uint8_t *code, size_t size, uint64_t address,
		   struct instruction *ret)
{
	struct x86_disassembler *self = CONTAINER_OF(base, struct x86_disassembler, base);
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	char text[sizeof(ret->text)];
	*ret = (struct instruction){ .size = 1, .text = "(bad)" };
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&self->decoder, code, size, &decoded, operands)))
		return;
	ret->size = decoded.length;
	ret->has_target = find_target(&decoded, operands, address, &ret->target);
	if (ret->has_target) {
		instruction_set_text(ret, jump_name(decoded.mnemonic), "");
	} else if (ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
			   &self->formatter, &decoded, operands, decoded.operand_count_visible,
			   text, sizeof(text), address, NULL))) {
		drop_spaces_after_commas(text);
		char *rest = strchrnul(text, ' ');
		if (*rest)
			*rest++ = '\0';
		instruction_set_text(ret, text, rest);
	}
}

static void destroy(struct disassembler *base)
{
	g_free(CONTAINER_OF(base, struct x86_disassembler, base));
}

struct disassembler *x86_disassembler_create(bool is_64_bit, enum assembly_syntax syntax)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} style[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};
	g_autofree struct x86_disassembler *self = g_new(struct x86_disassembler, 1);
	self->base = (struct disassembler){ decode, destroy };
	if (ZYAN_FAILED(ZydisDecoderInit(
		    &self->decoder,
		    is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
		    is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32)) ||
	    ZYAN_FAILED(ZydisFormatterInit(&self->formatter, syntax == SYNTAX_INTEL
								     ? ZYDIS_FORMATTER_STYLE_INTEL
								     : ZYDIS_FORMATTER_STYLE_ATT)))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(style); i++)
		ZydisFormatterSetProperty(&self->formatter, style[i].property, style[i].value);
	return &TAKE(self)->base;
}
