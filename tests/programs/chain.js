// A known chain in generated code: outer > middle > leaf. Busy for argv[2] milliseconds of CPU time.
function leaf(seed) {
	let value = seed;
	for (let i = 0; i < 20000; i++)
		value = (value * 31 + i) & 0xffff;
	return value;
}

function middle(seed) {
	return leaf(seed) + 1;
}

function outer(seed) {
	let sum = 0;
	for (let i = 0; i < 20; i++)
		sum += middle(seed + i);
	return sum;
}

const start = process.cpuUsage();
for (let seed = 0; process.cpuUsage(start).user < 1000 * process.argv[2]; seed++)
	outer(seed);
