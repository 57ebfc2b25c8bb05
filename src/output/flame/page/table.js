// The table of functions, and the callers and callees of the selected one.

import { byId, create, onKeys, swatch } from './dom.js';
import { formatChange, formatCount, formatPeriod, formatShare } from './format.js';
import { sumNeighbours } from './functions.js';
import { changeOfShare } from './weights.js';

/** @import { Panel, Scene } from './scene.js' */
/** @import { ChangeView } from './view.js' */

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(label: number) => number} rank The largest comes first.
 * @property {(label: number) => HTMLElement} cell
 */

const ROWS_AT_A_TIME = 100;

/** @param {Scene} scene @param {string} key @param {string} title @param {Float64Array} periods @returns {Column} */
function shareColumn({ weights }, key, title, periods) {
	return {
		key, title,
		rank: (label) => periods[label],
		cell(label) {
			const share = formatShare(periods[label], weights.shown.sum);
			return create('td', { class: 'number', style: `--share: ${share}`, title: formatPeriod(weights.event, periods[label]) }, share);
		},
	};
}

/** Labels are numbered in the order of their names. @param {Scene} scene @returns {Column} */
function nameColumn({ profile }) {
	return {
		key: 'name', title: 'Function',
		rank: (label) => -label,
		cell(label) {
			const { name, shortName, kind, files } = profile.labels[label];
			return create('td', { class: 'name', title: [name, ...files].join('\n') }, swatch(kind), shortName);
		},
	};
}

/** @param {Scene} scene @returns {Column[]} */
function tableColumns(scene) {
	const { shown, base } = scene.sums;
	const columns = [shareColumn(scene, 'self', 'Self', shown.self), shareColumn(scene, 'total', 'Total', shown.total)];
	if (base) {
		const rank = (/** @type {number} */ label) => changeOfShare(scene.weights, shown.self[label], base.self[label]);
		columns.push({ key: 'change', title: 'Δ Self', rank, cell: (label) => create('td', { class: 'number' }, formatChange(rank(label))) });
	}
	return [...columns, nameColumn(scene)];
}

/** Keeps the focus on the same label, if it was in `body`. @param {HTMLElement} body @param {number[]} labels @param {Column[]} columns @param {number} selected */
function fillRows(body, labels, columns, selected) {
	const focused = body.contains(document.activeElement) ? document.activeElement?.getAttribute('data-label') : null;
	const rows = labels.map((label) =>
		create('tr', { 'tabindex': '-1', 'data-label': `${label}`, 'aria-current': `${label === selected}` }, ...columns.map((column) => column.cell(label))));
	body.replaceChildren(...rows);
	const entrance = rows.at(Math.max(0, labels.indexOf(focused ? +focused : selected)));
	entrance?.setAttribute('tabindex', '0');
	if (focused) entrance?.focus({ preventScroll: true });
}

/** @param {Scene} scene */
function showDetails(scene) {
	const { profile, view, weights } = scene;
	const label = profile.labels[view.selected];
	byId('details').hidden = !label;
	if (!label) return;
	byId('selected').textContent = label.name;
	byId('selected-files').textContent = label.files.join('\n');
	for (const [id, periods] of Object.entries(sumNeighbours(profile, weights, view.selected))) {
		const labels = [...periods.keys()].filter((other) => periods[other]).sort((a, b) => periods[b] - periods[a]);
		fillRows(byId(id), labels, [shareColumn(scene, id, id, periods), nameColumn(scene)], -1);
	}
}

/** @param {HTMLElement} body @param {ChangeView} changeView */
function makeRowsSelectable(body, changeView) {
	const rowOf = (/** @type {Event} */ { target }) => (target instanceof Element ? target.closest('tr') : null);
	const focus = (/** @type {Element | null | undefined} */ row) => row instanceof HTMLElement && row.focus();
	/** @param {Event} event */
	function select(event) {
		const label = rowOf(event)?.dataset.label;
		if (label) changeView({ selected: +label });
	}
	body.addEventListener('click', select);
	onKeys(body, {
		Enter: select,
		Escape: () => changeView({ selected: -1 }),
		ArrowUp: (event) => focus(rowOf(event)?.previousElementSibling),
		ArrowDown: (event) => focus(rowOf(event)?.nextElementSibling),
	});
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
	buttons[focused]?.focus();
}

/** @param {ChangeView} changeView @returns {Panel} */
export function createTable(changeView) {
	let rowCount = ROWS_AT_A_TIME;
	for (const id of ['functions', 'callers', 'callees']) makeRowsSelectable(byId(id), changeView);
	byId('more').addEventListener('click', () => {
		rowCount *= 3;
		changeView({}, { isMinor: true });
	});
	return (scene) => {
		const { profile, view, sums, matches } = scene;
		const columns = tableColumns(scene);
		const sorted = columns.find((column) => column.key === view.sort) ?? columns[0];
		const isListed = (/** @type {number} */ label) =>
			(profile.labels[label].isCode || profile.labels[label].kind === 'folded') &&
			(sums.shown.total[label] || sums.base?.total[label]) && (!matches || matches.isMatch[label]);
		const labels = [...profile.labels.keys()].filter(isListed);
		labels.sort((a, b) => (view.reversed ? -1 : 1) * (sorted.rank(b) - sorted.rank(a)));
		showHeadings(scene, columns, sorted, changeView);
		fillRows(byId('functions'), labels.slice(0, rowCount), columns, view.selected);
		byId('function-count').textContent = formatCount(labels.length) + (matches ? ' matching' : '');
		byId('more').hidden = labels.length <= rowCount;
		showDetails(scene);
	};
}
