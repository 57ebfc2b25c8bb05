// Names many sites at once. A job is queued only when what it needs has been loaded, so no worker
// waits behind another, and there is no barrier for a slow image to hold up:
//
//	load an image ─┬─► load a unit ─┬─► name a batch of sites
//	               └─► ...          └─► ...
#include <stdlib.h>

#include "symcache/common/helping.h"
#include "symcache/site.h"

#define BATCH_SIZE 128
#define SITES_PER_SLICE 4096

struct pending_site {
	const struct site *site;
	const void *group; // First its image, then its unit.
};

struct queue;

struct job {
	void (*run)(struct queue *queue, struct job job);
	struct pending_site *sites; // The job has them to itself.
	size_t count;
	struct image *image;	 // In place of sites.
	const struct job *parts; // For an image: where its sites are, until it has gathered them.
	double path_seconds;	 // For --timings: of the jobs that led to it.
};

struct queue {
	struct pool *pool;
	pthread_mutex_t lock;	 // Guards the rest.
	VECTOR(struct job) jobs; // First in, first out.
	size_t started, finished;
	double longest_path;
};

// Added to its thread's clock, it gives the time along the path of the running job.
static _Thread_local double path_offset;

// Idle workers take the job once they are woken.
static void push(struct queue *queue, struct job job)
{
	job.path_seconds = path_offset + pool_task_clock(queue->pool);
	pthread_mutex_lock(&queue->lock);
	*VECTOR_PUSH(&queue->jobs) = job;
	pthread_mutex_unlock(&queue->lock);
}

static bool has_job_or_is_over(void *context)
{
	struct queue *queue = context;
	pthread_mutex_lock(&queue->lock);
	bool result = queue->started < queue->jobs.count || queue->finished == queue->jobs.count;
	pthread_mutex_unlock(&queue->lock);
	return result;
}

static void work(void *context, size_t index G_GNUC_UNUSED, unsigned worker G_GNUC_UNUSED)
{
	struct queue *queue = context;
	pthread_mutex_lock(&queue->lock);
	while (queue->finished < queue->jobs.count) {
		if (queue->started == queue->jobs.count) {
			pthread_mutex_unlock(&queue->lock);
			help_until(has_job_or_is_over, queue);
			pthread_mutex_lock(&queue->lock);
			continue;
		}
		struct job job = queue->jobs.items[queue->started++];
		pthread_mutex_unlock(&queue->lock);
		path_offset = job.path_seconds - pool_task_clock(queue->pool);
		job.run(queue, job);
		double path = path_offset + pool_task_clock(queue->pool);
		pthread_mutex_lock(&queue->lock);
		queue->longest_path = MAX(queue->longest_path, path);
		queue->finished++;
	}
	pool_set_critical_path(queue->pool, 0, queue->longest_path);
	pthread_mutex_unlock(&queue->lock);
	wake_helpers();
}

// Equal keys keep their order.
static void sort_sites(struct job job, uint64_t (*key_of)(const struct pending_site *pending))
{
	struct range_map keys = { 0 };
	VECTOR_RESERVE(&keys.ranges, job.count);
	for (uint32_t i = 0; i < job.count; i++)
		range_map_add(&keys, key_of(&job.sites[i]), 0, i);
	range_map_sort(&keys);
	g_autofree struct pending_site *unsorted =
		g_memdup2(job.sites, job.count * sizeof(*job.sites));
	for (size_t i = 0; i < job.count; i++)
		job.sites[i] = unsorted[keys.ranges.items[i].item];
	range_map_deinit(&keys);
}

static uint64_t offset_of(const struct pending_site *pending)
{
	return pending->site->offset;
}

static uint64_t group_of(const struct pending_site *pending)
{
	return (uintptr_t)pending->group;
}

// Queues `job` once for each group of its sites.
static void push_groups(struct queue *queue, struct job job)
{
	sort_sites(job, group_of);
	for (size_t start = 0, end = 0; start < job.count; start = end) {
		while (end < job.count && job.sites[end].group == job.sites[start].group)
			end++;
		push(queue, (struct job){ .run = job.run,
					  .sites = job.sites + start,
					  .count = end - start });
	}
	wake_helpers();
}

static void name_batch(struct queue *queue G_GNUC_UNUSED, struct job job)
{
	struct last_names last = { 0 };
	for (size_t i = 0; i < job.count; i++)
		site_find_names(job.sites[i].site, &last);
}

static void load_unit(struct queue *queue, struct job job)
{
	struct debug_unit *unit = (struct debug_unit *)job.sites[0].group;
	if (unit)
		debug_unit_load(unit);
	// The first batch stays here, where the unit's data is still in the CPU's cache.
	for (size_t start = BATCH_SIZE; start < job.count; start += BATCH_SIZE)
		push(queue, (struct job){ .run = name_batch,
					  .sites = job.sites + start,
					  .count = MIN(BATCH_SIZE, job.count - start) });
	if (job.count > BATCH_SIZE)
		wake_helpers();
	name_batch(queue, (struct job){ .run = name_batch,
					.sites = job.sites,
					.count = MIN(BATCH_SIZE, job.count) });
}

static void load_symbols(struct queue *queue G_GNUC_UNUSED, struct job job)
{
	image_load_symbols(job.image);
}

static void load_image(struct queue *queue, struct job job)
{
	for (size_t done = 0; done < job.count; done += job.parts++->count)
		memcpy(job.sites + done, job.parts->sites, job.parts->count * sizeof(*job.sites));
	struct image *image = site_image(job.sites[0].site);
	push(queue,
	     (struct job){ .run = load_symbols, .image = image }); // For a worker that is idle.
	wake_helpers();
	sort_sites(job, offset_of); // Neighbours share their searches' cache lines.
	for (size_t i = 0; i < job.count; i++)
		job.sites[i].group = image_find_unit(image, site_lookup_offset(job.sites[i].site));
	image_load_symbols(image);
	push_groups(queue,
		    (struct job){ .run = load_unit, .sites = job.sites, .count = job.count });
}

// The kernel is the slowest to load. Its modules come last, when its symbol list has been read.
static int urgency(const struct job *job)
{
	enum module_kind kind = job->parts->sites[0].site->module->kind;
	return (kind == MODULE_KERNEL) - (kind == MODULE_KERNEL_MODULE);
}

static int compare_jobs(const void *left, const void *right)
{
	const struct job *a = left, *b = right;
	int order = COMPARE(urgency(b), urgency(a));
	return order ?: COMPARE(b->count, a->count);
}

// Each slice of the sites is split by image, into the `parts` of the first jobs.
struct slices {
	const struct site *const *sites;
	size_t count;
	struct pending_site *pending;
	struct queue parts;
};

static void split_slice(void *context, size_t slice, unsigned worker G_GNUC_UNUSED)
{
	struct slices *slices = context;
	struct job job = { .sites = slices->pending + slice * SITES_PER_SLICE };
	FOR_EACH_IN_TASK (i, slice, SITES_PER_SLICE, slices->count)
		if (slices->sites[i])
			job.sites[job.count++] =
				(struct pending_site){ slices->sites[i],
						       site_image(slices->sites[i]) };
	push_groups(&slices->parts, job);
}

static int compare_parts(const void *left, const void *right)
{
	const struct job *a = left, *b = right;
	return COMPARE(group_of(a->sites), group_of(b->sites)) ?: COMPARE(a->sites, b->sites);
}

// Their sites will be in `room`.
static void push_images(struct queue *queue, struct job *parts, size_t count,
			struct pending_site *room)
{
	if (!count)
		return;
	qsort(parts, count, sizeof(*parts), compare_parts);
	for (const struct job *part = parts; part < parts + count;) {
		struct job job = { .run = load_image, .sites = room, .parts = part };
		for (; part < parts + count && part->sites->group == job.parts->sites->group;
		     part++)
			job.count += part->count;
		push(queue, job);
		room += job.count;
	}
	qsort(queue->jobs.items, queue->jobs.count, sizeof(struct job), compare_jobs);
}

void sites_name_in_parallel(struct pool *pool, const struct site *const *sites, size_t count)
{
	struct slices slices = { sites, count, g_new(struct pending_site, count),
				 .parts.lock = PTHREAD_MUTEX_INITIALIZER };
	pool_for(pool, pool_task_count(count, SITES_PER_SLICE), split_slice, &slices);

	g_autofree struct pending_site *by_image = g_new(struct pending_site, count);
	struct queue queue = { .pool = pool, .lock = PTHREAD_MUTEX_INITIALIZER };
	path_offset = -pool_task_clock(pool);
	push_images(&queue, slices.parts.jobs.items, slices.parts.jobs.count, by_image);
	pool_for(pool, pool_size(pool), work, &queue);
	g_free(queue.jobs.items);
	g_free(slices.parts.jobs.items);
	g_free(slices.pending);
}
