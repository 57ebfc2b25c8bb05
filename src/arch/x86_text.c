// x86-64 and i386, by Zydis.
#include "arch/x86.h"
#include "arch/x86_spelling.h"

struct x86_disassembler {
	struct disassembler base;
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	enum assembly_syntax syntax;
};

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

// Takes Zydis's `text` apart into prefixes, the mnemonic, a size suffix and operands.
static void rewrite(const struct x86_disassembler *self, const ZydisDecodedInstruction *decoded,
		    const ZydisDecodedOperand *operands, char *text, struct disassembly *ret)
{
	drop_spaces_after_commas(text);
	const char *name = ZydisMnemonicGetString(decoded->mnemonic);
	char *start = strstr(text, name);
	if (!start) {
		disassembly_set_text(ret, text, "");
		return;
	}
	char *rest = strchrnul(start, ' ');
	if (*rest)
		*rest++ = '\0';
	g_autofree char *mnemonic =
		x86_spell_mnemonic(decoded, operands, self->syntax, start + strlen(name));
	g_autofree char *prefixed = g_strdup_printf("%.*s%s", (int)(start - text), text, mnemonic);
	bool is_indirect = decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE && *rest &&
			   operands->type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
	bool lacks_star = is_indirect && self->syntax == SYNTAX_ATT && *rest != '*';
	g_autofree char *starred = g_strconcat(lacks_star ? "*" : "", rest, NULL);
	disassembly_set_text(ret, prefixed, ret->has_target ? "" : starred);
}

static void decode(struct disassembler *base, const uint8_t *code, size_t size, uint64_t address,
		   struct disassembly *ret)
{
	struct x86_disassembler *self = CONTAINER_OF(base, struct x86_disassembler, base);
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	char text[sizeof(ret->text)];
	*ret = (struct disassembly){ .size = 1, .text = "(bad)" };
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&self->decoder, code, size, &decoded, operands)))
		return;
	ret->size = decoded.length;
	// A long nop encodes a register that means nothing.
	if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP)
		decoded.operand_count_visible = MIN(decoded.operand_count_visible, 1);
	if (ZYAN_FAILED(ZydisFormatterFormatInstruction(&self->formatter, &decoded, operands,
							decoded.operand_count_visible, text,
							sizeof(text), address, NULL)))
		return;
	ret->has_target = find_target(&decoded, operands, address, &ret->target);
	rewrite(self, &decoded, operands, text, ret);
}

static void destroy(struct disassembler *base)
{
	g_free(CONTAINER_OF(base, struct x86_disassembler, base));
}

struct error *x86_disassembler_create(bool is_64_bit, enum assembly_syntax syntax,
				      struct disassembler **ret)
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
	self->syntax = syntax;
	if (ZYAN_FAILED(ZydisDecoderInit(
		    &self->decoder,
		    is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
		    is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32)) ||
	    ZYAN_FAILED(ZydisFormatterInit(&self->formatter, syntax == SYNTAX_INTEL
								     ? ZYDIS_FORMATTER_STYLE_INTEL
								     : ZYDIS_FORMATTER_STYLE_ATT)))
		return error_format("cannot start Zydis");
	for (size_t i = 0; i < G_N_ELEMENTS(style); i++)
		ZydisFormatterSetProperty(&self->formatter, style[i].property, style[i].value);
	*ret = &TAKE(self)->base;
	return NULL;
}
