// Unpacks the profile that src/output/flame/page_columns.c has put in the page.

/**
 * @typedef {object} Starts Where call paths do not line up with the base's; see ../stack_starts.h.
 * @property {boolean} framesDiffer
 * @property {boolean} namesDiffer
 * @property {string[]} threads The names of those whose first frames differ.
 *
 * @typedef {object} ProfileEvent
 * @property {number} id
 * @property {string} name
 * @property {number} root Its node.
 * @property {boolean} countsTime Its periods are nanoseconds.
 * @property {number} unfilteredPeriod
 * @property {number} lostSamples
 * @property {Starts | null} starts Null without a base.
 *
 * @typedef {object} Summary
 * @property {string} title
 * @property {string | null} base The name of the profile that this one is compared with.
 * @property {string[]} kinds
 * @property {ProfileEvent[]} events Those that have samples.
 * @property {number} start The time of the first sample, in nanoseconds.
 * @property {number} slotSize In nanoseconds.
 * @property {number} slotCount 0 if the profile has no times.
 * @property {number} leastShare Call paths with less were folded.
 *
 * @typedef {object} Label
 * @property {string} name
 * @property {string[]} parts Of its short name: the scopes, and last its own name.
 * @property {number} spareScopes Without as many, it is still like no other.
 * @property {string} kind
 * @property {boolean} isCode
 * @property {boolean} [isOfRuntime] In wall-clock time: any code waits through it.
 * @property {string[]} files Its source file and its binary, as far as they are known.
 *
 * @typedef {object} Nodes A call tree in which a node comes before all that it calls.
 * @property {Int32Array} label
 * @property {Int32Array} parent -1 at a root.
 * @property {Int32Array} end The first node that is not below this one.
 * @property {Float64Array} baseSelf Empty without a base.
 *
 * @typedef {object} Track The samples of one thread and event.
 * @property {number} id
 * @property {number} event
 * @property {string} name
 * @property {string} host
 * @property {number} tid
 * @property {boolean} isRest It stands for all the threads that have no track of their own.
 * @property {number} first Its first tally.
 * @property {number} end
 * @property {number} period
 *
 * @typedef {object} Tallies Samples with the same track, time slot and node.
 * @property {Int32Array} slot
 * @property {Int32Array} node
 * @property {Float64Array} samples
 * @property {Float64Array} period
 * @property {Float64Array} state An index into STATES. Empty unless it is wall-clock time.
 *
 * @typedef {Summary & {labels: Label[], nodes: Nodes, tracks: Track[], tallies: Tallies}} Profile
 * @typedef {Map<string, Uint8Array[]>} Columns
 */

const MARKS = ['thread', 'incomplete', 'folded', 'event', 'waker', 'running', 'runnable', 'sleeping', 'uninterruptible', 'sleeping-unsplit', 'uninterruptible-unsplit', 'sleeping-unmeasured', 'uninterruptible-unmeasured', 'unknown'];

/** @param {string} base64 */
async function inflate(base64) {
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
	const stream = new ReadableStream({
		start(controller) {
			controller.enqueue(bytes);
			controller.close();
		},
	}).pipeThrough(new DecompressionStream('deflate'));
	return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function readColumns() {
	const scripts = [...document.querySelectorAll('script[data-column]')];
	const blocks = await Promise.all(scripts.map((script) => inflate(script.textContent ?? '')));
	/** @type {Columns} */
	const columns = new Map();
	scripts.forEach((script, i) => {
		const name = script.getAttribute('data-column') ?? '';
		columns.set(name, [...(columns.get(name) ?? []), blocks[i]]);
	});
	return columns;
}

/** @param {Columns} columns @param {string} name */
function textColumn(columns, name) {
	const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
	return (columns.get(name) ?? []).flatMap((block) => decoder.decode(block).split('\n').slice(0, -1));
}

/** @param {Columns} columns @param {string} name */
function numberColumn(columns, name) {
	const blocks = columns.get(name) ?? [];
	let count = 0;
	for (const block of blocks) {
		for (let i = 0; i < block.length; i++) count += 1 - (block[i] >> 7);
	}
	const numbers = new Float64Array(count);
	let row = 0;
	for (const block of blocks) {
		// Multiplies, as shifts stop at 32 bits.
		for (let i = 0, value = 0, scale = 1; i < block.length; i++) {
			value += (block[i] & 0x7f) * scale;
			scale *= 0x80;
			if (block[i] < 0x80) {
				numbers[row++] = value;
				value = 0;
				scale = 1;
			}
		}
	}
	return numbers;
}

/** @param {number} value */
function unzigzag(value) {
	return (value >>> 1) ^ -(value & 1);
}

/** @param {Columns} columns @param {string[]} kinds @returns {Label[]} */
function readLabels(columns, kinds) {
	const [short, binary, source] = ['shortName', 'binary', 'source'].map((name) => textColumn(columns, name));
	const [kind, moreSources, spareScopes, isOfRuntime] = ['kind', 'moreSources', 'spareScopes', 'isOfRuntime'].map((name) => numberColumn(columns, name));
	return textColumn(columns, 'name').map((name, i) => ({
		name,
		parts: (short[i] || name).split('\t'),
		spareScopes: spareScopes[i],
		kind: kinds[kind[i]],
		isCode: !MARKS.includes(kinds[kind[i]]),
		isOfRuntime: isOfRuntime[i] === 1,
		files: [source[i] + (moreSources[i] ? ' and others' : ''), binary[i]].filter(Boolean),
	}));
}

/** @param {Columns} columns @returns {Nodes} */
function readNodes(columns) {
	const climb = numberColumn(columns, 'climb');
	const parent = new Int32Array(climb.length);
	const end = new Int32Array(climb.length).fill(climb.length);
	for (let node = 0; node < climb.length; node++) {
		let above = node - 1;
		for (let steps = climb[node]; steps > 0; steps--) {
			end[above] = node;
			above = parent[above];
		}
		parent[node] = above;
	}
	const label = new Int32Array(numberColumn(columns, 'label'));
	return { label, parent, end, baseSelf: numberColumn(columns, 'baseSelf') };
}

/** @param {Columns} columns @returns {Tallies} */
function readTallies(columns) {
	const steps = numberColumn(columns, 'nodeStep');
	const node = new Int32Array(steps.length);
	for (let i = 0, last = 0; i < steps.length; i++) node[i] = last += unzigzag(steps[i]);
	const slot = new Int32Array(numberColumn(columns, 'slot'));
	const [samples, period, state] = ['samples', 'period', 'state'].map((name) => numberColumn(columns, name));
	return { slot, node, samples, period, state };
}

/** @param {Columns} columns @param {Tallies} tallies @returns {Track[]} */
function readTracks(columns, tallies) {
	const [event, tid, isRest, owner] = ['event', 'tid', 'isRest', 'track'].map((name) => numberColumn(columns, name));
	const host = textColumn(columns, 'host');
	let end = 0;
	return textColumn(columns, 'thread').map((name, id) => {
		const first = end;
		let period = 0;
		for (; end < owner.length && owner[end] === id; end++) period += tallies.period[end];
		return {
			id, first, end, period,
			event: event[id],
			name: isRest[id] ? 'other threads' : name,
			host: host[id],
			tid: unzigzag(tid[id]),
			isRest: isRest[id] === 1,
		};
	});
}

/** @returns {Promise<Profile>} */
export async function readProfile() {
	const columns = await readColumns();
	/** @type {Summary} */
	const summary = JSON.parse(textColumn(columns, 'summary')[0]);
	const tallies = readTallies(columns);
	const labels = readLabels(columns, summary.kinds);
	return { ...summary, labels, nodes: readNodes(columns), tracks: readTracks(columns, tallies), tallies };
}
