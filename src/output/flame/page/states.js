// The states of threads, in a profile of wall-clock time.

import { formatDuration, formatShare } from './format.js';

/** @import { Profile } from './data.js' */
/** @import { Weights } from './weights.js' */

/** As in src/base/code/thread_state.h. Each is also a kind of label and a colour. */
export const STATES = ['running', 'runnable', 'sleeping', 'uninterruptible', 'sleeping-unsplit', 'uninterruptible-unsplit', 'sleeping-unmeasured', 'uninterruptible-unmeasured', 'unknown'];

/** @type {Record<string, string>} */
export const STATE_TITLES = {
	running: 'Running',
	runnable: 'Waiting for a CPU',
	sleeping: 'Sleeping',
	uninterruptible: 'Uninterruptible',
	'sleeping-unsplit': 'Sleeping or waiting for a CPU',
	'uninterruptible-unsplit': 'Uninterruptible or waiting for a CPU',
	'sleeping-unmeasured': 'Sleeping for an unmeasured time',
	'uninterruptible-unmeasured': 'Uninterruptible for an unmeasured time',
	unknown: 'Unknown',
};

/** @param {Profile} profile */
export function hasStates({ tallies }) {
	return tallies.state.length > 0;
}

/** @param {number[]} times By state. */
export function longestState(times) {
	return STATES[times.indexOf(Math.max(...times))];
}

/** For a tooltip. @param {number[]} times By state. @returns {[string, string][]} */
export function stateFigures(times) {
	const sum = times.reduce((a, b) => a + b, 0);
	return times.flatMap((time, state) => (time ? [[STATE_TITLES[STATES[state]], `${formatShare(time, sum)} · ${formatDuration(time)}`]] : []));
}

// As in src/profile/waits/waiting_code.c.
const MOST_NAMELESS_FRAMES = 3;

/** The node's label. One without a symbol yields to a near caller in its binary that has one. @param {Profile} profile @param {number} node */
function namedLabel({ labels, nodes: { label, parent } }, node) {
	const binary = labels[label[node]].files.at(-1);
	for (let at = node, level = 0; at >= 0 && level <= MOST_NAMELESS_FRAMES; at = parent[at], level++) {
		const { name, files } = labels[label[at]];
		if (files.at(-1) !== binary) break;
		if (!/\+0x[0-9a-f]+$/.test(name)) return label[at];
	}
	return label[node];
}

const PROGRAM_RANK = 3;

/** A wait goes to its innermost frame of the highest rank: the program's, a runtime's or the kernel's. @param {Profile['labels'][number]} label */
function rankOf({ kind, isCode, isOfRuntime }) {
	if (!isCode) return 0;
	if (kind.startsWith('kernel')) return 1;
	return isOfRuntime ? 2 : PROGRAM_RANK;
}

/** By node: the label whose self time it is. For a wait, that is the code that waited. @param {Profile} profile @param {Weights} weights */
export function findSelfLabels(profile, { event, isHidden, states }) {
	const { labels, nodes: { label, parent, end } } = profile;
	if (!states.length) return label;
	const own = label.slice();
	const waiter = new Int32Array(label.length);
	const rank = new Uint8Array(label.length);
	for (let node = event.root + 1; node < end[event.root];) {
		const { kind } = labels[label[node]];
		const ownRank = isHidden[label[node]] ? 0 : rankOf(labels[label[node]]);
		rank[node] = Math.max(ownRank, rank[parent[node]]);
		waiter[node] = ownRank === rank[node] ? node : waiter[parent[node]];
		if (STATES.includes(kind)) {
			const named = rank[node] === PROGRAM_RANK ? namedLabel(profile, waiter[node]) : label[waiter[node]];
			own.fill(isHidden[named] ? label[waiter[node]] : named, node, end[node]);
		}
		node = STATES.includes(kind) ? end[node] : node + 1;
	}
	return own;
}

/** By node: whether it is in a waker's stack. @param {Profile} profile */
export function findWakerNodes({ labels, nodes: { label, end } }) {
	const isWaker = new Uint8Array(label.length);
	for (let node = 0; node < label.length; node++) {
		if (labels[label[node]].kind === 'waker') isWaker.fill(1, node, end[node]);
	}
	return isWaker;
}
