// The ledger notes what went into a sum, so that nothing is missing or counted twice unnoticed.
// Threads: one at a time.
#pragma once

#include "base/error.h"
#include "base/warnings.h"
#include "profile/sum/part.h"

struct ledger;

// `options`, as in shard_options.h and borrowed, shape all that is added, so each shard gains them.
struct ledger *ledger_create(const char *options);
void ledger_destroy(struct ledger *ledger);
DEFINE_SCOPED(struct ledger, ledger_destroy)

// `input` is for messages, and is borrowed.
void ledger_add(struct ledger *ledger, const struct origins *origins, const char *input);
// With repeats.
size_t ledger_source_count(const struct ledger *ledger);

// Gives the sum's origins, sorted, in `arena`. A whole whose shards are all there leaves no trace,
// as if it had never been cut. A repeated source is a warning. A repeated shard is an error, and
// so are shards of one whole with different options.
struct error *ledger_close(struct ledger *ledger, struct warnings *warnings, struct arena *arena,
			   struct origins *ret);
// Once it is closed: an error that names a missing shard, or NULL if none is.
struct error *ledger_missing_shards(const struct ledger *ledger);
