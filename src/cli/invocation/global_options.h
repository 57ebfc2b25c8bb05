// The options that perf takes before its subcommand.
#pragma once

// Heeds those at the start of `words`, and returns what follows.
const char *const *global_options_take(const char *const *words);
