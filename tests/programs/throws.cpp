// Throws as fast as it can: main > run > catcher > plain > guarded > thrower
#include "busy.h"

static volatile int sink = 1;

struct Guard {
	~Guard()
	{
		sink = 1;
	}
};

extern "C" {

REAL_FUNCTION void thrower()
{
	if (sink)
		throw 1;
}

REAL_FUNCTION void guarded()
{
	Guard guard;
	thrower();
}

REAL_FUNCTION void plain()
{
	guarded();
	STAY_ON_STACK();
}

REAL_FUNCTION void catcher()
{
	try {
		plain();
	} catch (int) {
		sink = 1;
	}
}

REAL_FUNCTION void run()
{
	for (int i = 0; i < 25; i++)
		catcher();
}
}

int main(int argc, char **argv)
{
	while (has_time(wanted_ms(argc, argv)))
		run();
	return 0;
}
