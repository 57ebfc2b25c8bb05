#include "symcache/symbols/kernel_fit.h"

#include "arch/arch.h"
#include "symcache/symbols/text_symbols.h"

#define KASLR_ALIGNMENT ((uint64_t)2 << 20)
#define LARGEST_KERNEL ((uint64_t)128 << 20)
#define LEAST_DATA ((uint64_t)1 << 20)

static bool find_start(const struct symbol_table *symbols, uint64_t *ret)
{
	return symbol_table_address_of(symbols, "_text", ret) ||
	       symbol_table_address_of(symbols, "_stext", ret);
}

// KASLR moves the whole kernel by as much as it moves the anchor.
static bool find_shift(const struct symbol_table *symbols, const struct module *kernel,
		       uint64_t *shift)
{
	uint64_t anchor;
	if (!kernel->symbol)
		return false;
	if (symbol_table_address_of(symbols, kernel->symbol, &anchor)) {
		*shift = anchor - kernel->address;
		return true;
	}
	if (!find_start(symbols, &anchor))
		return false;
	*shift = anchor - kernel->address;
	const struct arch *arch = arch_of(kernel->elf_machine);
	if (!arch || !arch->kernel_starts_at_text)
		*shift = (*shift + KASLR_ALIGNMENT / 2) & -KASLR_ALIGNMENT;
	return true;
}

// perf ends the kernel's mapping at _etext or at _edata. Older ones end it at the first module, and
// so on a page, or with memory.
static bool ends_as_mapped(const struct symbol_table *symbols, const struct module *kernel,
			   uint64_t shift)
{
	uint64_t size = kernel->evidence.size, end = kernel->address + size + shift, text, data;
	if (size >= LARGEST_KERNEL || size % KERNEL_PAGE_SIZE == 0 ||
	    !symbol_table_address_of(symbols, "_etext", &text) || end == text)
		return true;
	return symbol_table_address_of(symbols, "_edata", &data) ? end == data
								 : end > text + LEAST_DATA;
}

// A list without an anchor may be an excerpt. It is of another boot if it begins outside the
// kernel, or where KASLR could have put a kernel's start.
static enum kernel_fit fit_first_symbol(const struct symbol_table *symbols,
					const struct module *kernel)
{
	uint64_t first = UINT64_MAX;
	for (size_t i = 0; i < symbols->map.ranges.count; i++) {
		uint64_t address = symbols->map.ranges.items[i].start;
		if (address >= kernel->address / 2) // Per-CPU variables have only offsets.
			first = MIN(first, address);
	}
	uint64_t distance = first - kernel->address;
	bool is_outside = distance >= MIN(kernel->evidence.size ?: UINT64_MAX, LARGEST_KERNEL);
	bool is_other_start =
		distance >= KASLR_ALIGNMENT && distance % KASLR_ALIGNMENT < KERNEL_PAGE_SIZE;
	return is_outside || is_other_start ? KERNEL_DIFFERS : KERNEL_MAY_FIT;
}

// Samples near both ends of the text leave the kernel no room to have moved.
static enum kernel_fit fit_samples(const struct symbol_table *symbols,
				   const struct file_evidence *sampled)
{
	uint64_t start, end;
	if (!sampled->size || !find_start(symbols, &start) ||
	    !symbol_table_address_of(symbols, "_etext", &end))
		return KERNEL_MAY_FIT;
	uint64_t sampled_end = sampled->offset + sampled->size;
	if (sampled->offset < start || sampled_end > end)
		return KERNEL_DIFFERS;
	return MAX(sampled->offset - start, end - sampled_end) < KASLR_ALIGNMENT ? KERNEL_FITS
										 : KERNEL_MAY_FIT;
}

struct kernel_place kernel_place_of(const struct symbol_table *symbols, const struct module *kernel)
{
	if (!module_start_is_known(kernel))
		return (struct kernel_place){ .fit = fit_samples(symbols, &kernel->evidence) };
	uint64_t shift = 0;
	if (!find_shift(symbols, kernel, &shift))
		return (struct kernel_place){ .fit = fit_first_symbol(symbols, kernel) };
	bool fits = ends_as_mapped(symbols, kernel, shift);
	return (struct kernel_place){ fits ? KERNEL_FITS : KERNEL_DIFFERS, shift };
}

bool kernel_has_kaslr(const struct symbol_table *symbols)
{
	// Those of x86, and of AArch64 before and since Linux 6.0.
	static const char *const signs[] = { "kaslr_get_random_long", "kaslr_early_init",
					     "kaslr_init" };
	uint64_t address;
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
		if (symbol_table_address_of(symbols, signs[i], &address))
			return true;
	return false;
}
