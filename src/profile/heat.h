// The classes by which views colour a share, with perf's limits.
#pragma once

enum heat {
	HEAT_COLD,
	HEAT_WARM,
	HEAT_HOT,
};

static inline enum heat heat_of(double percent)
{
	return percent >= 5 ? HEAT_HOT : percent > 0.5 ? HEAT_WARM : HEAT_COLD;
}

#define COLOUR_OFF "\033[m"

// What a terminal is sent before text of that share; NULL for plain text.
static inline const char *heat_colour(double percent)
{
	static const char *const colours[] = { [HEAT_WARM] = "\033[32m", [HEAT_HOT] = "\033[31m" };
	return colours[heat_of(percent)];
}
