#include "profile/trees/branch_counts.h"

#include "profile/trees/call_forest.h"

static void count_arrival(struct branch_counts *counts, const struct branch_note *note,
			  uint64_t times)
{
	counts->arrivals += times;
	if (note->flags & BRANCH_MISPREDICTED)
		counts->mispredicted += times;
	else if (note->flags & BRANCH_PREDICTED)
		counts->predicted += times;
	if (note->flags & BRANCH_ABORTS)
		counts->aborts += times;
	uint8_t type = branch_type(note->flags);
	if (!type)
		return;
	counts->types |= (uint16_t)(1 << type);
	counts->reach |= note->reach;
	if (strcmp(branch_type_name(type), "COND") == 0)
		counts->conditional_reach |= note->reach;
}

static void count_departure(struct branch_counts *counts, const struct branch_note *note,
			    uint64_t times)
{
	counts->departures += times;
	counts->timed += branch_cycles(note->flags) ? times : 0;
	counts->cycles += branch_cycles(note->flags) * times;
	counts->more_rounds += note->more_rounds * times;
	counts->cycles_of_rounds += note->cycles_of_rounds * times;
}

static struct branch_notes notes_of(const struct profile *profile,
				    const struct profile_entry *entry)
{
	return branch_notes_of(profile_label(profile, &entry->labels, &branch_notes_dimension));
}

struct branch_counts *branch_counts_of_rows(const struct row_table *table)
{
	const struct profile *profile = table->profile;
	struct branch_counts *all = g_new0(struct branch_counts, table->count);
	g_autoptr(GHashTable) by_identity = g_hash_table_new(g_int64_hash, g_int64_equal);
	for (size_t row = 0; row < table->count; row++)
		g_hash_table_insert(by_identity, (void *)&table->rows[row].identity, &all[row]);
	for (size_t index = 0; index < profile->entry_count; index++) {
		const struct profile_entry *entry = profile->entries[index];
		uint32_t class = table->identities->of_entry[index];
		if (class == NO_CLASS || entry->labels.event != table->query.event)
			continue;
		uint64_t identity =
			row_identity(class, self_class(&table->identities->sites, entry));
		struct branch_counts *counts = g_hash_table_lookup(by_identity, &identity);
		struct branch_notes notes = notes_of(profile, entry);
		for (size_t i = 0; counts && i < notes.count; i++) {
			count_arrival(counts, &notes.items[i], entry->samples);
			count_departure(counts, &notes.items[i], entry->samples);
		}
		g_free(notes.items);
	}
	return all;
}

// One stack on its way down a tree.
struct descent {
	const struct call_forest *forest;
	GHashTable *counts;
	const struct call_node *node; // NULL once it has fallen below the threshold.
	uint32_t awaited_class;	      // Of the row, until the stack has reached it; else NO_CLASS.
};

static const struct call_node *child_at(const struct call_node *node, struct code_site site)
{
	for (uint32_t i = 0; i < node->child_count; i++) {
		const struct code_site *other = &node->children[i].site;
		if (other->function == site.function && other->offset == site.offset &&
		    other->file == site.file && other->line == site.line)
			return &node->children[i];
	}
	return NULL;
}

// Returns the node of the location's innermost frame, if the tree has that.
static const struct call_node *pass_location(struct descent *descent, uint32_t location)
{
	const struct call_forest *forest = descent->forest;
	const struct site_classes *nodes = &forest->nodes;
	uint32_t innermost = nodes->first_slot[location] + 1, end = nodes->first_slot[location + 1];
	const struct call_node *found = NULL;
	for (uint32_t i = 0; descent->node && i < end - innermost; i++) {
		uint32_t slot = forest->options.order == ORDER_CALLEE ? innermost + i : end - 1 - i;
		if (descent->awaited_class != NO_CLASS &&
		    descent->awaited_class != forest->table->identities->sites.of_slot[slot])
			continue;
		descent->awaited_class = NO_CLASS;
		descent->node =
			child_at(descent->node, site_classes_example(nodes, nodes->of_slot[slot]));
		found = slot == innermost ? descent->node : found;
	}
	return found;
}

static struct branch_counts *counts_of(GHashTable *all, const struct call_node *node)
{
	struct branch_counts *counts = g_hash_table_lookup(all, node);
	if (!counts) {
		counts = g_new0(struct branch_counts, 1);
		g_hash_table_insert(all, (void *)node, counts);
	}
	return counts;
}

static void descend(struct descent descent, const struct profile_entry *entry)
{
	struct branch_notes notes = notes_of(descent.forest->table->profile, entry);
	uint32_t count = entry->labels.depth;
	for (uint32_t i = 0; descent.node && i < count; i++) {
		uint32_t depth = descent.forest->options.order == ORDER_CALLEE ? i : count - 1 - i;
		const struct call_node *node = pass_location(&descent, entry->stack[depth]);
		uint32_t place = depth - notes.first_depth;
		if (node && place / 2 < notes.count)
			(place % 2 ? count_departure
				   : count_arrival)(counts_of(descent.counts, node),
						    &notes.items[place / 2], entry->samples);
	}
	g_free(notes.items);
}

struct branch_forest {
	const struct call_forest *forest;
	VECTOR(const struct profile_entry *) * entries; // By wanted row: those in its tree.
};

static void join_row(struct branch_forest *all, size_t index, uint32_t site_class)
{
	const struct call_forest *forest = all->forest;
	const struct profile_entry *entry = forest->table->profile->entries[index];
	uint64_t identity = row_identity(forest->table->identities->of_entry[index], site_class);
	uint32_t row = find_identity(&forest->index, forest->identities.items, identity);
	if (row == HASH_INDEX_ABSENT)
		return;
	size_t count = all->entries[row].count;
	if (!count || all->entries[row].items[count - 1] != entry)
		*VECTOR_PUSH(&all->entries[row]) = entry;
}

struct branch_forest *branch_forest_create(const struct call_forest *forest)
{
	const struct row_table *table = forest->table;
	const struct site_classes *sites = &table->identities->sites;
	struct branch_forest *all = g_new(struct branch_forest, 1);
	*all = (struct branch_forest){ forest, g_malloc0_n(forest->identities.count,
							   sizeof(*all->entries)) };
	for (size_t index = 0; index < table->profile->entry_count; index++) {
		const struct profile_entry *entry = table->profile->entries[index];
		if (table->identities->of_entry[index] == NO_CLASS ||
		    entry->labels.event != table->query.event)
			continue;
		join_row(all, index, self_class(sites, entry));
		for (uint32_t depth = 0; table->query.children && depth < entry->labels.depth;
		     depth++) {
			const uint32_t *slots = &sites->first_slot[entry->stack[depth]];
			for (uint32_t slot = slots[0] + 1; slot < slots[1]; slot++)
				join_row(all, index, sites->of_slot[slot]);
		}
	}
	return all;
}

void branch_forest_destroy(struct branch_forest *all)
{
	for (size_t row = 0; row < all->forest->identities.count; row++)
		g_free(all->entries[row].items);
	g_free(all->entries);
	g_free(all);
}

GHashTable *branch_counts_of_nodes(const struct branch_forest *all, const struct row *row,
				   const struct call_node *root)
{
	const struct call_forest *forest = all->forest;
	GHashTable *counts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	uint32_t wanted = find_identity(&forest->index, forest->identities.items, row->identity);
	uint32_t class = (uint32_t)row->identity;
	bool takes_whole_stacks = !forest->options.starts_at_row || !forest->table->query.children;
	for (size_t i = 0; wanted != HASH_INDEX_ABSENT && i < all->entries[wanted].count; i++) {
		const struct profile_entry *entry = all->entries[wanted].items[i];
		bool is_whole = takes_whole_stacks &&
				self_class(&forest->table->identities->sites, entry) == class;
		descend((struct descent){ forest, counts, root, is_whole ? NO_CLASS : class },
			entry);
	}
	return counts;
}
