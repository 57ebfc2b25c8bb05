#pragma once

// How many CPUs this process can keep busy, given its affinity and its cgroups' quotas.
unsigned cpus_usable(void);
