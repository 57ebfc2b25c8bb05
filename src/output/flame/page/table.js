// The table of functions. It gets more rows as it is scrolled.

import { byId, create } from './dom.js';
import { formatChange, formatCount } from './format.js';
import { hasSamples } from './functions.js';
import { fillRows, makeRowsSelectable, nameColumn, shareColumn } from './rows.js';
import { changeOfShare } from './weights.js';

/** @import { Column } from './rows.js' */
/** @import { Panel, Scene } from './scene.js' */
/** @import { ChangeView } from './view.js' */

const FIRST_ROWS = 100;
const LAST_RANK_SOUGHT = 2000; // To reach a selected row beyond it would take too many rows.

/** @param {Scene} scene @returns {Column[]} */
function tableColumns(scene) {
	const { shown, base } = scene.sums;
	const columns = [shareColumn(scene, 'self', 'Self', shown.self), shareColumn(scene, 'total', 'Total', shown.total)];
	if (base) {
		const rank = (/** @type {number} */ label) => changeOfShare(scene.weights, shown.self[label], base.self[label]);
		columns.push({ key: 'change', title: 'Δ Self', rank, cell: (label) => create('td', { class: 'number' }, formatChange(rank(label))) });
	}
	return [...columns, nameColumn(scene, byId('table-scroller'), columns.length)];
}

/** @param {Scene} scene @param {Column[]} columns @param {Column} sorted @param {ChangeView} changeView */
function showHeadings({ view }, columns, sorted, changeView) {
	const focused = document.activeElement?.closest('th')?.cellIndex ?? -1;
	const buttons = columns.map((column) => {
		const button = create('button', {}, column.title);
		button.addEventListener('click', () => changeView({ sort: column.key, reversed: column === sorted && !view.reversed }));
		return button;
	});
	const order = view.reversed === (sorted.key === 'name') ? 'descending' : 'ascending';
	byId('columns').replaceChildren(...buttons.map((button, i) => create('th', columns[i] === sorted ? { 'aria-sort': order } : {}, button)));
	buttons[focused]?.focus({ preventScroll: true });
}

/** @param {Scene} scene @param {number} leastRows @param {ChangeView} changeView @returns {boolean} Whether there are more. */
function showTable(scene, leastRows, changeView) {
	const { profile, view, sums, matches } = scene;
	const columns = tableColumns(scene);
	const sorted = columns.find((column) => column.key === view.sort) ?? columns[0];
	const isListed = (/** @type {number} */ label) =>
		(profile.labels[label].isCode || ['folded', 'outside'].includes(profile.labels[label].kind)) &&
		hasSamples(sums, label) && (!matches || matches.isMatch[label]);
	const labels = [...profile.labels.keys()].filter(isListed);
	labels.sort((a, b) => (view.reversed ? -1 : 1) * (sorted.rank(b) - sorted.rank(a)));
	showHeadings(scene, columns, sorted, changeView);
	const rank = labels.indexOf(view.selected);
	const rowCount = Math.max(leastRows, FIRST_ROWS, rank < LAST_RANK_SOUGHT ? rank + FIRST_ROWS / 2 : 0);
	fillRows(byId('functions'), labels.slice(0, rowCount), columns, view.selected);
	byId('function-count').textContent = formatCount(labels.length) + (matches ? ' matching' : '');
	byId('no-rows').hidden = labels.length > 0;
	byId('no-rows').textContent = scene.weights.shown.sum ? 'No function matches.' : 'No function ran.';
	return labels.length > rowCount;
}

/** Comes after the details' panel, which may take its room. @param {Scene} scene @param {ChangeView} changeView @returns {Panel} */
export function createTable(scene, changeView) {
	const scroller = byId('table-scroller');
	let hasMore = false;
	let selected = -1;
	makeRowsSelectable(byId('functions'), changeView);
	scroller.addEventListener('scroll', () => {
		if (hasMore && scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) hasMore = showTable(scene, 2 * byId('functions').childElementCount, changeView);
	});
	return (next) => {
		const hasNewOrder = /** @type {const} */ (['sort', 'reversed', 'search']).some((key) => next.view[key] !== scene.view[key]);
		scene = next;
		if (hasNewOrder) byId('functions').replaceChildren();
		hasMore = showTable(scene, byId('functions').childElementCount, changeView);
		if (hasNewOrder) scroller.scrollTop = 0;
		if (selected !== scene.view.selected) byId('functions').querySelector('[aria-current="true"]')?.scrollIntoView({ block: 'nearest' });
		selected = scene.view.selected;
	};
}
