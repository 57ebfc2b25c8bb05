#include "output/text/json_values.h"
#include "output/waits/waits_output.h"

#define FORMAT_VERSION 1

static json_t *names_json(const name_list *names)
{
	json_t *list = json_array();
	for (size_t i = 0; i < names->count; i++)
		json_array_append_new(list, json_text(names->items[i].name));
	return list;
}

static json_t *stack_json(struct wait_stack stack)
{
	json_t *list = json_array();
	for (size_t i = 0; i < stack.depth; i++)
		json_array_append_new(list, json_text(stack.frames[i]->name));
	return list;
}

static json_t *with_total(struct wait_total total, json_t *more)
{
	json_t *object = json_pack("{sI sI sI sI}", "total_ns", (json_int_t)total.length, "count",
				   (json_int_t)total.count, "mean_ns",
				   (json_int_t)(total.length / MAX(total.count, 1)), "max_ns",
				   (json_int_t)total.longest);
	if (total.longest == LARGEST_UNKNOWN)
		json_object_set_new(object, "max_ns", json_null());
	json_object_update_new(object, more);
	return object;
}

static json_t *waiter_json(const struct waiter *waiter)
{
	return json_pack("{so si si sI sb}", "name", json_text(waiter->name), "pid",
			 waiter->thread->pid, "tid", waiter->thread->tid, "total_ns",
			 (json_int_t)waiter->length, "unmeasured", waiter->is_unmeasured);
}

static json_t *ending_json(const struct wait_ending *ending)
{
	return with_total(ending->total, json_pack("{so so}", "wakers", names_json(&ending->wakers),
						   "stack", stack_json(ending->stack)));
}

static json_t *chain_json(const struct wait_chain *chain, uint32_t instants)
{
	json_t *links = json_array();
	for (const struct chain_link *link = chain->links; link < chain->links + chain->link_count;
	     link++)
		json_array_append_new(links,
				      json_pack("{so ss so}", "threads", names_json(&link->threads),
						"state", thread_state_name(link->state), "stack",
						stack_json(link->stack)));
	return json_pack("{sf so so}", "share", (double)chain->instants / instants, "links", links,
			 "end", json_text(chain->end));
}

static json_t *wait_json(const struct wait *wait, size_t limit)
{
	json_t *threads = json_array(), *endings = json_array(), *chains = json_array();
	for (size_t i = 0; i < wait->waiters.count; i++)
		json_array_append_new(threads, waiter_json(&wait->waiters.items[i]));
	for (size_t i = 0; i < MIN(wait->endings.count, limit); i++)
		json_array_append_new(endings, ending_json(&wait->endings.items[i]));
	for (size_t i = 0; i < MIN(wait->chains.count, limit); i++)
		json_array_append_new(chains, chain_json(&wait->chains.items[i], wait->instants));
	return with_total(wait->total,
			  json_pack("{ss sI sI ss? so so so so}", "state",
				    thread_state_name(wait->state), "unsplit_ns",
				    (json_int_t)wait->unsplit, "unmeasured_ns",
				    (json_int_t)wait->unmeasured, "idle",
				    idleness_name(wait->idleness), "stack", stack_json(wait->stack),
				    "threads", threads, "ended_by", endings, "chains", chains));
}

static json_t *waits_json(const struct waits *waits, size_t first, size_t count, size_t limit)
{
	json_t *list = json_array();
	for (size_t i = first; i < first + MIN(count, limit); i++)
		json_array_append_new(list, wait_json(&waits->all.items[i], limit));
	return list;
}

static void add_blocked(json_t *list, const struct wait *wait, const waiter_list *stuck)
{
	for (size_t i = 0; i < stuck->count; i++) {
		json_t *thread = waiter_json(&stuck->items[i]);
		json_object_update_new(thread, json_pack("{ss ss? sb so}", "state",
							 thread_state_name(wait->state), "idle",
							 idleness_name(wait->idleness), "exited",
							 stuck == &wait->killed, "stack",
							 stack_json(wait->stack)));
		json_array_append_new(list, thread);
	}
}

void waits_append_json(const struct waits *waits, size_t limit, struct buffer *out)
{
	json_t *states = json_object(), *blocked = json_array();
	for (enum thread_state state = 0; state < STATE_COUNT; state++)
		json_object_set_new(states, thread_state_name(state),
				    json_integer((json_int_t)waits->of_state[state]));
	for (size_t i = 0; i < waits->all.count; i++) {
		add_blocked(blocked, &waits->all.items[i], &waits->all.items[i].blocked);
		add_blocked(blocked, &waits->all.items[i], &waits->all.items[i].killed);
	}
	size_t busy = waits->all.count - waits->idle_count;
	json_append(out,
		    json_pack("{si sI sI so sI so so so}", "version", FORMAT_VERSION, "threads",
			      (json_int_t)waits->threads.count, "observed_ns",
			      (json_int_t)waits->observed, "states_ns", states, "unknown_wakers",
			      (json_int_t)waits->unknown_wakers, "waits",
			      waits_json(waits, 0, busy, limit), "idle",
			      waits_json(waits, busy, waits->idle_count, limit), "blocked",
			      blocked),
		    JSON_INDENT(2) | JSON_REAL_PRECISION(4));
	buffer_append_string(out, "\n");
}
