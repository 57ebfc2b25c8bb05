// The tree that the graph draws, upright or inverted, and where its boxes go. A box joins all the
// nodes that have the same labels on their way, and its children are only worked out when it is
// wide enough to be seen: so the cost follows the screen, not the profile.

/** @import { Profile } from './data.js' */
/** @import { Weights } from './weights.js' */

/**
 * @typedef {object} Box
 * @property {number} label
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} self
 * @property {number} total
 * @property {number} baseTotal
 * @property {number[]} states Its total by state. Empty unless it is wall-clock time.
 * @property {boolean} isWaker
 * @property {number[]} nodes Inverted: in pairs of where a stack has got to, and where it ends.
 * @property {Box[] | null} children Heaviest first.
 *
 * @typedef {{root: Box, childrenOf: (box: Box) => Box[]}} BoxTree
 * @typedef {{box: Box, x: number, width: number}} Place
 */

const LEAST_WIDTH = 0.5;

/** @param {number} label @param {Box | null} parent @returns {Box} */
function newBox(label, parent) {
	return { label, parent, depth: parent ? parent.depth + 1 : 0, self: 0, total: 0, baseTotal: 0, states: [], isWaker: false, nodes: [], children: null };
}

/** @param {Box} box @param {Weights} weights @param {'self' | 'total'} part @param {number} node */
function addStates(box, { states }, part, node) {
	for (let state = 0; state < states.length; state++) box.states[state] = (box.states[state] ?? 0) + states[state][part][node];
}

/** @param {Profile} profile @param {Weights} weights @param {Box} box @param {(node: number) => Box} childFor */
function findCallees({ nodes }, weights, box, childFor) {
	const { shown, base, isHidden } = weights;
	for (const parent of box.nodes) {
		// Steps into hidden nodes, and over the others.
		for (let node = parent + 1; node < nodes.end[parent]; node = isHidden[nodes.label[node]] ? node + 1 : nodes.end[node]) {
			if (!shown.total[node] && !base?.total[node]) continue;
			const child = childFor(node);
			child.nodes.push(node);
			child.self += shown.self[node];
			child.total += shown.total[node];
			child.baseTotal += base ? base.total[node] : 0;
			addStates(child, weights, 'total', node);
		}
	}
}

/** @param {Profile} profile @param {Weights} weights @param {Box} box @param {(node: number) => Box} childFor */
function findCallers({ nodes }, weights, box, childFor) {
	const { shown, base, caller, event } = weights;
	/** @param {number} node @param {number} leaf */
	function add(node, leaf) {
		const child = childFor(node);
		child.nodes.push(node, leaf);
		child.self += node === leaf ? shown.self[leaf] : 0;
		child.total += shown.self[leaf];
		child.baseTotal += base ? base.self[leaf] : 0;
		addStates(child, weights, 'self', leaf);
	}
	if (box.parent) {
		for (let i = 0; i < box.nodes.length; i += 2) {
			if (caller[box.nodes[i]] !== event.root) add(caller[box.nodes[i]], box.nodes[i + 1]);
		}
		return;
	}
	for (let leaf = event.root + 1; leaf < nodes.end[event.root]; leaf++) {
		if (shown.self[leaf] || base?.self[leaf]) add(leaf, leaf);
	}
}

/** @param {Profile} profile @param {Weights} weights @param {boolean} isInverted @returns {BoxTree} */
export function createBoxTree(profile, weights, isInverted) {
	const { label } = profile.nodes;
	const root = newBox(label[weights.event.root], null);
	Object.assign(root, { total: weights.shown.sum, baseTotal: weights.base?.sum ?? 0, nodes: [weights.event.root] });
	addStates(root, weights, 'total', weights.event.root);

	/** @param {Box} box */
	function childrenOf(box) {
		if (box.children) return box.children;
		/** @type {Map<number, Box>} */
		const found = new Map();
		(isInverted ? findCallers : findCallees)(profile, weights, box, (node) => {
			let child = found.get(label[node]);
			if (!child) found.set(label[node], (child = newBox(label[node], box)));
			if (weights.isWaker?.[node]) child.isWaker = true;
			return child;
		});
		box.nodes = [];
		box.children = [...found.values()].filter((child) => child.total).sort((a, b) => b.total - a.total || a.label - b.label);
		return box.children;
	}
	return { root, childrenOf };
}

/** A View's `zoom` for this box. @param {Box} box */
export function pathTo(box) {
	const labels = [];
	for (let at = box; at.parent; at = at.parent) labels.push(at.label);
	return labels.reverse().join('.');
}

/** The boxes with this label below `box` that have only `isBetween` ones on their way. @param {BoxTree} tree @param {Box} box @param {number} label @param {Uint8Array} isBetween */
function boxesBelow(tree, box, label, isBetween) {
	const found = [];
	for (const open = [box]; open.length;) {
		for (const child of tree.childrenOf(/** @type {Box} */ (open.pop()))) {
			if (child.label === label) found.push(child);
			else if (isBetween[child.label]) open.push(child);
		}
	}
	return found;
}

/**
 * Follows a path as far as it still leads. It may have frames that are now hidden, and lack some that
 * were hidden then; where that leaves a choice, the widest box is meant.
 * @param {BoxTree} tree @param {string} path @param {Uint8Array} isHidden @param {Uint8Array} wasHidden
 */
export function boxAt(tree, path, isHidden, wasHidden) {
	let boxes = [tree.root];
	for (const label of path ? path.split('.') : []) {
		if (isHidden[+label]) continue;
		const next = boxes.flatMap((box) => boxesBelow(tree, box, +label, wasHidden));
		if (!next.length) break;
		boxes = next;
	}
	return boxes.reduce((widest, box) => (box.total > widest.total ? box : widest));
}

/** Rows of places, with `zoomed` and its callers at full width. @param {BoxTree} tree @param {Box} zoomed @param {number} width */
export function layOut(tree, zoomed, width) {
	/** @type {Place[][]} */
	const rows = [];
	for (let box = /** @type {Box | null} */ (zoomed); box; box = box.parent) rows.push([{ box, x: 0, width }]);
	rows.reverse();
	for (const scale = width / zoomed.total; ;) {
		const row = [];
		for (let { box, x } of rows[rows.length - 1]) {
			for (const child of tree.childrenOf(box)) {
				if (child.total * scale < LEAST_WIDTH) break;
				row.push({ box: child, x, width: child.total * scale });
				x += child.total * scale;
			}
		}
		if (!row.length) return rows;
		rows.push(row);
	}
}
