#include "workers/perf_maps/jvm_survey.h"

#include <sys/stat.h>

#include "base/advice.h"
#include "base/code/doubted_code.h"
#include "base/code/marks.h"
#include "base/search.h"
#include "base/threads/timings.h"
#include "ingest/format/side_band.h"
#include "ingest/header/wall_clock.h"
#include "workers/perf_maps/blind_spots.h"
#include "workers/perf_maps/jvm_options.h"
#include "workers/perf_maps/meetings.h"

// For the search for the next entry of a map.
#define SMALLEST_METHOD 64
#define LARGEST_HOLE (256 << 10)
// Between the recording and the dump. Beyond that, the map is no more than a guess.
#define LONGEST_UNSEEN_NS (60 * INT64_C(1000000000))

// What is known of a site in a file.
struct native_site {
	bool is_examined, is_stripped; // The latter is only for libjvm.
	enum sign_kind sign;
};

struct process_sign {
	int32_t pid;
	struct jvm_sign sign;
};

// All that was met of one process's generated code.
struct judged_map {
	const struct module *code;
	const struct site **sites; // By address.
	size_t site_count;
	struct map_times times;
	bool is_unverified; // There may have been more freeings than `times` knows.
};

struct jvm_survey {
	struct symcache *cache;
	VECTOR(struct meeting) meetings;    // By site id.
	VECTOR(struct native_site) natives; // Likewise.
	VECTOR(struct process_sign) signs;
	uint64_t first_sample, last_record;
	const char *blind_spot; // See blind_spots.h.
	GHashTable *maps; // The struct judged_map of each JVM's module. NULL until it has judged.
};

struct jvm_survey *jvm_survey_create(struct symcache *cache)
{
	struct jvm_survey *survey = g_new0(struct jvm_survey, 1);
	survey->cache = cache;
	survey->first_sample = UINT64_MAX;
	return survey;
}

void jvm_survey_destroy(struct jvm_survey *survey)
{
	g_free(survey->meetings.items);
	g_free(survey->natives.items);
	g_free(survey->signs.items);
	g_clear_pointer(&survey->maps, g_hash_table_unref);
	g_free(survey);
}

static void meet(struct jvm_survey *survey, struct meeting met)
{
	if (!met.site || met.site->module->kind != MODULE_ANONYMOUS)
		return;
	struct meeting *known = VECTOR_REACH(&survey->meetings, met.site->id);
	*known = known->site ? meetings_join(*known, met) : met;
}

static struct native_site examine(struct symcache *cache, const struct site *site)
{
	if (site->module->kind != MODULE_FILE || !path_is_jvm(site->module->path))
		return (struct native_site){ .is_examined = true };
	return (struct native_site){
		.is_examined = true,
		.is_stripped = !symcache_module_debug_data(cache, site->module).has_all_symbols,
		.sign = sign_of_function(site_names_symbol(symcache_names(cache, site))),
	};
}

static enum sign_kind sign_at(struct jvm_survey *survey, const struct site *site,
			      enum sign_kind by_thread)
{
	struct native_site *known = VECTOR_REACH(&survey->natives, site->id);
	if (!known->is_examined)
		*known = examine(survey->cache, site);
	return known->is_stripped ? by_thread : known->sign;
}

static void add_first_sight(struct jvm_survey *survey, const struct surveyed_sample *sample)
{
	const struct stack *stack = sample->stack;
	uint64_t time = MIN(sample->time, UINT64_MAX - 2);
	enum sign_kind by_thread = sign_of_thread(sample->thread_name);
	// Most of the collector's work is told only by the callers.
	enum sign_kind work =
		sample->has_callers ? sign_at(survey, sample->leaf, by_thread) : by_thread;
	meet(survey, (struct meeting){ sample->leaf, time, time, .is_code = true });
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct site *site = stack->sites[i];
		// Only generated code calls methods. Any other word of a chain may be data.
		bool has_caller =
			i + 1 < stack->depth && stack->sites[i + 1]->module == site->module;
		uint64_t caller = has_caller ? stack->sites[i + 1]->offset : 0;
		meet(survey,
		     (struct meeting){ site, time, time, caller, caller,
				       .is_code = has_caller || i >= stack->recorded_depth });
		enum sign_kind sign = sign_at(survey, site, by_thread);
		work = MAX(work, sign);
	}
	if (work)
		*VECTOR_PUSH(&survey->signs) = (struct process_sign){ sample->pid, { time, work } };
	survey->first_sample = MIN(survey->first_sample, time);
}

// A frame further out counts too, as code is not freed while it is on a stack.
static void add_markings(struct jvm_survey *survey, GHashTable *maps,
			 const struct surveyed_sample *sample)
{
	const struct module *code = NULL;
	uint64_t markings = 0;
	for (uint32_t i = 0; i <= sample->stack->depth; i++) {
		const struct site *site = i ? sample->stack->sites[i - 1] : sample->leaf;
		if (site->module->kind == MODULE_ANONYMOUS && site->module != code) {
			code = site->module;
			const struct judged_map *map = g_hash_table_lookup(maps, code);
			markings = map ? map_times_markings_at(&map->times, sample->time) : 0;
		}
		if (markings)
			meet(survey, (struct meeting){ site, UINT64_MAX, 0, .markings = markings });
	}
}

void jvm_survey_add_sample(struct jvm_survey *survey, const struct jvm_survey *whole,
			   const struct surveyed_sample *sample)
{
	if (whole->maps)
		add_markings(survey, whole->maps, sample);
	else
		add_first_sight(survey, sample);
}

void jvm_survey_add_all(struct jvm_survey *whole, const struct jvm_survey *survey)
{
	for (size_t id = 0; id < survey->meetings.count; id++)
		meet(whole, survey->meetings.items[id]);
	for (size_t i = 0; i < survey->signs.count; i++)
		*VECTOR_PUSH(&whole->signs) = survey->signs.items[i];
	whole->first_sample = MIN(whole->first_sample, survey->first_sample);
}

void jvm_survey_add_records(struct jvm_survey *whole, const struct recording *recording,
			    const struct ingest *ingest)
{
	whole->last_record = MIN(ingest_last_time(ingest), UINT64_MAX - 2);
	whole->blind_spot = blind_spot_of(recording, ingest);
}

// What it takes to judge one map.
struct hearing {
	const struct jvm_survey *survey;
	const struct recording *recording;
	const struct wall_clock *clock;
	const struct judged_map *map;
	int64_t dumped_ns;
};

static const struct meeting *meeting_at(const struct jvm_survey *survey, const struct site *site)
{
	return &survey->meetings.items[site->id];
}

// Past the last entry of a heap is what was compiled after the dump, which takes no freeing.
static bool is_between_entries(struct symcache *cache, const struct meeting *met)
{
	const struct site *site = met->site;
	if (!met->is_code || site_names_symbol(symcache_names(cache, site)))
		return false;
	for (uint64_t distance = 0; distance < LARGEST_HOLE; distance += SMALLEST_METHOD)
		if (symcache_code_extent(cache, site->module, site->offset + distance).size)
			return true;
	return false;
}

static struct time_span time_of_dump(const struct hearing *hearing)
{
	const struct wall_clock *clock = hearing->clock;
	uint64_t end = hearing->survey->last_record + 1;
	return (struct time_span){
		PARTITION_POINT(time, 1, end,
				wall_clock_span(clock, time).latest < hearing->dumped_ns),
		PARTITION_POINT(time, 1, end,
				wall_clock_span(clock, time).earliest <= hearing->dumped_ns),
	};
}

// How long before or after the recording the map was written; not above 0 if during it.
static int64_t time_unseen(const struct hearing *hearing)
{
	const struct jvm_survey *survey = hearing->survey;
	return MAX(
		wall_clock_span(hearing->clock, survey->first_sample).earliest - hearing->dumped_ns,
		hearing->dumped_ns - wall_clock_span(hearing->clock, survey->last_record).latest);
}

static void add_unlisted(struct jvm_history *history, const struct meeting *met)
{
	// If it was met on both sides of the dump, it may have been just before and just after.
	uint64_t dump = history->dump.until;
	const uint64_t times[] = { met->first, CLAMP(dump - 1, met->first, met->last),
				   CLAMP(dump, met->first, met->last) };
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		*VECTOR_PUSH(&history->signs) = (struct jvm_sign){ times[i], SIGN_UNLISTED };
}

static void add_signs(struct jvm_history *history, const struct hearing *hearing)
{
	const struct judged_map *map = hearing->map;
	const struct process_sign *all = hearing->survey->signs.items;
	size_t count = hearing->survey->signs.count;
	for (size_t i = PARTITION_POINT(at, 0, count, all[at].pid < map->code->pid);
	     i < count && all[i].pid == map->code->pid; i++)
		*VECTOR_PUSH(&history->signs) = all[i].sign;
	for (size_t i = 0; i < map->site_count; i++) {
		const struct meeting *met = meeting_at(hearing->survey, map->sites[i]);
		if (is_between_entries(hearing->survey->cache, met))
			add_unlisted(history, met);
	}
}

// Those options keep a JVM from freeing code, but the process that has the pid now may be another.
static bool keeps_code(const struct hearing *hearing, const struct jvm_history *history)
{
	for (size_t i = 0; i < history->signs.count; i++)
		if (history->signs.items[i].kind == SIGN_UNLISTED &&
		    history->signs.items[i].time < history->dump.until)
			return false;
	return jvm_options_running_keep_code(hearing->recording, hearing->map->code->pid);
}

// Why code may have been freed without a sign, or NULL. A map under --symfs is the user's word that
// none was, unless the JVM is seen to free code. It may be a copy, whose time says nothing.
static const char *find_blind_spot(const struct hearing *hearing, const struct jvm_history *history)
{
	const char *of_recording = hearing->survey->blind_spot;
	if (hearing->recording->symfs)
		return history->signs.count ? of_recording : NULL;
	return time_unseen(hearing) > 0 ? "the map was not written during it" : of_recording;
}

static void hear(const struct hearing *hearing, struct judged_map *map)
{
	const struct recording *recording = hearing->recording;
	struct jvm_history history = { .dump = time_of_dump(hearing) };
	add_signs(&history, hearing);
	bool keeps = keeps_code(hearing, &history);
	const char *blind_spot = keeps ? NULL : find_blind_spot(hearing, &history);
	bool is_guess = !recording->symfs && time_unseen(hearing) > LONGEST_UNSEEN_NS;
	if (keeps)
		map->times.bounds.until = UINT64_MAX;
	else if (!is_guess)
		map->times = map_times_of(&history);
	map->is_unverified = blind_spot;
	bool may_vouch = !hearing->survey->blind_spot || !history.signs.count;
	if (blind_spot)
		warnings_add(recording->run->warnings, WARNING_NOTICE,
			     "%s cannot show when the JVM freed code, as %s, so its methods %s%s",
			     recording->name, blind_spot,
			     is_guess ? "have no names" : "are marked" UNVERIFIED_MARK,
			     may_vouch ? advice_text(ADVICE_TRUST_FILES) : "");
	g_free(history.signs.items);
}

static bool has_method(struct symcache *cache, const struct site *const *sites, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (symcache_function_extent(cache, sites[i]).managed == MANAGED_JVM_METHOD)
			return true;
	return false;
}

// Returns whether the map has markings.
static bool judge_map(struct jvm_survey *survey, struct hearing hearing,
		      const struct site *const *sites, size_t count)
{
	struct stat status;
	if (!has_method(survey->cache, sites, count) ||
	    stat(symcache_module_file(survey->cache, sites[0]->module).path, &status) < 0)
		return false;
	struct judged_map *map = g_new(struct judged_map, 1);
	*map = (struct judged_map){ sites[0]->module, g_memdup2(sites, count * sizeof(void *)),
				    .site_count = count };
	hearing.map = map;
	hearing.dumped_ns = nanoseconds_of(status.st_mtim);
	hear(&hearing, map);
	g_hash_table_insert(survey->maps, (void *)map->code, map);
	return map->times.count;
}

static void judged_map_destroy(void *data)
{
	struct judged_map *map = data;
	g_free((void *)map->sites);
	g_free(map);
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = *(const struct site *const *)left,
			  *b = *(const struct site *const *)right;
	return COMPARE((uintptr_t)a->module, (uintptr_t)b->module) ?: COMPARE(a->offset, b->offset);
}

static int compare_pids(const void *left, const void *right)
{
	const struct process_sign *a = left, *b = right;
	return COMPARE(a->pid, b->pid);
}

bool jvm_survey_judge(struct jvm_survey *whole, const struct recording *recording)
{
	whole->maps = g_hash_table_new_full(NULL, NULL, NULL, judged_map_destroy);
	g_autoptr(GPtrArray) met = g_ptr_array_new();
	for (size_t id = 0; id < whole->meetings.count; id++)
		if (whole->meetings.items[id].site)
			g_ptr_array_add(met, (void *)whole->meetings.items[id].site);
	if (!met->len)
		return false;
	g_ptr_array_sort(met, compare_sites);
	if (whole->signs.count)
		qsort(whole->signs.items, whole->signs.count, sizeof(struct process_sign),
		      compare_pids);
	struct wall_clock clock = wall_clock_of(recording);
	wall_clock_sharpen(&clock);
	const struct site *const *sites = (const struct site *const *)met->pdata;
	bool has_markings = false;
	for (size_t first = 0, end = 0; first < met->len; first = end) {
		while (end < met->len && sites[end]->module == sites[first]->module)
			end++;
		has_markings |=
			judge_map(whole, (struct hearing){ whole, recording, .clock = &clock },
				  sites + first, end - first);
	}
	return has_markings;
}

static void add_doubts(GArray *doubts, struct symcache *cache, const struct judged_map *map,
		       struct function_extent method, const struct meeting *meetings, size_t count)
{
	struct meeting met = meetings[0];
	for (size_t i = 1; i < count; i++)
		met = meetings_join(met, meetings[i]);
	struct time_span named = meetings_widen(cache, meetings, count,
						map_times_of_method(&map->times, met.markings));
	if (named.from >= named.until)
		named = (struct time_span){ UINT64_MAX, UINT64_MAX };
	struct doubted_code before = { map->code->pid,
				       method.offset,
				       method.size,
				       met.first,
				       CLAMP(named.from, met.first, met.last + 1),
				       map->is_unverified },
			    after = before;
	after.from = MAX(named.until, met.first);
	after.until = met.last + 1;
	if (before.from < before.until || before.is_unverified)
		g_array_append_val(doubts, before);
	if (after.from < after.until)
		g_array_append_val(doubts, after);
}

// The interpreter and stubs stay for ever.
static void add_doubts_of_map(GArray *doubts, const struct jvm_survey *whole,
			      const struct judged_map *map)
{
	struct meeting *meetings = g_new(struct meeting, map->site_count);
	for (size_t i = 0; i < map->site_count;) {
		struct function_extent method =
			symcache_function_extent(whole->cache, map->sites[i]);
		size_t count = 0;
		do
			meetings[count++] = *meeting_at(whole, map->sites[i]);
		while (++i < map->site_count &&
		       symcache_function_extent(whole->cache, map->sites[i]).offset ==
			       method.offset);
		if (method.managed == MANAGED_JVM_METHOD)
			add_doubts(doubts, whole->cache, map, method, meetings, count);
	}
	g_free(meetings);
}

GArray *jvm_survey_doubts(const struct jvm_survey *whole)
{
	GArray *doubts = g_array_new(FALSE, FALSE, sizeof(struct doubted_code));
	GHashTableIter maps;
	g_hash_table_iter_init(&maps, whole->maps);
	for (void *map; g_hash_table_iter_next(&maps, NULL, &map);)
		add_doubts_of_map(doubts, whole, map);
	return doubts;
}
