// `report -D`: every record in file order, as bytes and as fields.
#pragma once

#include "ingest/header/recording.h"
#include "output/destination.h"

struct error *raw_dump_write(struct recording *recording, struct destination to);
