// Which functions a search means, and how much of the samples they are in.

import { hasText } from './names.js';

/** @import { Box } from './boxes.js' */
/** @import { Profile } from './data.js' */
/** @import { Weights } from './weights.js' */

/**
 * @typedef {object} Matches
 * @property {Uint8Array} isMatch By label.
 * @property {boolean} isPattern No name has the text itself.
 * @property {Uint8Array} hasMatch By node: whether its stack has one that is shown.
 * @property {number} period
 */

/** Names are full of characters that mean something in a pattern, so the text itself comes first. @param {Profile} profile @param {string} text */
function matchLabels({ labels }, text) {
	const ignoresCase = text === text.toLowerCase();
	const fold = (/** @type {string} */ name) => (ignoresCase ? name.toLowerCase() : name);
	const isMatch = Uint8Array.from(labels, (label) => +(label.kind !== 'event' && hasText(label, text, fold)));
	// As a pattern, the name of a binary that did not run would match any of its letters.
	if (isMatch.includes(1) || /^\[[^\]]*\]$/.test(text)) return { isMatch, isPattern: false };
	try {
		const pattern = new RegExp(text, ignoresCase ? 'i' : '');
		return { isMatch: isMatch.map((_, i) => +(labels[i].kind !== 'event' && pattern.test(labels[i].name))), isPattern: true };
	} catch {
		return /[([\\]/.test(text) ? null : { isMatch, isPattern: false };
	}
}

/**
 * Text without capitals ignores case. Null if it is empty, or looks like half a regular expression.
 * @param {Profile} profile @param {Weights} weights @param {string} text @returns {Matches | null}
 */
export function findMatches(profile, { event, shown, isHidden }, text) {
	const found = text && matchLabels(profile, text);
	if (!found) return null;
	const { label, parent, end } = profile.nodes;
	const hasMatch = new Uint8Array(label.length);
	let period = 0;
	for (let node = event.root + 1; node < end[event.root]; node++) {
		hasMatch[node] = hasMatch[parent[node]] || (isHidden[label[node]] ? 0 : found.isMatch[label[node]]);
		period += hasMatch[node] * shown.self[node];
	}
	return { ...found, hasMatch, period };
}

/** The part of `matches.period` that is in a box. @param {Profile} profile @param {Weights} weights @param {Matches} matches @param {Box} box @param {boolean} isInverted */
export function periodInBox({ nodes }, { event, shown, caller }, { hasMatch }, box, isInverted) {
	/** Innermost first. @type {number[]} */
	const path = [];
	for (let at = box; at.parent; at = at.parent) path.push(at.label);
	if (isInverted) path.reverse();
	/** Where the path leads from a node towards the root, or -1. @param {number} node */
	const follow = (node) => path.reduce((at, label) => (at >= 0 && nodes.label[at] === label ? caller[at] : -1), node);
	let period = 0;
	for (let node = event.root + 1, endOfBox = 0; node < nodes.end[event.root]; node++) {
		if (nodes.label[node] === path[0] && node >= endOfBox) {
			const top = follow(node);
			if (isInverted ? top >= 0 : top === event.root) endOfBox = isInverted ? node + 1 : nodes.end[node];
		}
		if (node < endOfBox) period += hasMatch[node] * shown.self[node];
	}
	return period;
}
