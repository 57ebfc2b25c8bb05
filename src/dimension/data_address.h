// What lies at the address that a sample accessed. It takes NEEDS_DATA_MAPPINGS.
// Threads: as for the observer.
#pragma once

#include "dimension/observation.h"

// Of the mapping that holds it, or NULL.
const struct module *data_address_module(const struct observation *observation, uint64_t address);

// The bytes of a raw value: all that the name of an address depends on, besides the address.
struct bytes data_address_owner(const struct observation *observation, uint64_t address);
// As in "[.] table+0x40", or else the address. It holds until the observer is used again.
const char *data_address_name(const struct observation *observation, uint64_t address,
			      struct bytes owner);
