#include "load/views/window.h"

#include "pprof/pprof.h"
#include "profile/entry_table.h"
#include "profile/functions/namesakes.h"
#include "profile/kernel_offsets.h"
#include "profile/sum/sum.h"

struct step {
	struct profile *profile;
	struct module_table *modules;
	int64_t start, end;
};

struct window {
	struct pool *pool;
	int64_t length, last_end;
	GQueue steps; // Oldest first.
};

static void step_destroy(void *data)
{
	struct step *step = data;
	profile_destroy(step->profile);
	module_table_destroy(step->modules);
	g_free(step);
}

struct window *window_create(struct pool *pool, int64_t length)
{
	struct window *window = g_new(struct window, 1);
	*window = (struct window){ pool, length, .last_end = g_get_monotonic_time() };
	return window;
}

void window_destroy(struct window *window)
{
	g_queue_clear_full(&window->steps, step_destroy);
	g_free(window);
}

// A sum changes the entries that it adds, so it gets copies.
static void add_copy(struct profile_sum *sum, const struct profile *profile)
{
	struct profile copy = *profile;
	copy.arena = (struct arena){ 0 };
	copy.entries = ARENA_NEW(&copy.arena, struct profile_entry *, copy.entry_count);
	for (size_t i = 0; i < copy.entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		copy.entries[i] =
			arena_copy(&copy.arena, entry,
				   offsetof(struct profile_entry, labels) + entry_key_size(entry));
	}
	profile_sum_add(sum, &(struct profile_part){ .profile = &copy });
	arena_deinit(&copy.arena);
}

// `modules` gets those of the result.
static struct profile_part add_up(struct pool *pool, struct module_table *modules,
				  const struct profile *const *profiles, size_t count,
				  bool is_for_saving)
{
	const struct run run = { .pool = pool, .modules = modules };
	const struct sum_options options = { .needs = profiles[0]->needs,
					     .dimensions = profiles[0]->dimensions,
					     .is_for_saving = is_for_saving };
	SCOPED(profile_sum_destroy) struct profile_sum *sum = profile_sum_create(&run, &options);
	for (size_t i = 0; i < count; i++)
		add_copy(sum, profiles[i]);
	return profile_sum_finish(sum);
}

void window_add(struct window *window, struct profile *profile)
{
	profile_read_declarations(window->pool, profile);
	// Without a length, one step grows.
	struct step *earlier = window->length ? NULL : g_queue_pop_head(&window->steps);
	const struct profile *profiles[] = { profile, earlier ? earlier->profile : NULL };
	struct step *step = g_new(struct step, 1);
	*step = (struct step){ .modules = module_table_create(),
			       .start = earlier ? earlier->start : window->last_end,
			       .end = g_get_monotonic_time() };
	step->profile =
		add_up(window->pool, step->modules, profiles, earlier ? 2 : 1, false).profile;
	g_clear_pointer(&earlier, step_destroy);
	g_queue_push_tail(&window->steps, step);
	window->last_end = step->end;

	// A step counts if most of it is inside.
	for (const struct step *oldest;
	     (oldest = g_queue_peek_head(&window->steps)) != step &&
	     step->end - (oldest->start + oldest->end) / 2 > window->length;)
		step_destroy(g_queue_pop_head(&window->steps));
}

struct interim *window_sum(const struct window *window)
{
	const struct step *oldest = window->steps.head->data;
	g_autofree const struct profile **profiles =
		g_new(const struct profile *, window->steps.length);
	size_t count = 0;
	for (const GList *link = window->steps.head; link; link = link->next)
		profiles[count++] = ((const struct step *)link->data)->profile;
	struct interim *interim = g_new0(struct interim, 1);
	interim->seconds = (double)(window->last_end - oldest->start) / G_USEC_PER_SEC;
	interim->modules = module_table_create();
	interim->profile = add_up(window->pool, interim->modules, profiles, count, false).profile;
	tell_namesakes_apart(window->pool, &interim->profile, 1);
	return interim;
}

struct error *window_save(const struct profile *sum, struct pool *pool, struct buffer *out)
{
	struct module_table *modules = module_table_create();
	struct profile *copy = add_up(pool, modules, &sum, 1, false).profile;
	profile_use_kernel_offsets(copy);
	copy->needs &= PPROF_NEEDS;
	struct profile_part part =
		add_up(pool, modules, (const struct profile *[]){ copy }, 1, true);
	struct error *err = pprof_write(&part, pool, out);
	profile_part_deinit(&part);
	profile_destroy(copy);
	module_table_destroy(modules);
	return err;
}
