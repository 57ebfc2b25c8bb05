#include "output/sched/idle_causes.h"

// What the printer puts out in place of a line, so that they come back in time order.
struct idle_edge {
	uint64_t time, length;
	uint32_t cpu;
	int32_t tid; // 0 where the idling ends, and else the thread that leaves the CPU to it.
};

struct idle_causes {
	struct sched_printer printer;
	VECTOR(struct idle_edge) last; // By CPU.
	GHashTable *totals;	       // From a tid to its struct thread_totals.
};

static void note_edge(struct sched_printer *self G_GNUC_UNUSED, unsigned printer G_GNUC_UNUSED,
		      const struct sched_task *task, const struct step *step,
		      const struct stay *stay, struct buffer *out)
{
	const struct idle_edge edge = { stay->end, stay->run, step->cpu, task->tid };
	if (!task->tid || step->leaves_cpu_idle)
		buffer_append(out, &edge, sizeof(edge));
}

static void add_nothing(struct sched_printer *self G_GNUC_UNUSED, unsigned worker G_GNUC_UNUSED,
			const struct chunk_item *item G_GNUC_UNUSED, struct bytes raw G_GNUC_UNUSED,
			struct buffer *out G_GNUC_UNUSED)
{
}

static void book(struct idle_causes *causes, struct idle_edge start, uint64_t length)
{
	struct thread_totals *totals =
		g_hash_table_lookup(causes->totals, GINT_TO_POINTER(start.tid));
	if (!totals) {
		totals = g_new0(struct thread_totals, 1);
		g_hash_table_insert(causes->totals, GINT_TO_POINTER(start.tid), totals);
	}
	const struct time_stats once = { 1,	 length,     length,
					 length, start.time, (unsigned __int128)length * length };
	thread_totals_add(totals, &(struct thread_totals){ .runs = once, .switches = 1 });
}

static void pair_edges(struct idle_causes *causes, struct bytes text)
{
	const struct idle_edge *edges = (const void *)text.data;
	for (size_t i = 0; i < text.size / sizeof(*edges); i++) {
		struct idle_edge edge = edges[i], *last = VECTOR_REACH(&causes->last, edge.cpu);
		if (!edge.tid && last->tid && edge.time - last->time == edge.length)
			book(causes, *last, edge.length);
		*last = edge;
	}
}

static struct error *take_edges(struct sched_printer *self, struct bytes head, struct bytes rest)
{
	struct idle_causes *causes = CONTAINER_OF(self, struct idle_causes, printer);
	pair_edges(causes, head);
	pair_edges(causes, rest);
	return NULL;
}

struct error *idle_causes_replay(struct recording *recording, const struct sched_events *events,
				 const struct sched_rules *rules, struct sched_result *ret)
{
	g_autoptr(GHashTable) totals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct idle_causes causes = { { note_edge, add_nothing, .write = take_edges },
				      .totals = totals };
	struct error *err = sched_replay(recording, events, rules, &causes.printer, NULL, ret);
	for (size_t i = 0; i < ret->threads.count; i++) {
		struct sched_thread *thread = &ret->threads.items[i];
		if (!thread->task.tid)
			continue;
		const struct thread_totals *booked =
			g_hash_table_lookup(totals, GINT_TO_POINTER(thread->task.tid));
		thread->totals = booked ? *booked : (struct thread_totals){ 0 };
		g_hash_table_remove(totals, GINT_TO_POINTER(thread->task.tid));
	}
	g_free(causes.last.items);
	return err;
}
