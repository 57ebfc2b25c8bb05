#include "unwind/code/late_table.h"

#define REACH 96 // The longest prologue or epilogue, in bytes.

bool table_is_late(struct symcache *cache, const struct arch *arch, const struct site *site,
		   struct unwind_rule rule)
{
	size_t size = arch->instruction_alignment;
	uint8_t code[REACH];
	// Other addresses are within a call, where every table is right.
	if (size == 1 || site->offset % size || site->is_return_address ||
	    rule.kind > RULE_FROM_FP ||
	    !symcache_read(cache, site->module, site->offset - REACH, code, REACH))
		return false;
	enum tracked base = rule.kind == RULE_FROM_SP ? TRACKED_SP : TRACKED_FP;
	for (size_t back = size; back <= REACH; back += size) {
		struct instruction earlier =
			arch->decode((struct bytes){ code + REACH - back, size });
		if (earlier.flow != FLOW_NEXT)
			return false;
		if (!instruction_writes(&earlier, base))
			continue;
		struct unwind_rule then = symcache_rule(
			cache, symcache_site(cache, site->module, site->offset - back, false));
		return then.kind == rule.kind && then.cfa_offset == rule.cfa_offset;
	}
	return false;
}
