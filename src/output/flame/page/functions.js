// Sums by function. A sample counts once in each, however often recursion repeats it.

import { findSelfLabels } from './states.js';

/** @import { Profile } from './data.js' */
/** @import { Side, Weights } from './weights.js' */

/**
 * @typedef {{self: Float64Array, total: Float64Array}} Sums By label.
 * @typedef {{shown: Sums, base: Sums | null}} FunctionSums
 */

/**
 * Returns a function that adds a node's total under a key, unless a node above it was added there.
 * Nodes must come in order.
 * @param {Profile} profile @param {Side} side @param {Float64Array} sums
 */
function outermostAdder({ nodes }, side, sums) {
	const countedUpTo = new Int32Array(sums.length);
	return (/** @type {number} */ key, /** @type {number} */ node) => {
		if (node < countedUpTo[key]) return;
		countedUpTo[key] = nodes.end[node];
		sums[key] += side.total[node];
	};
}

/** @param {Profile} profile @param {Weights} weights @returns {FunctionSums} */
export function sumFunctions(profile, weights) {
	const { event, shown, base } = weights;
	const selfLabel = findSelfLabels(profile, weights);
	const { label, end } = profile.nodes;
	/** @param {Side} side */
	function sumSide(side) {
		const self = new Float64Array(profile.labels.length);
		const total = new Float64Array(profile.labels.length);
		const add = outermostAdder(profile, side, total);
		for (let node = event.root; node < end[event.root]; node++) {
			self[selfLabel[node]] += side.self[node];
			add(label[node], node);
		}
		return { self, total };
	}
	return { shown: sumSide(shown), base: base && sumSide(base) };
}

/** The periods in which each label called `wanted`, or was called by it. @param {Profile} profile @param {Weights} weights @param {number} wanted */
export function sumNeighbours(profile, { event, shown, caller }, wanted) {
	const { label, end } = profile.nodes;
	const callers = new Float64Array(profile.labels.length);
	const callees = new Float64Array(profile.labels.length);
	const addCaller = outermostAdder(profile, shown, callers);
	const addCallee = outermostAdder(profile, shown, callees);
	for (let node = event.root + 1; node < end[event.root]; node++) {
		if (!shown.total[node]) continue;
		if (label[node] === wanted && caller[node] !== event.root) addCaller(label[caller[node]], node);
		if (label[caller[node]] === wanted) addCallee(label[node], node);
	}
	return { callers, callees };
}

/** On either side. @param {FunctionSums} sums @param {number} label */
export function hasSamples({ shown, base }, label) {
	return Boolean(shown.total[label] || base?.total[label]);
}
