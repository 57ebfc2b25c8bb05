// Weighs the call tree for a choice of event, threads and time.

import { hasRuntime, isOutsideRuntime, startsStacks } from './runtime.js';
import { STATES, findWakerNodes, hasStates } from './states.js';
import { admitsTrack, chosenEvent, chosenSlots, tracksOfEvent } from './view.js';

/** @import { Label, Profile, ProfileEvent } from './data.js' */
/** @import { View } from './view.js' */

/**
 * @typedef {object} Side Periods by node. A hidden node has none: its own are its caller's.
 * @property {Float64Array} self
 * @property {Float64Array} total
 * @property {number} sum
 *
 * @typedef {object} Weights
 * @property {ProfileEvent} event
 * @property {Uint8Array} isHidden By label.
 * @property {Int32Array} caller The nearest node above that is not hidden.
 * @property {Side} shown
 * @property {Side | null} base
 * @property {Side[]} states The parts of `shown`, by state. Empty unless it is wall-clock time.
 * @property {Uint8Array | null} isWaker By node, for wall-clock time.
 * @property {number} samples
 * @property {string} mismatch Why call paths cannot be compared with the base's, if so.
 */

/** What each switch can hide. @type {Record<string, (label: Label) => boolean>} */
const HIDDEN_BY = {
	inlined: ({ kind }) => kind.endsWith('inlined'),
	names: ({ kind }) => kind === 'thread',
	runtime: isOutsideRuntime,
};

/** @param {Profile} profile @param {View} view */
export function hidingSwitches(profile, view) {
	return [view.inlined ? '' : 'inlined', view.names ? '' : 'names', view.runtime && hasRuntime(profile) ? 'runtime' : ''].filter(Boolean);
}

/** By label. @param {Profile} profile @param {string[]} switches */
export function findHidden({ labels }, switches) {
	const tests = Object.keys(HIDDEN_BY).filter((key) => switches.includes(key)).map((key) => HIDDEN_BY[key]);
	return Uint8Array.from(labels, (label) => +tests.some((hides) => hides(label)));
}

/** @param {Profile} profile @param {View} view */
function chosenThreadName(profile, view) {
	return profile.tracks[view.track]?.name ?? view.thread;
}

/** @param {Profile} profile @param {View} view */
function findMismatch(profile, view) {
	const { starts } = chosenEvent(profile, view);
	const name = chosenThreadName(profile, view);
	if (starts?.framesDiffer || starts?.threads.includes(name)) return 'its stacks start at other frames, as happens when one side has DWARF stacks and the other frame pointers';
	return starts?.namesDiffer && view.names && !name ? 'its threads have other names' : '';
}

/** By node: the spare one that takes its samples, if all code on the way to it is hidden. Otherwise 0. @param {Profile} profile @param {ProfileEvent} event @param {Uint8Array} isHidden */
function findSpares({ labels, nodes: { label, parent, end } }, { root }, isHidden) {
	const spare = new Int32Array(label.length);
	for (let node = root + 1; node < end[root]; node++) {
		if (startsStacks(labels[label[node]])) spare[node] = node + 1;
		else if (isHidden[label[node]]) spare[node] = spare[parent[node]];
	}
	return spare;
}

/** @param {Profile} profile @param {View} view */
function addTallies(profile, view) {
	const { slot, node, period, samples, state } = profile.tallies;
	const slots = chosenSlots(profile, view) ?? { first: 0, end: 2 ** 30 };
	const self = new Float64Array(profile.nodes.label.length);
	const states = hasStates(profile) ? STATES.map(() => new Float64Array(self.length)) : [];
	let count = 0;
	for (const track of tracksOfEvent(profile, view)) {
		if (!admitsTrack(view, track)) continue;
		for (let i = track.first; i < track.end && slot[i] < slots.end; i++) {
			if (slot[i] < slots.first) continue;
			self[node[i]] += period[i];
			if (states.length) states[state[i]][node[i]] += period[i];
			count += samples[i];
		}
	}
	return { self, states, count };
}

/** The base has no tracks, so a choice of threads goes by name. @param {Profile} profile @param {View} view */
function selectBase(profile, view) {
	const { label, end, baseSelf } = profile.nodes;
	const { root } = chosenEvent(profile, view);
	const name = chosenThreadName(profile, view);
	const self = new Float64Array(baseSelf.length);
	for (let thread = root + 1; thread < end[root]; thread = end[thread]) {
		if (!name || profile.labels[label[thread]].name === name) self.set(baseSelf.subarray(thread, end[thread]), thread);
	}
	return self;
}

/** @param {Profile} profile @param {View} view @returns {Weights} */
export function weigh(profile, view) {
	const { label, parent, end } = profile.nodes;
	const event = chosenEvent(profile, view);
	const switches = hidingSwitches(profile, view);
	const isHidden = findHidden(profile, switches);
	const spare = switches.includes('runtime') ? findSpares(profile, event, isHidden) : null;
	const caller = new Int32Array(label.length);
	for (let node = event.root + 1; node < end[event.root]; node++) {
		caller[node] = isHidden[label[parent[node]]] ? caller[parent[node]] : parent[node];
	}

	/** @param {Float64Array} self @returns {Side} */
	function sumUp(self) {
		const total = new Float64Array(self.length);
		spare?.forEach((to, node) => {
			if (!to) return;
			self[to] += self[node];
			self[node] = 0;
		});
		for (let node = end[event.root] - 1; node > event.root; node--) {
			if (isHidden[label[node]]) {
				self[caller[node]] += self[node];
				self[node] = 0;
			} else {
				total[node] += self[node];
				total[caller[node]] += total[node];
			}
		}
		total[event.root] += self[event.root];
		return { self, total, sum: total[event.root] };
	}

	const { self, states, count } = addTallies(profile, view);
	const base = profile.base === null ? null : sumUp(selectBase(profile, view));
	return {
		event, isHidden, caller,
		shown: sumUp(self),
		base: base?.sum ? base : null,
		states: states.map(sumUp),
		isWaker: states.length ? findWakerNodes(profile) : null,
		samples: count,
		mismatch: base?.sum ? findMismatch(profile, view) : '',
	};
}

/** By how much a share has grown since the base. @param {Weights} weights @param {number} period @param {number} basePeriod */
export function changeOfShare({ shown, base }, period, basePeriod) {
	return base && shown.sum ? period / shown.sum - basePeriod / base.sum : 0;
}
