// How the flame graph looks.

import { blend, byId, create, swatch } from './dom.js';
import { formatChange } from './format.js';
import { caption } from './names.js';
import { STATES, STATE_TITLES, longestState } from './states.js';
import { changeOfShare } from './weights.js';

/** @import { Box, Place } from './boxes.js' */
/** @import { Scene } from './scene.js' */

/** @typedef {{rows: Place[][], widestChange: number}} Picture */

export const ROW_HEIGHT = 19;
const TEXT_PADDING = 4;

/** @type {Record<string, string>} */
export const KIND_TITLES = {
	'user': 'User',
	'inlined': 'Inlined',
	'kernel': 'Kernel',
	'kernel-inlined': 'Kernel, inlined',
	'jit': 'JIT',
	'thread': 'Thread',
	'incomplete': 'Incomplete stack',
	'folded': 'Folded',
	'outside': 'Outside the runtime',
	'waker': 'The waker’s stack',
};

/** That of its call path, or else that of its function's own share. @param {Scene} scene @param {Box} box */
export function changeOfBox({ weights, sums }, box) {
	if (weights.mismatch && sums.base) return changeOfShare(weights, sums.shown.self[box.label], sums.base.self[box.label]);
	return changeOfShare(weights, box.total, box.baseTotal);
}

/** The change that gets the strongest colour. @param {Scene} scene @param {Place[][]} rows */
export function findWidestChange(scene, rows) {
	if (!scene.weights.base) return 0;
	const changes = rows.slice(scene.zoomed.depth).flat().map(({ box }) => Math.abs(changeOfBox(scene, box)));
	return changes.reduce((a, b) => Math.max(a, b), 0);
}

/** @param {Scene} scene @param {Picture} picture @param {Box} box */
function colourOfBox(scene, { widestChange }, box) {
	const { profile, theme, weights, matches } = scene;
	const { kind, isCode } = profile.labels[box.label];
	if (matches?.isMatch[box.label]) return theme('match');
	if (weights.base && kind !== 'incomplete') {
		const change = changeOfBox(scene, box);
		return blend(theme('same'), theme(change > 0 ? 'more' : 'less'), change && Math.min(1, Math.sqrt(Math.abs(change) / widestChange)));
	}
	const colour = box.isWaker ? 'waker' : isCode && box.states.length ? longestState(box.states) : kind;
	// Slightly paler by label, so that neighbours stand apart.
	return blend(theme(colour), theme('card'), isCode ? ((box.label * 7) % 11) / 50 : 0);
}

/** @param {CanvasRenderingContext2D} context @param {Place} place @param {number} y @param {number} inset */
function traceBox(context, { x, width }, y, inset) {
	const left = Math.round(x * devicePixelRatio) / devicePixelRatio;
	const right = Math.round((x + width) * devicePixelRatio) / devicePixelRatio - (width > 3 ? 1 : 0);
	context.beginPath();
	context.roundRect(left + inset, y + inset, right - left - 2 * inset, ROW_HEIGHT - 1 - 2 * inset, width > 8 ? 2.5 : 0);
}

/**
 * Paints the rows that are in sight.
 * @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Picture} picture
 * @param {{top: number, height: number, cursor: Box | null}} sight
 */
export function paintGraph(context, scene, picture, { top, height, cursor }) {
	const { profile, view, theme, matches, zoomed } = scene;
	context.font = `11px ${theme('mono')}`;
	const letterWidth = context.measureText('x').width;
	for (const row of picture.rows.slice(Math.floor(top / ROW_HEIGHT), Math.ceil((top + height) / ROW_HEIGHT))) {
		for (const place of row) {
			const { box } = place;
			const y = box.depth * ROW_HEIGHT - top;
			const isFaint = box.depth < zoomed.depth || (matches && !matches.isMatch[box.label]);
			context.globalAlpha = isFaint ? 0.45 : 1;
			context.fillStyle = colourOfBox(scene, picture, box);
			traceBox(context, place, y, 0);
			context.fill();
			const room = place.width - 2 * TEXT_PADDING;
			if (room >= 3 * letterWidth) {
				context.globalAlpha = isFaint ? 0.7 : 1;
				context.fillStyle = theme('box-text');
				context.fillText(caption(profile.labels[box.label], Math.floor(room / letterWidth)), place.x + TEXT_PADDING, y + ROW_HEIGHT / 2, room);
			}
			if (box === cursor || (box.label === view.selected && place.width > 3)) {
				context.globalAlpha = box === cursor ? 1 : 0.6;
				context.lineWidth = box === cursor ? 2 : 1;
				context.strokeStyle = theme('text');
				traceBox(context, place, y, context.lineWidth / 2);
				context.stroke();
			}
		}
	}
}

/** @param {Scene} scene @param {Picture} picture */
export function showLegend({ profile, weights, sums }, { widestChange }) {
	const hasOwnColour = profile.labels.filter((label, i) => sums.shown.total[i] && !(label.isCode && weights.states.length));
	const kinds = new Set([...hasOwnColour.map((label) => label.kind), ...STATES.filter((_, state) => weights.states[state]?.sum)]);
	const share = weights.mismatch ? 'own share of the function' : 'share';
	const changes = [['less', `Smaller ${share}`], ['same', 'Same'], ['more', `Larger ${share} than in the base; the strongest colours are ±${formatChange(widestChange).slice(1)} points`]];
	const keys = Object.entries({ ...STATE_TITLES, ...KIND_TITLES }).filter(([kind]) => kinds.has(kind) && (!weights.base || kind === 'incomplete'));
	byId('legend').replaceChildren(...[...(weights.base ? changes : []), ...keys].map(([colour, title]) => create('li', {}, swatch(colour), title)));
}
