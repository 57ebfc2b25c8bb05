// The one tooltip of the page. Screen readers announce it.

import { byId, create } from './dom.js';

/** @typedef {{title: string, lines: string[], figures: [string, string][]}} Tip */

const TIP_OFFSET = 14;

/** Beside a point of the window, wherever there is room. @param {Tip} tip @param {number} x @param {number} y */
export function showTooltip({ title, lines, figures }, x, y) {
	const tooltip = byId('tooltip');
	tooltip.replaceChildren(
		create('h3', {}, title),
		...lines.map((line) => create('p', {}, line)),
		create('dl', {}, ...figures.flatMap(([name, value]) => [create('dt', {}, name), create('dd', {}, value)])),
	);
	tooltip.hidden = false;
	const { width, height } = tooltip.getBoundingClientRect();
	const fitsBelow = y + TIP_OFFSET + height < innerHeight;
	tooltip.style.left = `${Math.max(0, Math.min(x + TIP_OFFSET, innerWidth - width - TIP_OFFSET))}px`;
	tooltip.style.top = `${fitsBelow ? y + TIP_OFFSET : Math.max(0, y - TIP_OFFSET - height)}px`;
}

export function hideTooltip() {
	byId('tooltip').hidden = true;
}
