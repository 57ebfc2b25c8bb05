// Rows of functions, as the table and the lists of callers and callees have them.

import { create, onKeys, swatch } from './dom.js';
import { formatPeriod, formatShare } from './format.js';
import { distinctName } from './names.js';

/** @import { Scene } from './scene.js' */
/** @import { ChangeView } from './view.js' */

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(label: number) => number} rank The largest comes first.
 * @property {(label: number) => HTMLElement} cell
 */

// In pixels, as in style.css.
const NUMBER_WIDTH = 64;
const NAME_MARGINS = 31;
const NAME_FONT_SIZE = 11.5;

/** @param {Scene} scene @param {string} key @param {string} title @param {Float64Array} periods @returns {Column} */
export function shareColumn({ weights }, key, title, periods) {
	return {
		key, title,
		rank: (label) => periods[label],
		cell(label) {
			const share = formatShare(periods[label], weights.shown.sum);
			return create('td', { class: 'number', style: `--share: ${share}`, title: formatPeriod(weights.event, periods[label]) }, share);
		},
	};
}

/** Labels are numbered in the order of their names. @param {Scene} scene @param {HTMLElement} scroller @param {number} numberColumns @returns {Column} */
export function nameColumn({ profile, theme, weights }, scroller, numberColumns) {
	const context = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));
	context.font = `${NAME_FONT_SIZE}px ${theme('mono')}`;
	const letters = Math.floor((scroller.clientWidth - numberColumns * NUMBER_WIDTH - NAME_MARGINS) / context.measureText('x').width);
	return {
		key: 'name', title: 'Function',
		rank: (label) => -label,
		cell(id) {
			const label = profile.labels[id];
			// A line is best broken after a scope.
			const parts = distinctName(label, letters).split(/(?<=::)/).flatMap((part) => [create('wbr', {}), part]).slice(1);
			// In wall-clock time, colours stand for states.
			const colour = label.isCode && weights.states.length ? 'thread' : label.kind;
			return create('td', { class: 'name', title: [label.name, ...label.files].join('\n') }, swatch(colour), ...parts);
		},
	};
}

/** The row that Tab reaches. @param {HTMLElement} body @returns {HTMLElement | null} */
export function entranceOf(body) {
	return body.querySelector('[tabindex="0"]');
}

/** Keeps the focus on the same label, if it was in `body`. @param {HTMLElement} body @param {number[]} labels @param {Column[]} columns @param {number} selected */
export function fillRows(body, labels, columns, selected) {
	const hadFocus = body.contains(document.activeElement);
	const last = +(entranceOf(body)?.dataset.label ?? -1);
	const rows = labels.map((label) =>
		create('tr', { 'tabindex': '-1', 'data-label': `${label}`, 'aria-current': `${label === selected}` }, ...columns.map((column) => column.cell(label))));
	body.replaceChildren(...rows);
	const entrance = rows.at(Math.max(0, labels.indexOf(hadFocus ? last : selected)));
	entrance?.setAttribute('tabindex', '0');
	if (hadFocus) entrance?.focus({ preventScroll: true });
}

/** @param {HTMLElement} body @param {ChangeView} changeView */
export function makeRowsSelectable(body, changeView) {
	const rowOf = (/** @type {Event} */ { target }) => (target instanceof Element ? target.closest('tr') : null);
	const focus = (/** @type {Element | null | undefined} */ row) => row instanceof HTMLElement && row.focus();
	/** @param {Event} event */
	function select(event) {
		const label = rowOf(event)?.dataset.label;
		if (label) changeView({ selected: +label });
	}
	body.addEventListener('click', select);
	body.addEventListener('focusin', (event) => {
		entranceOf(body)?.setAttribute('tabindex', '-1');
		rowOf(event)?.setAttribute('tabindex', '0');
	});
	onKeys(body, {
		Enter: select,
		ArrowUp: (event) => focus(rowOf(event)?.previousElementSibling),
		ArrowDown: (event) => focus(rowOf(event)?.nextElementSibling),
	});
}
