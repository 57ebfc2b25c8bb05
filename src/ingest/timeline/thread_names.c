#include "ingest/timeline/thread_names.h"

#include "base/arena.h"
#include "base/vector.h"

struct thread_names {
	GHashTable *by_text;
	VECTOR(const char *) final_texts;
	VECTOR(const char *) saved_texts; // As they were before the provisional ones.
	struct arena arena;
};

struct thread_names *thread_names_create(void)
{
	struct thread_names *names = g_new0(struct thread_names, 1);
	names->by_text = g_hash_table_new(g_str_hash, g_str_equal);
	return names;
}

void thread_names_destroy(struct thread_names *names)
{
	g_hash_table_unref(names->by_text);
	g_free(names->final_texts.items);
	g_free(names->saved_texts.items);
	arena_deinit(&names->arena);
	g_free(names);
}

static struct thread_name *add(struct thread_names *names, const char *text)
{
	struct thread_name *name = ARENA_NEW(&names->arena, struct thread_name, 1);
	*name = (struct thread_name){ .text = arena_strdup(&names->arena, text),
				      .index = thread_names_count(names) };
	*VECTOR_PUSH(&names->final_texts) = name->text;
	return name;
}

const struct thread_name *thread_names_intern(struct thread_names *names, const char *text)
{
	struct thread_name *name = g_hash_table_lookup(names->by_text, text);
	if (!name) {
		name = add(names, text);
		g_hash_table_insert(names->by_text, (char *)name->text, name);
	}
	return name;
}

const struct thread_name *thread_names_add_placeholder(struct thread_names *names, int32_t tid)
{
	char text[16];
	g_snprintf(text, sizeof(text), ":%d", tid);
	struct thread_name *name = add(names, text);
	name->is_placeholder = true;
	return name;
}

void thread_names_resolve(struct thread_names *names, const struct thread_name *placeholder,
			  const struct thread_name *real)
{
	names->final_texts.items[placeholder->index] = real->text;
}

const struct thread_name *thread_names_adopt(struct thread_names *names,
					     const struct thread_names *old,
					     const struct thread_name *name)
{
	if (!name || !name->is_placeholder)
		return name ? thread_names_intern(names, name->text) : NULL;
	struct thread_name *copy = add(names, name->text);
	copy->is_placeholder = true;
	names->final_texts.items[copy->index] =
		arena_strdup(&names->arena, thread_names_text(old, name->index));
	return copy;
}

void thread_names_set_provisional(struct thread_names *names, bool is_provisional)
{
	for (size_t i = 0; i < names->saved_texts.count; i++)
		names->final_texts.items[i] = names->saved_texts.items[i];
	names->saved_texts.count = 0;
	for (size_t i = 0; is_provisional && i < names->final_texts.count; i++)
		*VECTOR_PUSH(&names->saved_texts) = names->final_texts.items[i];
}

uint32_t thread_names_count(const struct thread_names *names)
{
	return (uint32_t)names->final_texts.count;
}

const char *thread_names_text(const struct thread_names *names, uint32_t index)
{
	return names->final_texts.items[index];
}
