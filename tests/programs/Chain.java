// A known chain in generated code: main > outer > middle > leaf. Makes args[0] rounds.
public class Chain {
	static int leaf(int seed) {
		int value = seed;
		for (int i = 0; i < 20000; i++)
			value = (value * 31 + i) & 0xffff;
		return value;
	}

	static int middle(int seed) {
		return leaf(seed) + 1;
	}

	static int outer(int seed) {
		int sum = 0;
		for (int i = 0; i < 20; i++)
			sum += middle(seed + i);
		return sum;
	}

	public static void main(String[] args) {
		int sum = 0;
		for (int seed = 0; seed < Integer.parseInt(args[0]); seed++)
			sum += outer(seed);
		System.out.println(sum);
	}
}
