// Loads, runs and unloads each library of argv[2...] in turn, so that they get the same address.
// Prints where each one's run_plugin() was.
#include <dlfcn.h>
#include <stdio.h>

#include "busy.h"

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		if (!library) {
			fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		void (*run_plugin)(void) = dlsym(library, "run_plugin");
		printf("%p\n", (void *)run_plugin);
		while (has_time(wanted_ms(argc, argv) * (i - 1)))
			run_plugin();
		dlclose(library);
	}
	return 0;
}
