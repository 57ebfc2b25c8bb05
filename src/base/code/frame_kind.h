// Whose code a frame is in. Views colour and filter by it.
#pragma once

#include "base/code/module.h"

enum frame_kind {
	FRAME_NATIVE,
	FRAME_KERNEL,
	FRAME_GENERATED, // Made by a runtime: compiled just in time, or an interpreter's
			 // trampoline.
};

// Also right for a saved profile's modules.
enum frame_kind frame_kind_of(const struct module *module);
