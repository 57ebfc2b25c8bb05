#include "unwind/chains/functions.h"

#include "symcache/common/shared_table.h"

#define LARGEST_FUNCTION (1 << 20)
#define LONGEST_PADDING 64
#define MOST_NEIGHBOURS 16 // On each side.
#define NEAR_RETURN_SIZE 4 // No return is longer, and no jump through the GOT is as short.

struct place {
	const struct module *module;
	uint64_t offset;
};

static guint hash_place(const void *key)
{
	const struct place *place = key;
	return site_hash(place->module, place->offset);
}

static gboolean places_are_equal(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	return a->module == b->module && a->offset == b->offset;
}

static guint hash_function(const void *key)
{
	const struct function *function = key;
	return site_hash(function->module, function->start);
}

static gboolean functions_are_equal(const void *left, const void *right)
{
	const struct function *a = left, *b = right;
	return a->module == b->module && a->start == b->start && a->size == b->size;
}

void function_table_init(struct function_table *table, struct site_cache *cache)
{
	*table = (struct function_table){
		.cache = cache,
		.functions = g_hash_table_new(hash_function, functions_are_equal),
		.places = g_hash_table_new(hash_place, places_are_equal),
	};
}

void function_table_deinit(struct function_table *table)
{
	g_hash_table_unref(table->functions);
	g_hash_table_unref(table->places);
	g_free(table->by_site.items);
	arena_deinit(&table->arena);
}

static void add_place(struct function_table *table, struct place place, struct function *function)
{
	g_hash_table_insert(table->places, arena_copy(&table->arena, &place, sizeof(place)),
			    function);
}

static struct function *find_function(struct function_table *table, const struct module *module,
				      uint64_t offset)
{
	struct function_extent extent = symcache_code_extent(table->cache->shared, module, offset);
	if (!extent.size)
		return NULL;
	struct function wanted = { .module = module, .start = extent.offset, .size = extent.size };
	struct function *function = g_hash_table_lookup(table->functions, &wanted);
	if (!function) {
		function = arena_copy(&table->arena, &wanted, sizeof(wanted));
		g_hash_table_add(table->functions, function);
	}
	return function;
}

struct function *function_at(struct function_table *table, const struct module *module,
			     uint64_t offset)
{
	struct place place = { module, offset };
	void *function;
	if (!g_hash_table_lookup_extended(table->places, &place, NULL, &function)) {
		function = find_function(table, module, offset);
		add_place(table, place, function);
	}
	return function;
}

struct function *function_of_site(struct function_table *table, const struct site *site,
				  uint32_t id)
{
	static struct function none;
	struct function **known = VECTOR_REACH(&table->by_site, id);
	if (G_UNLIKELY(!*known))
		*known = find_function(table, site->module, site->offset - site->is_return_address)
				 ?: &none;
	return *known == &none ? NULL : *known;
}

const struct arch *arch_of_module(struct site_cache *cache, const struct module *module)
{
	bool is_mapped_file = module->kind == MODULE_FILE || module->kind == MODULE_VDSO;
	return is_mapped_file ? site_cache_code_kind(cache, module)->arch : NULL;
}

bool is_go_module(struct site_cache *cache, const struct module *module)
{
	return arch_of_module(cache, module) && site_cache_code_kind(cache, module)->is_go;
}

bool starts_signal_return(struct site_cache *cache, const struct module *module, uint64_t offset)
{
	const struct arch *arch = arch_of_module(cache, module);
	uint8_t code[LONGEST_INSTRUCTION];
	if (!arch || !symcache_read(cache->shared, module, offset, code, sizeof(code)))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(arch->signal_frames); i++) {
		struct bytes wanted = arch->signal_frames[i].trampoline;
		if (wanted.size && wanted.size <= sizeof(code) &&
		    memcmp(code, wanted.data, wanted.size) == 0)
			return true;
	}
	return false;
}

bool table_says_frameless(struct site_cache *cache, const struct arch *arch,
			  const struct site *site)
{
	struct unwind_rule rule = symcache_rule(cache->shared, site);
	if (rule.kind == RULE_GENERAL) {
		const struct cfi_row *row = symcache_cfi_row(cache->shared, site);
		return row &&
		       (row->is_signal_frame || row->registers[arch->fp].location == CFI_UNCHANGED);
	}
	if (rule.kind != RULE_FROM_SP)
		return false;
	// These count from the stack pointer even in a frame; Go's never mention the frame pointer.
	if (rule.omits_fp)
		return rule.cfa_offset == (int32_t)arch_call_size(arch);
	return arch->link == NO_REGISTER || !rule.fp_offset;
}

bool transfer_read(struct symcache *cache, const struct module *module, uint64_t offset,
		   const struct instruction *instruction, struct transfer *ret)
{
	*ret = (struct transfer){ .target.offset = offset + (uint64_t)instruction->distance,
				  .next = offset + instruction->size,
				  .is_call = instruction->flow == FLOW_CALL };
	switch (instruction->flow) {
	case FLOW_NEXT:
	case FLOW_TRAP:
	case FLOW_UNKNOWN:
		return false;
	case FLOW_RETURN:
		if (instruction->size <= NEAR_RETURN_SIZE)
			return false;
		break;
	case FLOW_INDIRECT:
		break;
	case FLOW_JUMP:
	case FLOW_BRANCH:
		return true;
	case FLOW_CALL:
		if (instruction->distance)
			return true;
		break;
	}
	ret->is_indirect = !symcache_link_at(cache, module, offset, &ret->target);
	return true;
}

static bool is_frameless_at(struct function_table *table, const struct arch *arch,
			    const struct function *function, uint64_t offset)
{
	return table_says_frameless(
		table->cache, arch,
		symcache_site(table->cache->shared, function->module, offset, false));
}

// An indirect jump in a frame is that of a switch.
static bool leaves(struct function_table *table, const struct arch *arch,
		   const struct function *function, const struct transfer *transfer)
{
	if (transfer->is_call || transfer->target.name)
		return true;
	return transfer->is_indirect ? is_frameless_at(table, arch, function, transfer->next - 1)
				     : transfer->target.offset - function->start >= function->size;
}

static bool sets_frame_pointer(const struct instruction *instruction)
{
	const struct effect *effect = instruction_writes(instruction, TRACKED_FP);
	return effect && effect->kind == EFFECT_SET && effect->base == TRACKED_SP;
}

static enum rule_kind rule_kind_at(struct function_table *table, const struct function *function,
				   uint64_t distance)
{
	struct symcache *cache = table->cache->shared;
	return symcache_rule(cache, symcache_site(cache, function->module,
						  function->start + distance, false))
		.kind;
}

typedef VECTOR(struct transfer) transfer_list;

static void mark_early_calls(struct function_table *table, const struct arch *arch,
			     const struct function *function, transfer_list *transfers)
{
	for (size_t i = 0; i < transfers->count; i++) {
		struct transfer *early = &transfers->items[i];
		early->precedes_frame =
			early->is_call && is_frameless_at(table, arch, function, early->next - 1);
	}
}

static void decode_code(struct function_table *table, const struct arch *arch,
			const struct function *function, const uint8_t *bytes,
			struct function_code *code, transfer_list *transfers)
{
	bool sets_frame = false, is_go = is_go_module(table->cache, function->module);
	bool has_table = rule_kind_at(table, function, 0) != RULE_NO_CFI;
	uint64_t at = 0;
	while (at < function->size) {
		struct instruction instruction =
			arch->decode((struct bytes){ bytes + at, function->size - at });
		if (!instruction.size)
			break;
		uint64_t offset = function->start + at;
		at += instruction.size;
		if (instruction_writes(&instruction, TRACKED_FP))
			code->fp_written = MIN(code->fp_written, function->start + at);
		if (!sets_frame && sets_frame_pointer(&instruction)) {
			sets_frame = true;
			code->prologue = offset;
			mark_early_calls(table, arch, function, transfers);
		}
		struct transfer transfer;
		if (!transfer_read(table->cache->shared, function->module, offset, &instruction,
				   &transfer))
			continue;
		bool is_leaving = leaves(table, arch, function, &transfer);
		code->may_jump_anywhere |=
			transfer.is_indirect && !transfer.is_call && (is_leaving || !has_table);
		if (!is_leaving)
			continue;
		transfer.precedes_frame = is_go && transfer.is_call && sets_frame &&
					  is_frameless_at(table, arch, function, offset);
		*VECTOR_PUSH(transfers) = transfer;
		if (transfer.is_call && !code->keeps_frame)
			code->keeps_frame = (sets_frame || (!code->has_calls && has_table)) &&
					    !is_frameless_at(table, arch, function, offset);
		code->has_calls |= transfer.is_call;
	}
	code->is_understood = at == function->size;
}

static void read_code(struct function_table *table, const struct function *function,
		      struct function_code *code, transfer_list *transfers)
{
	struct symcache *cache = table->cache->shared;
	const struct arch *arch = arch_of_module(table->cache, function->module);
	if (!arch || function->size > LARGEST_FUNCTION)
		return;
	struct transfer stub = { 0 };
	if (symcache_link_at(cache, function->module, function->start, &stub.target)) {
		code->is_understood = true;
		*VECTOR_PUSH(transfers) = stub;
		return;
	}
	g_autofree uint8_t *bytes = g_malloc(function->size);
	if (symcache_read(cache, function->module, function->start, bytes, function->size))
		decode_code(table, arch, function, bytes, code, transfers);
}

struct decoded_function {
	struct shared_entry entry;
	struct function_code code;
	struct transfer transfers[];
};

static struct decoded_function *decode(struct function_table *table,
				       const struct function *function)
{
	struct function_code code = { .prologue = function->start, .fp_written = UINT64_MAX };
	transfer_list transfers = { 0 };
	read_code(table, function, &code, &transfers);
	struct decoded_function *decoded =
		g_malloc(sizeof(*decoded) + transfers.count * sizeof(*transfers.items));
	for (; code.transfer_count < transfers.count; code.transfer_count++)
		decoded->transfers[code.transfer_count] = transfers.items[code.transfer_count];
	g_free(transfers.items);
	code.transfers = decoded->transfers;
	decoded->code = code;
	return decoded;
}

void function_decode(struct function_table *table, struct function *function)
{
	if (function->code)
		return;
	struct shared_table *all = symcache_decoded_functions(table->cache->shared);
	// Symbols that share their start may differ in size.
	const struct site *start =
		symcache_site(table->cache->shared, function->module, function->start, false);
	struct shared_key key = { .object = start, .number = function->size };
	const struct decoded_function *decoded =
		shared_table_find(all, key)
			?: shared_table_add(all, key, &decode(table, function)->entry);
	function->code = &decoded->code;
}

static struct function *neighbour_of(struct function_table *table, const struct function *function,
				     bool is_later)
{
	struct function *found = NULL;
	for (uint64_t gap = 0; !found && gap < LONGEST_PADDING; gap++)
		found = find_function(table, function->module,
				      is_later ? function->start + function->size + gap
					       : function->start - 1 - gap);
	return found;
}

static bool starts_thread(struct function_table *table, const struct function *function)
{
	return rule_kind_at(table, function, function->size - 1) == RULE_OUTERMOST;
}

static bool nearest_caller_keeps_frame(struct function_table *table,
				       const struct function *function, bool is_later)
{
	for (unsigned i = 0; i < MOST_NEIGHBOURS; i++) {
		struct function *next = neighbour_of(table, function, is_later);
		if (!next)
			break;
		function_decode(table, next);
		if (next->code->has_calls && !starts_thread(table, next))
			return next->code->keeps_frame;
		function = next;
	}
	return true;
}

bool function_lies_among_frames(struct function_table *table, const struct function *function)
{
	return nearest_caller_keeps_frame(table, function, false) &&
	       nearest_caller_keeps_frame(table, function, true);
}
