#include "workers/event_switch.h"

#include "base/search.h"
#include "base/threads/parallel_sort.h"
#include "workers/preview.h"

// A sample of either event. Those of one time are in the order of the file.
struct flip {
	uint64_t time, position;
	uint32_t event;
};

typedef VECTOR(struct flip) flip_list;

struct event_switch {
	const struct event *on, *off; // Either may be NULL. Without `on`, it starts on.
	bool shows_flips;
	flip_list flips; // In the end only those that change the state, in order.
};

// "cycles" also names "cycles:ppp" and "cycles/period=1000/", unless an event has just that name.
static struct error *find_event(const struct recording *recording, const char *name,
				enum setting setting, const struct event **ret)
{
	g_autoptr(GString) names = g_string_new(NULL);
	for (size_t i = 0; name && i < recording->events.all.count; i++) {
		const struct event *event = &recording->events.all.items[i];
		const char *rest =
			g_str_has_prefix(event->name, name) ? event->name + strlen(name) : NULL;
		bool has_modifiers =
			rest && (*rest == '/' ||
				 (*rest == ':' && event->attr.type != PERF_TYPE_TRACEPOINT));
		if (rest && (!*rest || (has_modifiers && !*ret)))
			*ret = event;
		g_string_append_printf(names, "%s%s", i ? ", " : "", event->name);
	}
	if (name && !*ret)
		return error_format("%s names no event of %s, which has %s", setting_name(setting),
				    recording->name, names->str);
	return NULL;
}

static bool is_event(const struct event *event, uint32_t index)
{
	return event && event->index == index;
}

static void note_flip(const void *context, void *state, const struct chunk_item *item,
		      const struct selected_sample *found)
{
	const struct event_switch *self = context;
	uint32_t event = item->event->index;
	if (is_event(self->on, event) || is_event(self->off, event))
		*VECTOR_PUSH((flip_list *)state) =
			(struct flip){ found->sample.origin.time, item->position, event };
}

static void collect_flips(void *context, void *state)
{
	struct event_switch *self = context;
	flip_list *flips = state;
	for (size_t i = 0; i < flips->count; i++)
		*VECTOR_PUSH(&self->flips) = flips->items[i];
	g_free(flips->items);
}

static int compare_flips(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
	const struct flip *a = left, *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(a->position, b->position) ?: COMPARE(a->event, b->event);
}

static void drop_idle_flips(struct event_switch *self)
{
	size_t kept = 0;
	bool is_on = !self->on;
	for (size_t i = 0; i < self->flips.count; i++) {
		if (!is_event(is_on ? self->off : self->on, self->flips.items[i].event))
			continue;
		self->flips.items[kept++] = self->flips.items[i];
		is_on = !is_on;
	}
	self->flips.count = kept;
}

struct error *event_switch_create(const struct recording *recording,
				  const struct switch_options *options, struct event_switch **ret)
{
	struct event_switch *self = g_new0(struct event_switch, 1);
	self->shows_flips = options->shows_flips;
	const struct sample_pass pass = {
		.context = self,
		.state_size = sizeof(flip_list),
		.visit = note_flip,
		.collect = collect_flips,
	};
	struct error *err = find_event(recording, options->on, SETTING_SWITCH_ON, &self->on);
	err = err ?: find_event(recording, options->off, SETTING_SWITCH_OFF, &self->off);
	err = err
		      ?: preview_run(recording, &pass,
				     options->on ? SETTING_SWITCH_ON : SETTING_SWITCH_OFF);
	if (err) {
		event_switch_destroy(self);
		return err;
	}
	parallel_sort(recording->run->pool, self->flips.items, self->flips.count,
		      sizeof(struct flip), compare_flips, NULL);
	drop_idle_flips(self);
	*ret = self;
	return NULL;
}

void event_switch_destroy(struct event_switch *self)
{
	g_free(self->flips.items);
	g_free(self);
}

bool event_switch_admits(const struct event_switch *self, const struct chunk_item *item,
			 uint64_t time)
{
	const struct flip *flips = self->flips.items,
			  here = { time, item->position, item->event->index };
	size_t before =
		PARTITION_POINT(i, 0, self->flips.count, compare_flips(&flips[i], &here, NULL) < 0);
	if (before < self->flips.count && compare_flips(&flips[before], &here, NULL) == 0)
		return self->shows_flips;
	return (before % 2 == 1) == (self->on != NULL);
}
