#include "output/sched/timehist.h"

#include "base/pages.h"
#include "base/text.h"
#include "ingest/header/cpu_counts.h"
#include "output/sched/sched_text.h"
#include "output/script/text_memo.h"
#include "unwind/unwinder.h"

#define TASK_WIDTH 30
#define PRIORITY_WIDTH 8
#define TIMES_WIDTH 34
#define MOST_CPU_COLUMNS 4096
#define MOST_SCHEDULER_FRAMES 8

// A worker's, or the join's.
struct line_printer {
	_Alignas(CACHE_LINE) struct text_memo tasks;
	struct unwinder *unwinder; // Made when it is first needed.
};

// Immutable while the pipeline runs, but for each one's own printer.
struct timehist {
	struct sched_printer printer;
	const struct recording *recording;
	const struct sched_events *events;
	struct symcache *cache;
	const struct timehist_options *options;
	struct destination to;
	uint32_t cpu_columns; // 0 if they are not shown.
	struct line_printer *printers;
	unsigned printer_count;
};

static struct timehist *timehist_of(struct sched_printer *printer)
{
	return CONTAINER_OF(printer, struct timehist, printer);
}

static void append_cpu_columns(const struct timehist *timehist, uint32_t cpu, char letter,
			       struct buffer *out)
{
	size_t margin = letter == 'm' ? 2 : 1, first = out->size + margin;
	append_repeated(out, ' ', timehist->cpu_columns + 2 * margin);
	if (cpu < timehist->cpu_columns)
		out->data[first + cpu] = (uint8_t)letter;
}

// All between a line's time and its lengths. `letter` goes into the CPU's column.
static void append_place(struct timehist *timehist, unsigned printer, const struct sched_task *task,
			 uint32_t cpu, char letter, struct buffer *out)
{
	const struct memo_key key = {
		.words = { (uintptr_t)task->name,
			   (uint64_t)(uint32_t)task->pid << 32 | (uint32_t)task->tid,
			   (uint64_t)cpu << 8 | (uint8_t)letter },
	};
	struct memo_slot *slot = text_memo_slot(&timehist->printers[printer].tasks, &key);
	if (memo_slot_recall(slot, &key, out))
		return;
	size_t start = out->size;
	buffer_printf(out, " [%04u] ", cpu);
	if (timehist->cpu_columns)
		append_cpu_columns(timehist, cpu, letter, out);
	g_autofree char *label = task_label(task);
	buffer_printf(out, " %s ", label);
	append_padding(out, ' ', TASK_WIDTH, (size_t)text_columns(label));
	memo_slot_keep(slot, &key, out, start);
}

__attribute__((flatten)) static void print_stay(struct sched_printer *self, unsigned printer,
						const struct sched_task *task,
						const struct step *step, const struct stay *stay,
						struct buffer *out)
{
	struct timehist *timehist = timehist_of(self);
	const struct timehist_options *options = timehist->options;
	if (G_UNLIKELY(options->only_idle) && task->tid && !step->leaves_cpu_idle)
		return;
	append_seconds(out, stay->end, 15);
	append_place(timehist, printer, task, step->cpu, task->tid ? 's' : 'i', out);
	if (options->shows_priority) {
		size_t start = out->size;
		buffer_append_string(out, " ");
		append_signed(out, step->priority, 0);
		append_padding(out, ' ', PRIORITY_WIDTH + 2, out->size - start);
	}
	append_milliseconds(out, known_or(stay->wait, options->unknown_time), 6);
	append_milliseconds(out, known_or(stay->delay, options->unknown_time), 6);
	append_milliseconds(out, known_or(stay->run, options->unknown_time), 6);
	if (options->shows_delay_before_move)
		append_milliseconds(out, known_or(stay->delay_before_move, options->unknown_time),
				    6);
	if (options->shows_state) {
		buffer_append_string(out, "     I ");
		if (task->tid)
			out->data[out->size - 2] = (uint8_t)step->state;
	}
}

static void append_next(const struct sched_layout *layout, struct bytes raw, struct buffer *out)
{
	buffer_append_string(out, " ");
	size_t start = out->size;
	buffer_append_string(out, "next: ");
	struct bytes name = sched_name(layout->next_name, raw);
	buffer_append(out, name.data, name.size);
	text_make_printable(out, start);
	buffer_append_string(out, "[");
	append_signed(out, (int32_t)sched_integer(layout->next_tid, raw), 0);
	buffer_append_string(out, "]");
	append_padding(out, ' ', TASK_WIDTH, out->size - start);
}

// Every switch has these.
static bool is_the_switch_itself(const char *name)
{
	return name && g_strv_contains((const char *[]){ "perf_trace_sched_switch", "__schedule",
							 "schedule", "preempt_schedule",
							 "__traceiter_sched_switch", NULL },
				       name);
}

static void append_stack(struct timehist *timehist, struct line_printer *own,
			 const struct chunk_item *item, struct buffer *out)
{
	uint32_t most = timehist->options->most_frames, shown = 0;
	const struct unwind_options unwinding = { .max_stack = MIN(most + MOST_SCHEDULER_FRAMES,
								   LARGEST_MAX_STACK) };
	if (!own->unwinder)
		own->unwinder = unwinder_create(timehist->recording, timehist->cache, &unwinding);
	struct sample sample;
	if (!chunk_item_sample(item, &sample))
		return;
	struct stack stack = unwinder_stack(own->unwinder, item, &sample);
	buffer_append_string(out, "  ");
	for (uint32_t i = 0; i < stack.depth && shown < most; i++) {
		const struct site_names *names = symcache_names(timehist->cache, stack.sites[i]);
		const char *name = names->frames[names->frame_count - 1].name;
		if (is_the_switch_itself(name))
			continue;
		buffer_append_string(out, shown++ ? " <- " : " ");
		text_append_printable(out, name ?: "[unknown]");
	}
}

static void end_stay(struct sched_printer *self, unsigned worker, const struct chunk_item *item,
		     struct bytes raw, struct buffer *out)
{
	struct timehist *timehist = timehist_of(self);
	const struct timehist_options *options = timehist->options;
	const struct sched_layout *layout = &timehist->events->layouts[item->layout->index];
	if (G_UNLIKELY(options->only_idle) && sched_integer(layout->tid, raw) &&
	    sched_integer(layout->next_tid, raw))
		return;
	if (options->shows_next)
		append_next(layout, raw, out);
	else if (options->shows_wakeups)
		append_repeated(out, ' ', TASK_WIDTH + 2);
	if (options->most_frames && timehist->events->has_stacks && sched_integer(layout->tid, raw))
		append_stack(timehist, &timehist->printers[worker], item, out);
	buffer_append_string(out, "\n");
}

static void print_action(struct sched_printer *self, unsigned printer,
			 const struct sched_task *task, const struct step *step, struct buffer *out)
{
	struct timehist *timehist = timehist_of(self);
	bool moves = step->kind == STEP_MOVE;
	append_seconds(out, step->time, 15);
	append_place(timehist, printer, &step->actor, step->cpu, moves ? 'm' : ' ', out);
	append_repeated(out, ' ', TIMES_WIDTH);
	buffer_append_string(out, moves ? "migrated: " : "awakened: ");
	struct sched_task named = *task;
	named.name = named.name ?: step->task.name;
	const struct memo_key key = {
		.words = { (uintptr_t)named.name,
			   (uint64_t)(uint32_t)named.pid << 32 | (uint32_t)named.tid, 1 },
	};
	struct memo_slot *slot = text_memo_slot(&timehist->printers[printer].tasks, &key);
	size_t start = out->size;
	if (!memo_slot_recall(slot, &key, out)) {
		g_autofree char *label = task_label(&named);
		buffer_append_string(out, label);
		memo_slot_keep(slot, &key, out, start);
	}
	if (moves)
		buffer_printf(out, " cpu %u => %u", step->from_cpu, step->to_cpu);
	buffer_append_string(out, "\n");
}

static struct error *write_lines(struct sched_printer *self, struct bytes head, struct bytes rest)
{
	return destination_write_both(timehist_of(self)->to, head, rest);
}

struct heading_line {
	const char *time, *cpu, *task, *priority, *lengths, *before_move, *state;
};

static const struct heading_line heading_lines[] = {
	{ "time", "cpu", "task name", "prio", "wait time  sch delay   run time", "pre-mig time",
	  "  state" },
	{ "", "", "[tid/pid]", "", "   (msec)     (msec)     (msec)", "   (msec)", "" },
	{ "---------------", "------", "------------------------------", "--------",
	  "---------  ---------  ---------", "---------", "  -----" },
};

static void append_heading(const struct timehist *timehist, size_t number, struct buffer *out)
{
	const struct timehist_options *options = timehist->options;
	const struct heading_line *line = &heading_lines[number];
	buffer_printf(out, "%15s %6s ", line->time, line->cpu);
	if (timehist->cpu_columns) {
		buffer_append_string(out, " ");
		for (uint32_t cpu = 0; cpu < timehist->cpu_columns; cpu++)
			buffer_append(
				out, number ? &" -"[number - 1] : &"0123456789abcdef"[cpu % 16], 1);
		buffer_append_string(out, " ");
	}
	buffer_printf(out, " %-*s", TASK_WIDTH, line->task);
	if (options->shows_priority)
		buffer_printf(out, "  %-*s", PRIORITY_WIDTH, line->priority);
	buffer_printf(out, "  %s", line->lengths);
	if (options->shows_delay_before_move)
		buffer_printf(out, "  %s", line->before_move);
	buffer_printf(out, "%s\n", options->shows_state ? line->state : "");
}

struct error *timehist_begin(const struct recording *recording, const struct sched_events *events,
			     struct symcache *cache, const struct timehist_options *options,
			     struct destination to, struct sched_printer **ret)
{
	struct timehist *timehist = g_new(struct timehist, 1);
	*timehist = (struct timehist){
		.printer = { print_stay, end_stay, print_action, write_lines,
			     options->shows_wakeups, options->shows_migrations },
		.recording = recording,
		.events = events,
		.cache = cache,
		.options = options,
		.to = to,
		.printer_count = pool_size(recording->run->pool) + 1,
	};
	timehist->printers =
		pages_alloc_zeroed(timehist->printer_count * sizeof(struct line_printer));
	if (options->shows_cpu_columns) // perf has one to spare.
		timehist->cpu_columns =
			MIN(recording_cpus(recording).present, MOST_CPU_COLUMNS) + 1;
	*ret = &timehist->printer;
	struct buffer heading = { 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(heading_lines); i++)
		append_heading(timehist, i, &heading);
	return destination_drain(to, &heading);
}

void timehist_destroy(struct sched_printer *printer)
{
	struct timehist *timehist = timehist_of(printer);
	for (unsigned i = 0; i < timehist->printer_count; i++) {
		g_free(timehist->printers[i].tasks.slots);
		g_clear_pointer(&timehist->printers[i].unwinder, unwinder_destroy);
	}
	g_free(timehist->printers);
	g_free(timehist);
}
