// Sorts a segment's index by time, or by CPU. Ties keep the order of the file.
#pragma once

#include "ingest/scan/chunk_order.h"
#include "ingest/source/segment.h"

void records_sort(struct record_ref *refs, size_t count, enum chunk_order order);
