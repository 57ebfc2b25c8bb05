#include "merge/wall/interrupts.h"

#include "base/code/thread_state.h"
#include "base/text.h"

// Each list has the starts of names.
static const char *const timers[] = { "hrtimer_wakeup",	     "process_timeout",
				      "call_timer_fn",	     "__hrtimer_run_queues",
				      "hrtimer_run_softirq", NULL };
static const char *const soft_entries[] = { "handle_softirqs", "__do_softirq",
					    "__softirqentry_text_start", NULL };
static const char *const hard_entries[] = {
	"asm_sysvec_",
	"asm_common_interrupt",
	"asm_exc_nmi",
	"apic_timer_interrupt",
	"ret_from_intr",
	"asm_fred_entrypoint",
	"el1h_64_irq",
	"el0t_64_irq",
	"el1_irq",
	"el0_irq",
	NULL,
};

struct interrupt interrupt_at(struct symcache *cache, const struct profile_entry *place,
			      bool is_soft)
{
	struct interrupt found = { .name = is_soft ? WAKER_SOFTIRQ : WAKER_INTERRUPT };
	for (uint16_t level = 0; !found.depth && level < place->labels.depth; level++) {
		const struct site_names *names =
			symcache_names(cache, symcache_site_with_id(cache, place->stack[level]));
		const char *name = names->frames[names->frame_count - 1].name;
		if (text_starts_with_any(name, timers))
			found.name = WAKER_TIMER;
		if (text_starts_with_any(name, is_soft ? soft_entries : hard_entries))
			found.depth = level + 1;
	}
	return found;
}
