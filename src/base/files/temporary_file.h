// A private file in TMPDIR that goes away when it is closed.
#pragma once

#include "base/error.h"

struct error *temporary_file_open(int *fd);
