// All that follows from the profile and a view. Each step is redone only if its inputs changed.

import { boxAt, createBoxTree } from './boxes.js';
import { readTheme } from './dom.js';
import { sumFunctions } from './functions.js';
import { findMatches } from './search.js';
import { findHidden, weigh } from './weights.js';

/** @import { Box, BoxTree } from './boxes.js' */
/** @import { Profile } from './data.js' */
/** @import { Theme } from './dom.js' */
/** @import { FunctionSums } from './functions.js' */
/** @import { Matches } from './search.js' */
/** @import { View } from './view.js' */
/** @import { Weights } from './weights.js' */

/**
 * @typedef {object} Scene
 * @property {Profile} profile
 * @property {View} view
 * @property {Theme} theme
 * @property {Weights} weights
 * @property {FunctionSums} sums
 * @property {BoxTree} tree
 * @property {Box} zoomed
 * @property {Matches | null} matches
 *
 * @typedef {(scene: Scene) => void} Panel Shows a scene.
 */

/** @type {(keyof View)[]} */
const WEIGHT_KEYS = ['event', 'thread', 'track', 'from', 'to', 'inlined', 'names', 'runtime'];

/** @param {Profile} profile @param {View} view @param {Scene | null} last @returns {Scene} */
export function composeScene(profile, view, last) {
	const same = last && WEIGHT_KEYS.every((key) => view[key] === last.view[key]) ? last : null;
	const weights = same?.weights ?? weigh(profile, view);
	const tree = same?.view.inverted === view.inverted ? same.tree : createBoxTree(profile, weights, view.inverted);
	return {
		profile, view, weights, tree,
		theme: readTheme(),
		sums: same?.sums ?? sumFunctions(profile, weights),
		zoomed: boxAt(tree, view.zoom, weights.isHidden, findHidden(profile, view.zoomLacks.split('.'))),
		matches: same?.view.search === view.search ? same.matches : findMatches(profile, weights, view.search),
	};
}
