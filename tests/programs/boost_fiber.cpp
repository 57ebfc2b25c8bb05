// Switches fibers as fast as it can: main > run > resume, and on its own stack body > suspend
#include <boost/context/detail/fcontext.hpp>

#include "busy.h"

using namespace boost::context::detail;

extern "C" {

REAL_FUNCTION void suspend(fcontext_t *outside)
{
	*outside = jump_fcontext(*outside, nullptr).fctx;
}

REAL_FUNCTION void body(transfer_t from)
{
	for (;;)
		suspend(&from.fctx);
}

REAL_FUNCTION void resume(fcontext_t *inside)
{
	*inside = jump_fcontext(*inside, nullptr).fctx;
}

REAL_FUNCTION void run(fcontext_t *inside)
{
	for (int i = 0; i < 100000; i++)
		resume(inside);
}
}

int main(int argc, char **argv)
{
	static char stack[1 << 18];
	fcontext_t inside = make_fcontext(stack + sizeof(stack), sizeof(stack), body);
	while (has_time(wanted_ms(argc, argv)))
		run(&inside);
	return 0;
}
