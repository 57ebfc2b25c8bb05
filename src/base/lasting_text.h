// Texts that last until the program ends. Equal ones have one address.
// Threads: any.
#pragma once

// NULL gives NULL.
const char *lasting_text(const char *text);
