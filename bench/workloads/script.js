// An ordinary mix of Node.js work: JSON, text, sorting, URLs, errors and promises.
// Usage: script.js CPU_SECONDS
const assert = require('node:assert');
const path = require('node:path');
const querystring = require('node:querystring');
const util = require('node:util');

/** @param {number} round */
async function serve(round) {
	const records = Array.from({ length: 200 }, (_, id) => ({
		id,
		name: `item${(id * round) % 977}`,
		file: path.join('/srv', `shard${id}`, '..', 'data'),
	}));
	assert.deepStrictEqual(JSON.parse(JSON.stringify(records)), records);
	records.sort((a, b) => (a.name < b.name ? -1 : 1));
	const text = util.inspect(records, { maxArrayLength: null });
	const url = new URL(`file:///find?${querystring.stringify(records[0])}`);
	await null;
	return [text.replace(/item(\d+)/g, (_, digits) => digits), url.searchParams.get('id'), new Error().stack];
}

async function main() {
	for (let round = 0; process.cpuUsage().user < 1e6 * Number(process.argv[2]); round++)
		await serve(round);
}

main();
