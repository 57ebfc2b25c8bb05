#pragma once

// The release, and the libraries that it was built with.
void version_print(void);
