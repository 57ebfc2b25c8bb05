// Long text on a terminal: the pager.
#pragma once

// If standard output is a terminal, sends it through the pager from now on: $PERF_PAGER, perf's
// setting core.pager, $PAGER, or the system's. `command` is for the setting pager.COMMAND.
void pager_start(const char *command);
// Waits until the user has left the pager. The end of a run calls it.
void pager_finish(void);
void pager_disable(void);
