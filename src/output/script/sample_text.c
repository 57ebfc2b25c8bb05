#include "output/script/sample_text.h"

#include <inttypes.h>

#include "arch/arch.h"
#include "base/text.h"
#include "ingest/format/branch_flags.h"
#include "output/script/frame_text.h"
#include "output/script/script_fields.h"

void sample_text_registers(struct buffer *out, uint16_t elf_machine,
			   struct sampled_registers registers)
{
	if (!registers.values)
		return;
	buffer_printf(out, " ABI:%" PRIu64 " ", registers.abi);
	for (uint64_t mask = registers.mask; mask; mask &= mask - 1)
		buffer_printf(out, "%5s:0x%" PRIx64 " ",
			      arch_register_name(elf_machine, (unsigned)__builtin_ctzll(mask)),
			      *registers.values++);
}

static void append_branch_flags(struct buffer *out, uint64_t flags)
{
	static const char *const speculations[4] = {
		"-",
		"SPEC_WRONG_PATH",
		"NON_SPEC_CORRECT_PATH",
		"SPEC_CORRECT_PATH",
	};
	buffer_printf(out, "/%c/%c/%c/%u/%s/%s ",
		      flags & BRANCH_MISPREDICTED ? 'M'
		      : flags & BRANCH_PREDICTED  ? 'P'
						  : '-',
		      flags & BRANCH_IN_TRANSACTION ? 'X' : '-', flags & BRANCH_ABORTS ? 'A' : '-',
		      branch_cycles(flags), branch_type_name(branch_type(flags)),
		      speculations[flags >> 24 & 3]);
}

// The kernel's sites are addresses, and it has no file.
static uint64_t offset_in_file(const struct site *site)
{
	const struct module *module = site->module;
	bool is_kernel = module->kind == MODULE_KERNEL || module->kind == MODULE_KERNEL_MODULE;
	return site->offset - (is_kernel && module->address <= site->offset ? module->address : 0);
}

static void append_branch_end(struct buffer *out, const struct branch_style *style,
			      const struct task_view *task, bool in_guest, uint64_t address)
{
	// A branch may cross into the kernel or out of it, so only the address can tell.
	const struct site *site = unwinder_site(
		style->unwinder, task,
		in_guest ? PERF_RECORD_MISC_GUEST_USER : PERF_RECORD_MISC_USER, address);
	if (site->module->kind == MODULE_UNKNOWN)
		site = unwinder_site(style->unwinder, task,
				     in_guest ? PERF_RECORD_MISC_GUEST_KERNEL
					      : PERF_RECORD_MISC_KERNEL,
				     address);
	if (style->fields & FIELD_BRSTACK) {
		buffer_printf(out, "0x%" PRIx64, address);
	} else if (!(style->fields & FIELD_BRSTACKSYM)) {
		buffer_printf(out, "0x%" PRIx64, offset_in_file(site));
	} else {
		const struct site_names *names = symcache_names(style->cache, site);
		const char *name = site_names_symbol(names);
		text_append_printable(out, name ?: "[unknown]");
		if (name)
			buffer_printf(out, "+0x%" PRIx64, site->offset - names->symbol_offset);
	}
	if (style->fields & FIELD_DSO) {
		buffer_append_string(out, " (");
		text_append_printable(out, module_label(site->module));
		buffer_append_string(out, ")");
	}
}

void sample_text_branches(struct buffer *out, const struct branch_style *style,
			  const struct task_view *task, const struct sample *sample)
{
	bool in_guest = cpumode_is_guest(sample->cpumode);
	for (uint64_t i = 0; i < sample->branch_count; i++) {
		if (style->fields & FIELD_BRSTACK || !(style->fields & FIELD_BRSTACKSYM))
			buffer_append_string(out, " ");
		append_branch_end(out, style, task, in_guest, sample->branches[i].from);
		buffer_append_string(out, "/");
		append_branch_end(out, style, task, in_guest, sample->branches[i].to);
		append_branch_flags(out, sample->branches[i].flags);
	}
}
