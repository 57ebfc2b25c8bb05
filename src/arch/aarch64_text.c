// AArch64, by Capstone.
#include <capstone.h>
#include <dlfcn.h>

#include "arch/aarch64.h"

struct aarch64_disassembler {
	struct disassembler base;
	csh handle;
	cs_insn *decoded;
};

// Guards `library`, and the tables that Capstone fills on first use.
static GMutex capstone_lock;

// Loaded only when needed: relocating it would make every start half again as slow.
static struct {
	__typeof__(cs_open) *cs_open;
	__typeof__(cs_close) *cs_close;
	__typeof__(cs_option) *cs_option;
	__typeof__(cs_malloc) *cs_malloc;
	__typeof__(cs_free) *cs_free;
	__typeof__(cs_disasm_iter) *cs_disasm_iter;
	__typeof__(cs_insn_group) *cs_insn_group;
} library;

static struct error *load_library(void)
{
	void *handle = dlopen("libcapstone.so." G_STRINGIFY(CS_API_MAJOR), RTLD_NOW);
	if (!handle)
		return error_format("AArch64 code needs Capstone: %s", dlerror());
#define LOAD(name) library.name = dlsym(handle, #name)
	LOAD(cs_open);
	LOAD(cs_close);
	LOAD(cs_option);
	LOAD(cs_malloc);
	LOAD(cs_free);
	LOAD(cs_disasm_iter);
	LOAD(cs_insn_group);
	return NULL;
}

// A direct branch has its target as the last operand.
static bool find_target(const struct aarch64_disassembler *self, uint64_t *target)
{
	const cs_arm64 *detail = &self->decoded->detail->arm64;
	if (!library.cs_insn_group(self->handle, self->decoded, ARM64_GRP_BRANCH_RELATIVE) ||
	    !detail->op_count || detail->operands[detail->op_count - 1].type != ARM64_OP_IMM)
		return false;
	*target = (uint64_t)detail->operands[detail->op_count - 1].imm;
	return true;
}

// Capstone 4 predates some extensions, such as SVE and atomics. Their encoding is still of use.
static void show_encoding(const uint8_t *code, struct disassembly *ret)
{
	char word[sizeof("0x12345678")];
	g_snprintf(word, sizeof(word), "0x%02x%02x%02x%02x", code[3], code[2], code[1], code[0]);
	disassembly_set_text(ret, ".inst", word);
}

static void decode(struct disassembler *base, const uint8_t *code, size_t size, uint64_t address,
		   struct disassembly *ret)
{
	struct aarch64_disassembler *self = CONTAINER_OF(base, struct aarch64_disassembler, base);
	*ret = (struct disassembly){ .size = MIN(size, AARCH64_INSTRUCTION_SIZE), .text = "(bad)" };
	if (size < AARCH64_INSTRUCTION_SIZE)
		return;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&capstone_lock);
	if (!library.cs_disasm_iter(self->handle, &code, &size, &address, self->decoded)) {
		show_encoding(code, ret);
		return;
	}
	char *operands = self->decoded->op_str, *last_number = strrchr(operands, '#');
	ret->has_target = last_number && find_target(self, &ret->target);
	if (ret->has_target)
		*last_number = '\0';
	disassembly_set_text(ret, self->decoded->mnemonic, operands);
}

static void destroy(struct disassembler *base)
{
	struct aarch64_disassembler *self = CONTAINER_OF(base, struct aarch64_disassembler, base);
	library.cs_free(self->decoded, 1);
	library.cs_close(&self->handle);
	g_free(self);
}

struct error *aarch64_disassembler_create(enum assembly_syntax syntax G_GNUC_UNUSED,
					  struct disassembler **ret)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&capstone_lock);
	struct error *err = library.cs_open ? NULL : load_library();
	if (err)
		return err;
	csh handle;
	if (library.cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle) != CS_ERR_OK)
		return error_format("this Capstone was built without AArch64");
	library.cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
	struct aarch64_disassembler *self = g_new(struct aarch64_disassembler, 1);
	*self = (struct aarch64_disassembler){ { decode, destroy },
					       handle,
					       library.cs_malloc(handle) };
	*ret = &self->base;
	return NULL;
}
