#include "base/run/run.h"

struct error *run_create(unsigned jobs, struct run **ret)
{
	struct pool *pool;
	struct error *err = pool_create(jobs, &pool);
	if (err)
		return err;
	*ret = g_new(struct run, 1);
	**ret = (struct run){
		.pool = pool,
		.timings = timings_create(pool),
		.warnings = warnings_create(),
		.modules = module_table_create(),
	};
	return NULL;
}

void run_destroy(struct run *run)
{
	module_table_destroy(run->modules);
	warnings_destroy(run->warnings);
	timings_destroy(run->timings);
	pool_destroy(run->pool);
	g_free(run);
}
