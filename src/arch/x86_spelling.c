#include "arch/x86_spelling.h"

struct respelling {
	const char *theirs, *ours;
};

// NULL if the table, which ends in a row of NULLs, lacks the word.
static const char *respell(const struct respelling *table, const char *word)
{
	while (table->theirs && strcmp(table->theirs, word) != 0)
		table++;
	return table->ours;
}

static char *spell_condition(const char *name)
{
	static const char *const stems[] = { "j", "set", "cmov" };
	static const struct respelling conditions[] = {
		{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" }, { "nbe", "a" },
		{ "nl", "ge" }, { "nle", "g" }, { 0 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(stems); i++) {
		const char *condition = g_str_has_prefix(name, stems[i])
						? respell(conditions, name + strlen(stems[i]))
						: NULL;
		if (condition)
			return g_strconcat(stems[i], condition, NULL);
	}
	return NULL;
}

static char size_letter(const ZydisDecodedOperand *operand)
{
	return operand->size == 8    ? 'b'
	       : operand->size == 16 ? 'w'
	       : operand->size == 32 ? 'l'
				     : 'q';
}

// Zydis also gives a size to vector instructions and branches, which makes "movqq" of "movq".
static bool needs_size_suffix(const ZydisDecodedInstruction *decoded,
			      const ZydisDecodedOperand *operands)
{
	for (unsigned i = 0; i < decoded->operand_count_visible; i++)
		if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    ZydisRegisterGetClass(operands[i].reg.value) > ZYDIS_REGCLASS_GPR64)
			return false;
	return decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NONE;
}

char *x86_spell_mnemonic(const ZydisDecodedInstruction *decoded,
			 const ZydisDecodedOperand *operands, enum assembly_syntax syntax,
			 const char *size_suffix)
{
	static const struct respelling widenings[] = {
		{ "cbw", "cbtw" },
		{ "cwde", "cwtl" },
		{ "cdqe", "cltq" },
		{ "cwd", "cwtd" },
		{ "cdq", "cltd" },
		{ "cqo", "cqto" },
		{ 0 },
	};
	static const struct respelling extensions[] = {
		{ "movzx", "movz" },
		{ "movsx", "movs" },
		{ "movsxd", "movs" },
		{ 0 },
	};
	const char *name = ZydisMnemonicGetString(decoded->mnemonic);
	char *conditional = spell_condition(name);
	if (conditional || syntax == SYNTAX_INTEL)
		return conditional ?: g_strdup(name);
	if (respell(extensions, name))
		return g_strdup_printf("%s%c%c", respell(extensions, name),
				       size_letter(&operands[1]), size_letter(&operands[0]));
	// Zydis leaves the size of a divisor or a factor in memory unsaid.
	if (decoded->meta.category == ZYDIS_CATEGORY_BINARY &&
	    decoded->operand_count_visible == 1 && operands->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return g_strdup_printf("%s%c", name, size_letter(operands));
	return g_strconcat(respell(widenings, name) ?: name,
			   needs_size_suffix(decoded, operands) ? size_suffix : "", NULL);
}
