// A known chain: main > Store<int>::outer > a lambda (inlined) > Local::step > leaf<int>
#include <algorithm>

#include "busy.h"

namespace shop
{

template <typename T> REAL_FUNCTION void leaf(T rounds)
{
	burn(std::max<T>(rounds, 20000));
}

template <typename T> struct Store {
	REAL_FUNCTION void outer(T rounds) const
	{
		struct Local {
			REAL_FUNCTION static void step(T rounds)
			{
				leaf(std::min<T>(rounds, 30000));
				STAY_ON_STACK();
			}
		};
		[rounds]() __attribute__((always_inline))
		{
			Local::step(rounds);
			STAY_ON_STACK();
		}
		();
	}
};

} // namespace shop

int main(int argc, char **argv)
{
	while (has_time(wanted_ms(argc, argv)))
		shop::Store<int>().outer(argc);
}
