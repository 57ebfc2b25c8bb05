// Reads any bytes as a saved profile. What opens is added up and saved, and saving that once more
// must give the same bytes.
#include <stdlib.h>

#include "pprof/pprof.h"
#include "profile/diff/builds.h"
#include "profile/sum/ledger.h"
#include "profile/sum/sum.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct dimension_list all_that_can_be_saved(void)
{
	struct dimension_list all = { 0 };
	for (const struct dimension *row = dimension_table; row->name; row++)
		if (row->saving != SAVED_NEVER)
			dimension_list_add(&all, row);
	return all;
}

static struct error *add_up(const struct run *run, struct bytes file,
			    const struct pprof_reading *reading, struct profile_part *ret)
{
	struct profile_part part;
	struct error *err = pprof_read(file, reading, &part);
	if (err)
		return err;
	SCOPED(ledger_destroy) struct ledger *ledger = ledger_create("--comms=a\n");
	SCOPED(profile_sum_destroy)
	struct profile_sum *sum =
		profile_sum_create(run, &(struct sum_options){ PPROF_NEEDS, reading->dimensions,
							       .is_for_saving = true });
	ledger_add(ledger, &part.origins, reading->name);
	profile_sum_add(sum, &part);
	profile_part_deinit(&part);
	*ret = profile_sum_finish(sum);
	err = ledger_close(ledger, run->warnings, &ret->profile->arena, &ret->origins);
	SCOPED(error_destroy)
	struct error *missing G_GNUC_UNUSED = err ? NULL : ledger_missing_shards(ledger);
	return err;
}

static bool save(const struct run *run, struct bytes file, struct buffer *out)
{
	const struct pprof_reading all = { "input",    true,	  true,
					   UINT32_MAX, run->pool, all_that_can_be_saved() };
	struct profile_part part = { 0 };
	SCOPED(error_destroy)
	struct error *err = add_up(run, file, &all, &part) ?: pprof_write(&part, run->pool, out);
	profile_part_deinit(&part);
	return !err;
}

static void view(const struct run *run, struct bytes file)
{
	const struct pprof_reading little = { "input", .inlines = file.size % 2, .max_stack = 2 };
	struct profile_part part = { 0 };
	SCOPED(error_destroy) struct error *err = add_up(run, file, &little, &part);
	if (!err)
		profile_join_builds(part.profile);
	profile_part_deinit(&part);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(run_destroy) struct run *run = NULL;
	if (run_create(1, &run))
		abort();
	struct bytes file = { data, size };
	struct buffer once = { 0 }, twice = { 0 };
	pprof_is_start(file);
	pprof_is_sure_start(file);
	if (save(run, file, &once)) {
		view(run, file);
		if (!save(run, (struct bytes){ once.data, once.size }, &twice) ||
		    once.size != twice.size || memcmp(once.data, twice.data, once.size) != 0)
			abort();
	}
	buffer_deinit(&once);
	buffer_deinit(&twice);
	return 0;
}
