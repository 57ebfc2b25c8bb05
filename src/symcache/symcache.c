#include "symcache/symcache.h"

#include <errno.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/containers/hash_index.h"
#include "base/pages.h"
#include "symcache/cfi/cfi.h"
#include "symcache/common/shared_table.h"
#include "symcache/find/settle.h"
#include "symcache/site.h"

#define SITES_PER_BLOCK ((uint32_t)(HUGE_PAGE_SIZE / sizeof(struct site_entry)))
#define MOST_BLOCKS (UINT32_MAX / SITES_PER_BLOCK + 1)
#define ROOT_COUNT (HUGE_PAGE_SIZE / sizeof(site_link))

// A site's id plus 1, or 0. Any thread may fill an empty link, and a full one never changes.
typedef _Atomic uint32_t site_link;

struct symcache {
	const struct run *run;
	struct symcache_context context;
	struct shared_table *settled; // By recorded module.
	struct shared_table *images;  // By settled module.
	struct shared_table *decoded_functions;
	GSList *added_tables;
	// A site's hash chooses a root, and then with one more bit at each entry that is in the
	// way. So the table never has to grow, and the place of a new site can be prefetched.
	site_link *roots;
	// Hold the site entries by id, so that a walk through all is a walk through memory. The
	// first thread to need a block publishes it.
	void *_Atomic *blocks;
	_Alignas(CACHE_LINE) atomic_uint next_id; // Apart from what look-ups read.
};

struct settled_entry {
	struct shared_entry entry;
	struct once once;
	const struct module *module;
};

struct image_entry {
	struct shared_entry entry;
	const struct module *module; // What the image was made for.
	struct image *image;
};

// `row` and `names` are NULL until some thread publishes them, and are freed with the entry.
struct site_entry {
	struct site site;
	site_link below[2];
	struct image *image;
	void *_Atomic row, *_Atomic names;
	bool borrows_names; // From a neighbour, which frees them.
	struct once rule_found;
	struct unwind_rule rule;
};

static void destroy_image_entry(void *entry)
{
	image_destroy(((struct image_entry *)entry)->image);
	g_free(entry);
}

static void destroy_row(void *row)
{
	if (row)
		cfi_row_deinit(row);
	g_free(row);
}

static void destroy_sites(struct symcache *cache)
{
	for (uint32_t id = 0; id < cache->next_id; id++) {
		struct site_entry *block = cache->blocks[id / SITES_PER_BLOCK];
		struct site_entry *entry = &block[id % SITES_PER_BLOCK];
		destroy_row(entry->row);
		if (!entry->borrows_names)
			g_free(entry->names);
	}
	for (uint32_t i = 0; i <= cache->next_id / SITES_PER_BLOCK; i++)
		g_free(cache->blocks[i]);
	g_free((void *)cache->blocks);
	g_free((void *)cache->roots);
}

// /dev/null is how perf is told to keep no cache.
static void warn_of_missing_cache(const struct run *run, const char *folder)
{
	if (!folder || !strcmp(folder, "/dev/null"))
		return;
	g_autofree char *itself = g_strconcat(folder, "/.", NULL);
	if (access(itself, X_OK))
		warnings_add(run->warnings, WARNING_NOTICE,
			     "cannot read the build-id cache %s: %s%s", folder, g_strerror(errno),
			     advice_text(ADVICE_FIND_BUILD_ID_CACHE));
}

struct symcache *symcache_create(const struct run *run, const struct symcache_options *options)
{
	struct symcache *cache = pages_alloc_zeroed(sizeof(*cache));
	cache->run = run;
	cache->context.options = *options;
	cache->context.demangler = demangler_create(options->demangling);
	cache->context.unread_declarations = shared_table_create(g_free);
	cache->context.dump_indexes = shared_table_create(g_free);
	cache->settled = shared_table_create(g_free);
	cache->images = shared_table_create(destroy_image_entry);
	cache->roots = pages_alloc_zeroed(ROOT_COUNT * sizeof(site_link));
	cache->decoded_functions = shared_table_create(g_free);
	cache->blocks = g_malloc0_n(MOST_BLOCKS, sizeof(void *));
	cache->context.run = run;
	warn_of_missing_cache(run, options->buildid_dir);
	return cache;
}

void symcache_destroy(struct symcache *cache)
{
	symcache_flush_warnings(cache);
	shared_table_destroy(cache->decoded_functions);
	g_slist_free_full(cache->added_tables, (GDestroyNotify)shared_table_destroy);
	destroy_sites(cache);
	shared_table_destroy(cache->images);
	shared_table_destroy(cache->settled);
	copies_deinit(&cache->context.copies);
	deleted_files_deinit(&cache->context.deleted_files);
	kallsyms_files_deinit(&cache->context.kallsyms_files);
	containers_deinit(&cache->context.containers);
	shared_table_destroy(cache->context.unread_declarations);
	shared_table_destroy(cache->context.dump_indexes);
	demangler_destroy(cache->context.demangler);
	g_free(cache);
}

void symcache_flush_warnings(struct symcache *cache)
{
	problems_flush(&cache->context.problems, cache->run->warnings);
}

static struct settled_entry *settled_entry_of(struct symcache *cache, const struct module *module)
{
	struct shared_key key = { .object = module };
	struct settled_entry *entry = shared_table_find(cache->settled, key);
	if (entry)
		return entry;
	entry = g_new0(struct settled_entry, 1);
	return shared_table_add(cache->settled, key, &entry->entry);
}

static struct image_entry *image_entry_of(struct symcache *cache, const struct module *settled,
					  const struct module *if_new)
{
	struct shared_key key = { .object = settled };
	struct image_entry *entry = shared_table_find(cache->images, key);
	if (entry)
		return entry;
	entry = g_new(struct image_entry, 1);
	entry->module = if_new;
	entry->image = image_create(&cache->context, if_new);
	return shared_table_add(cache->images, key, &entry->entry);
}

static const struct module *settled(struct symcache *cache, const struct module *module)
{
	if (!module_needs_settling(module))
		return module;
	struct settled_entry *entry = settled_entry_of(cache, module);
	if (once_begin(&entry->once)) {
		struct module result = module_settle(&cache->context, module);
		entry->module = module_table_intern(cache->run->modules, &result);
		// By the time that a perf map is read, its process may have made it, or put a
		// longer one in its place. So it is then judged again, by what was recorded.
		if (module->kind == MODULE_ANONYMOUS)
			image_entry_of(cache, entry->module, module);
		once_end(&entry->once);
	}
	return entry->module;
}

static struct image *image_of(struct symcache *cache, const struct module *module)
{
	module = settled(cache, module);
	return image_entry_of(cache, module, module)->image;
}

// Takes `result`, and returns it or the equal one that another thread published first.
static void *publish(void *_Atomic *slot, void *result, void (*destroy)(void *result))
{
	void *first = NULL;
	if (atomic_compare_exchange_strong(slot, &first, result))
		return result;
	destroy(result);
	return first;
}

static struct site_entry *entry_with_id(struct symcache *cache, uint32_t id)
{
	void *_Atomic *slot = &cache->blocks[id / SITES_PER_BLOCK];
	struct site_entry *block = *slot;
	if (!block)
		block = publish(slot, pages_alloc_zeroed(HUGE_PAGE_SIZE), g_free);
	return &block[id % SITES_PER_BLOCK];
}

static uint64_t site_hash(const struct module *module, uint64_t offset)
{
	uint64_t place = ((uint64_t)hash_u64((uintptr_t)module) << 20) + offset;
	return hash_u64(place) | place << 32;
}

// It is in the table only once a link leads to it.
static struct site *new_site(struct symcache *cache, const struct module *module, uint64_t offset,
			     bool is_return_address)
{
	uint32_t id = atomic_fetch_add_explicit(&cache->next_id, 1, memory_order_relaxed);
	struct site_entry *entry = entry_with_id(cache, id);
	entry->site = (struct site){ module, offset, is_return_address, id };
	entry->image = image_entry_of(cache, module, module)->image;
	return &entry->site;
}

const struct site *symcache_site(struct symcache *cache, const struct module *module,
				 uint64_t offset, bool is_return_address)
{
	module = settled(cache, module);
	uint64_t hash = site_hash(module, offset);
	site_link *link = &cache->roots[hash % ROOT_COUNT];
	struct site *own = NULL;
	for (uint64_t path = hash / ROOT_COUNT;; path >>= 1) {
		uint32_t taken = *link;
		if (!taken) {
			own = own ?: new_site(cache, module, offset, is_return_address);
			if (atomic_compare_exchange_strong(link, &taken, own->id + 1))
				return own;
		}
		struct site_entry *entry = entry_with_id(cache, taken - 1);
		if (entry->site.offset == offset && entry->site.module == module &&
		    entry->site.is_return_address == is_return_address) {
			if (own) // Another thread was quicker, and this id stays unused.
				own->module = NULL;
			return &entry->site;
		}
		link = &entry->below[path & 1];
	}
}

// NULL if nothing has asked for it yet.
static const struct image_entry *known_image(struct symcache *cache, const struct module *module)
{
	if (module_needs_settling(module)) {
		const struct settled_entry *entry =
			shared_table_find(cache->settled, (struct shared_key){ .object = module });
		if (!entry || !once_is_done(&entry->once))
			return NULL;
		module = entry->module;
	}
	return shared_table_find(cache->images, (struct shared_key){ .object = module });
}

bool symcache_expect_site(struct symcache *cache, const struct module *module, uint64_t offset)
{
	const struct image_entry *known = known_image(cache, module);
	if (!known || !image_has_open_table(known->image))
		return false;
	prefetch(&cache->roots[site_hash(known->module, offset) % ROOT_COUNT]);
	return true;
}

static struct site_entry *entry_of(const struct site *site)
{
	return CONTAINER_OF(site, struct site_entry, site);
}

struct image *site_image(const struct site *site)
{
	return entry_of(site)->image;
}

const struct site *symcache_site_with_id(struct symcache *cache, uint32_t id)
{
	return &entry_with_id(cache, id)->site;
}

const struct site *symcache_site_in(struct symcache *other, struct symcache *cache,
				    const struct site *site)
{
	const struct module *module = image_entry_of(cache, site->module, site->module)->module;
	return symcache_site(other, module, site->offset, site->is_return_address);
}

struct unwind_rule symcache_rule(struct symcache *cache G_GNUC_UNUSED, const struct site *site)
{
	struct site_entry *entry = entry_of(site);
	if (once_begin(&entry->rule_found)) {
		entry->rule = image_rule(entry->image, site_lookup_offset(site));
		once_end(&entry->rule_found);
	}
	return entry->rule;
}

const struct cfi_row *symcache_cfi_row(struct symcache *cache, const struct site *site)
{
	struct site_entry *entry = entry_of(site);
	const struct cfi_row *known = entry->row;
	if (known)
		return known;
	struct cfi_row row;
	if (symcache_rule(cache, site).kind >= RULE_NO_CFI ||
	    !image_cfi_row(entry->image, site_lookup_offset(site), &row))
		return NULL;
	return publish(&entry->row, g_memdup2(&row, sizeof(row)), destroy_row);
}

struct shared_table *symcache_decoded_functions(struct symcache *cache)
{
	return cache->decoded_functions;
}

bool symcache_is_go(struct symcache *cache, const struct module *module)
{
	return image_is_go(image_of(cache, module));
}

bool symcache_read(struct symcache *cache, const struct module *module, uint64_t offset, void *out,
		   size_t size)
{
	return image_read(image_of(cache, module), offset, out, size);
}

bool symcache_instructions(struct symcache *cache, const struct module *module, uint64_t offset,
			   void *out, size_t size)
{
	return image_instructions(image_of(cache, module), offset, out, size);
}

bool symcache_place(struct symcache *cache, const struct module *module, uint64_t offset,
		    struct code_place *ret)
{
	return image_place(image_of(cache, module), offset, ret);
}

struct module_file symcache_module_file(struct symcache *cache, const struct module *module)
{
	struct module_file file = image_file(image_of(cache, module));
	if (module->kind != MODULE_ANONYMOUS || file.state == FILE_USED)
		return file;
	struct unused_file dump = module_table_unused_jitdump(cache->run->modules, module->pid);
	if (!dump.path)
		return file;
	return (struct module_file){
		.state = dump.verdict == VERDICT_SAME ? FILE_MISSING : FILE_OF_OTHER_BUILD,
		.path = dump.path,
		.verdict = dump.verdict,
		.error = dump.error,
	};
}

struct build_id symcache_build_id(struct symcache *cache, const struct module *module)
{
	module = settled(cache, module);
	if (module->build_id.size || module->verdict != VERDICT_SAME)
		return module->build_id;
	struct module_file file = symcache_module_file(cache, module);
	return file.state == FILE_USED ? file.build_id : module->build_id;
}

struct module_debug_data symcache_module_debug_data(struct symcache *cache,
						    const struct module *module)
{
	return image_debug_data(image_of(cache, module));
}

void site_find_names(const struct site *site, struct last_names *last)
{
	struct site_entry *entry = entry_of(site);
	uint64_t offset = site_lookup_offset(site);
	if (entry->names)
		return;
	if (offset >= last->start && offset < last->end) {
		void *none = NULL;
		if (atomic_compare_exchange_strong(&entry->names, &none, (void *)last->names))
			entry->borrows_names = true;
		return;
	}
	last->start = offset;
	last->names = publish(&entry->names, image_names_and_end(entry->image, offset, &last->end),
			      g_free);
}

const struct site_names *symcache_names(struct symcache *cache G_GNUC_UNUSED,
					const struct site *site)
{
	struct site_entry *entry = entry_of(site);
	const struct site_names *known = entry->names;
	if (known)
		return known;
	return publish(&entry->names, image_names(entry->image, site_lookup_offset(site)), g_free);
}

struct debug_lack symcache_debug_lack(struct symcache *cache G_GNUC_UNUSED, const struct site *site)
{
	return image_debug_lack(site_image(site), site_lookup_offset(site));
}

struct function_extent symcache_function_extent(struct symcache *cache G_GNUC_UNUSED,
						const struct site *site)
{
	return image_function_extent(site_image(site), site_lookup_offset(site));
}

struct function_extent symcache_code_extent(struct symcache *cache, const struct module *module,
					    uint64_t offset)
{
	return image_code_extent(image_of(cache, module), offset);
}

struct data_symbol symcache_data_symbol(struct symcache *cache, const struct module *module,
					uint64_t offset, int64_t distance)
{
	return image_data_symbol(image_of(cache, module), offset, distance);
}

bool symcache_link_at(struct symcache *cache, const struct module *module, uint64_t offset,
		      struct link *ret)
{
	return image_link_at(image_of(cache, module), offset, ret);
}

bool symcache_export(struct symcache *cache, const struct module *module, const char *name,
		     struct link *ret)
{
	return image_export(image_of(cache, module), name, ret);
}

bool symcache_may_handle_signals(struct symcache *cache, const struct module *module,
				 uint64_t offset)
{
	return image_may_handle_signals(image_of(cache, module), offset);
}

uint32_t symcache_site_id_limit(const struct symcache *cache)
{
	return cache->next_id;
}

struct shared_table *symcache_add_table(struct symcache *cache)
{
	cache->added_tables = g_slist_prepend(cache->added_tables, shared_table_create(g_free));
	return cache->added_tables->data;
}

void symcache_prepare_names(struct symcache *cache, const struct site *const *sites, size_t count)
{
	sites_name_in_parallel(cache->run->pool, sites, count);
}
