#pragma once

// How many CPUs this process may use, given its affinity, Slurm's allocation and cgroups' quotas.
unsigned cpus_usable(void);
