// Lambdas and hidden methods, to which gcc's debug data gives the same few names.
#define INLINE __attribute__((always_inline))
#define APART __attribute__((noinline))

volatile int sink;

template <class F> INLINE static inline void repeat(F f)
{
	for (int i = 0; i < sink; i++)
		f(i);
}

namespace
{
struct Reader {
	INLINE void step()
	{
		sink = sink * 3;
	}
};
struct Writer {
	INLINE void step()
	{
		sink = sink * 5;
	}
};
} // namespace

APART static void parse(int n)
{
	auto first = [n](int i) INLINE { sink = sink + i * n; };
	repeat(first);
	repeat([](int i) INLINE { sink = sink ^ i; });
	Reader().step();
	repeat(first);
}

APART static void parse(double x)
{
	repeat([x](int i) INLINE { sink = sink + (int)(x * i); });
}

APART static void emit()
{
	repeat([](int i) INLINE { sink = sink - i; });
	Writer().step();
	Reader().step();
}

int main(int count, char **)
{
	parse(count);
	parse(count * 0.5);
	emit();
}
