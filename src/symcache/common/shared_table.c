#include "symcache/common/shared_table.h"

#include "base/containers/hash_index.h"
#include "base/scope.h"

#define FIRST_BUCKET_COUNT 1024

struct shared_table {
	struct cds_lfht *entries;
	void (*destroy_entry)(void *entry);
	atomic_size_t count;
};

struct shared_table *shared_table_create(void (*destroy_entry)(void *entry))
{
	struct shared_table *table = g_new0(struct shared_table, 1);
	table->destroy_entry = destroy_entry;
	// Not CDS_LFHT_AUTO_RESIZE: its background thread would lag behind the burst of first adds.
	table->entries = cds_lfht_new_flavor(FIRST_BUCKET_COUNT, FIRST_BUCKET_COUNT, 0, 0,
					     &urcu_bp_flavor, NULL);
	if (!table->entries)
		g_error("out of memory");
	return table;
}

void shared_table_destroy(struct shared_table *table)
{
	struct cds_lfht_iter at;
	urcu_bp_read_lock();
	cds_lfht_first(table->entries, &at);
	for (struct cds_lfht_node *node; (node = cds_lfht_iter_get_node(&at));) {
		cds_lfht_next(table->entries, &at);
		cds_lfht_del(table->entries, node);
		table->destroy_entry(node); // No reader is left, so no grace period is needed.
	}
	urcu_bp_read_unlock();
	cds_lfht_destroy(table->entries, NULL);
	g_free(table);
}

static unsigned long hash_key(struct shared_key key)
{
	return hash_u64(((uint64_t)hash_u64((uintptr_t)key.object) << 20) + key.number * 2 +
			key.flag);
}

static struct shared_entry *entry_of(struct cds_lfht_node *node)
{
	struct shared_entry *entry = (struct shared_entry *)node;
	return entry && atomic_load_explicit(&entry->is_filled, memory_order_acquire) ? entry
										      : NULL;
}

static int has_key(struct cds_lfht_node *node, const void *wanted)
{
	const struct shared_key *a = &entry_of(node)->key, *b = wanted;
	return a->object == b->object && a->number == b->number && a->flag == b->flag;
}

void *shared_table_find(struct shared_table *table, struct shared_key key)
{
	struct cds_lfht_iter found;
	urcu_bp_read_lock();
	cds_lfht_lookup(table->entries, hash_key(key), has_key, &key, &found);
	urcu_bp_read_unlock();
	return cds_lfht_iter_get_node(&found);
}

void *shared_table_add(struct shared_table *table, struct shared_key key,
		       struct shared_entry *entry)
{
	cds_lfht_node_init(&entry->node);
	entry->key = key;
	atomic_store_explicit(&entry->is_filled, true, memory_order_release);

	urcu_bp_read_lock();
	struct cds_lfht_node *winner =
		cds_lfht_add_unique(table->entries, hash_key(key), has_key, &key, &entry->node);
	urcu_bp_read_unlock();
	if (winner != &entry->node) {
		table->destroy_entry(entry);
		return winner;
	}
	size_t count = atomic_fetch_add_explicit(&table->count, 1, memory_order_relaxed) + 1;
	if (count >= FIRST_BUCKET_COUNT / 2 && !(count & (count - 1)))
		cds_lfht_resize(table->entries, count * 2); // Others go on meanwhile.
	return entry;
}
