// A binary's data is named through its code. The mapping of the code says where the binary was
// loaded, and is what tells the file that ran from others of its name.
#include "dimension/data_address.h"

#include <inttypes.h>

#include "ingest/timeline/data_mappings.h"

// A binary's code is next to its data, but an address space may give a gap in several pieces.
#define MOST_STEPS_TO_CODE 32

struct owner {
	const struct module *module; // Of code. NULL if the address is in no binary.
	uint64_t code_offset;
	int64_t distance;   // Of the address from that code.
	uint64_t in_kernel; // A whole word, as the struct is compared as bytes.
};

static bool is_in_kernel(const struct task_view *task, uint64_t address)
{
	return address >> 63 || address_space_find(task->kernel, address).module;
}

const struct module *data_address_module(const struct observation *observation, uint64_t address)
{
	const struct task_view *task = observation->item->task;
	return address_space_find(is_in_kernel(task, address) ? task->kernel : task->data, address)
		.module;
}

// The first that is met from `address` on, if it is of that file.
static struct mapping nearest_code(const struct address_space *space, uint64_t address,
				   bool upwards, const char *path)
{
	struct mapping found = address_space_find(space, address);
	for (unsigned steps = 0; !found.module && steps < MOST_STEPS_TO_CODE; steps++)
		found = address_space_find(space, upwards ? found.end : found.start - 1);
	return found.module && strcmp(found.module->path, path) == 0 ? found
								     : (struct mapping){ 0 };
}

static struct owner find_owner(const struct observation *observation, uint64_t address)
{
	const struct task_view *task = observation->item->task;
	const struct module *module = data_address_module(observation, address);
	if (is_in_kernel(task, address)) {
		bool in_guest = cpumode_is_guest(observation->sample->cpumode);
		bool is_by_address = module && module->kind != MODULE_FUNCTION;
		return (struct owner){ is_by_address ? module : module_unknown(true, in_guest),
				       address, .in_kernel = true };
	}
	const char *path = module ? data_module_file(module) : NULL;
	if (!path)
		return (struct owner){ 0 };
	struct mapping code = nearest_code(task->user, address, false, path);
	if (!code.module)
		code = nearest_code(task->user, address, true, path);
	if (!code.module)
		return (struct owner){ 0 };
	return (struct owner){ code.module, code.start - code.bias, (int64_t)(address - code.start),
			       .in_kernel = false };
}

struct bytes data_address_owner(const struct observation *observation, uint64_t address)
{
	struct buffer *bytes = &observation->observer->text;
	struct owner owner = find_owner(observation, address);
	bytes->size = 0;
	buffer_append(bytes, &owner, sizeof(owner));
	return (struct bytes){ bytes->data, bytes->size };
}

const char *data_address_name(const struct observation *observation, uint64_t address,
			      struct bytes owner_bytes)
{
	struct observer *observer = observation->observer;
	struct owner owner;
	memcpy(&owner, owner_bytes.data, sizeof(owner));
	struct data_symbol symbol = { 0 };
	if (owner.module)
		symbol = symcache_data_symbol(observer->cache, owner.module, owner.code_offset,
					      owner.distance);
	observer->text.size = 0;
	buffer_append_string(&observer->text, owner.in_kernel ? "[k] " : "[.] ");
	if (symbol.name)
		buffer_printf(&observer->text, "%s+0x%" PRIx64, symbol.name, symbol.displacement);
	else
		buffer_printf(&observer->text, "0x%016" PRIx64, address);
	return buffer_as_string(&observer->text);
}
