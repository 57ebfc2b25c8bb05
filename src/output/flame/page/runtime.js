// "Runtime only" hides all code that no runtime made. A sample that this leaves no frame needs a box
// all the same, so the tree gets a spare node wherever a stack can start.

/** @import { Label, Profile } from './data.js' */

/** @type {Label} */
const OUTSIDE = { name: '[outside the runtime]', parts: ['[outside the runtime]'], spareScopes: 0, kind: 'outside', isCode: false, files: [] };

/** @param {Label} label */
export function isOutsideRuntime({ isCode, kind }) {
	return isCode && kind !== 'jit';
}

/** Its spare node directly follows it. @param {Label} label */
export function startsStacks({ kind }) {
	return kind === 'thread' || kind === 'incomplete';
}

/** @param {Profile} profile */
export function hasRuntime({ labels }) {
	return labels.at(-1) === OUTSIDE;
}

/** Does nothing unless there is code of both kinds. @param {Profile} profile */
export function addSpareNodes(profile) {
	const { labels, nodes: old, tallies, events } = profile;
	if (!labels.some((label) => label.kind === 'jit') || !labels.some(isOutsideRuntime)) return;
	const spareLabel = labels.push(OUTSIDE) - 1;
	const moved = new Int32Array(old.label.length + 1);
	old.label.forEach((label, node) => (moved[node + 1] = moved[node] + 1 + +startsStacks(labels[label])));
	const count = moved[old.label.length];
	const label = new Int32Array(count).fill(spareLabel);
	const parent = label.map((_, node) => node - 1);
	const end = label.map((_, node) => node + 1);
	const baseSelf = new Float64Array(old.baseSelf.length && count);
	old.label.forEach((_, node) => {
		label[moved[node]] = old.label[node];
		parent[moved[node]] = moved[old.parent[node]] ?? -1;
		end[moved[node]] = moved[old.end[node]];
	});
	old.baseSelf.forEach((period, node) => (baseSelf[moved[node]] = period));
	profile.nodes = { label, parent, end, baseSelf };
	tallies.node = tallies.node.map((node) => moved[node]);
	for (const event of events) event.root = moved[event.root];
}
