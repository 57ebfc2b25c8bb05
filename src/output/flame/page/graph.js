// The flame graph's panel: scrolling, the pointer and the keys. The canvas is only as tall as what
// is in sight, so that stacks of any depth fit.

import { layOut, pathTo } from './boxes.js';
import { byId, onKeys, prepareCanvas, typedById } from './dom.js';
import { formatChange, formatPeriod, formatShare } from './format.js';
import { KIND_TITLES, ROW_HEIGHT, changeOfBox, findWidestChange, paintGraph, showLegend } from './graph_paint.js';
import { stateFigures } from './states.js';
import { hideTooltip, showTooltip } from './tooltip.js';
import { hidingSwitches } from './weights.js';

/** @import { Box, Place } from './boxes.js' */
/** @import { Picture } from './graph_paint.js' */
/** @import { Scene } from './scene.js' */
/** @import { Tip } from './tooltip.js' */
/** @import { ChangeView } from './view.js' */

const CALLERS_IN_SIGHT = 4; // After a zoom.

/** @param {Scene} scene @param {Box} box @returns {Tip} */
function describeBox(scene, box) {
	const { profile, weights, sums } = scene;
	const { name, kind, files, isCode } = profile.labels[box.label];
	const share = (/** @type {number} */ period) => formatShare(period, weights.shown.sum);
	const figure = (/** @type {number} */ period) => `${share(period)} · ${formatPeriod(weights.event, period)}`;
	/** @type {[string, string][]} */
	const figures = [['Total', figure(box.total)], ['Self', figure(box.self)], ...stateFigures(box.states)];
	const change = `${formatChange(changeOfBox(scene, box))} points`;
	if (weights.base && !weights.mismatch) {
		figures.push(['Base', `${formatShare(box.baseTotal, weights.base.sum)} · ${formatPeriod(weights.event, box.baseTotal)}`], ['Change', change]);
	}
	if (isCode) {
		figures.push(['All calls', `${share(sums.shown.total[box.label])} total, ${share(sums.shown.self[box.label])} self`], ['Kind', KIND_TITLES[kind]]);
	}
	if (isCode && weights.mismatch && weights.base && sums.base) {
		figures.push(['Base', `${formatShare(sums.base.self[box.label], weights.base.sum)} self in all calls`], ['Change', change]);
	}
	return { title: name, lines: files, figures };
}

export class Graph {
	canvas = typedById('graph', HTMLCanvasElement);
	scroller = byId('graph-scroller');
	/** @type {Picture} */
	picture = { rows: [], widestChange: 0 };
	/** The box that the keys act on. @type {Box | null} */
	cursor = null;
	/** Where the pointer is, while the tooltip follows it. @type {MouseEvent | null} */
	pointer = null;

	/** @param {Scene} scene @param {ChangeView} changeView */
	constructor(scene, changeView) {
		this.scene = scene;
		this.changeView = changeView;
		this.scroller.addEventListener('scroll', () => {
			this.paint();
			this.explain();
		});
		addEventListener('scroll', () => this.explain());
		new ResizeObserver(() => this.arrange()).observe(this.scroller);
		this.canvas.addEventListener('pointermove', (event) => {
			this.pointer = event;
			this.explain();
		});
		this.canvas.addEventListener('pointerleave', () => {
			this.pointer = null;
			hideTooltip();
		});
		this.canvas.addEventListener('click', (event) => this.zoomTo(this.placeUnder(event)?.box));
		this.canvas.addEventListener('focus', () => this.canvas.matches(':focus-visible') && this.moveTo(this.cursorPlace()));
		this.canvas.addEventListener('blur', () => {
			this.cursor = null;
			hideTooltip();
			this.paint();
		});
		onKeys(this.canvas, {
			ArrowLeft: () => this.moveAlong(-1),
			ArrowRight: () => this.moveAlong(1),
			ArrowUp: () => this.moveTo(this.placeOf(this.cursorPlace().box.parent)),
			ArrowDown: () => this.moveTo(this.placeOf(this.cursorPlace().box.children?.[0])),
			Enter: () => this.zoomTo(this.cursorPlace().box),
			Backspace: () => this.zoomTo(this.scene.zoomed.parent),
		});
	}

	/** @param {Scene} scene */
	show(scene) {
		const hasMoved = scene.zoomed !== this.scene.zoomed || !this.picture.rows.length;
		this.scene = scene;
		this.arrange();
		if (hasMoved) this.scroller.scrollTop = (scene.zoomed.depth - CALLERS_IN_SIGHT) * ROW_HEIGHT;
		if (this.cursor) this.moveTo(this.cursorPlace());
		else hideTooltip();
	}

	arrange() {
		const rows = layOut(this.scene.tree, this.scene.zoomed, this.canvas.clientWidth);
		this.picture = { rows, widestChange: findWidestChange(this.scene, rows) };
		showLegend(this.scene, this.picture);
		byId('graph-extent').style.height = `${rows.length * ROW_HEIGHT}px`;
		this.paint();
	}

	paint() {
		const height = Math.min(this.scroller.clientHeight, this.picture.rows.length * ROW_HEIGHT);
		const context = prepareCanvas(this.canvas, height);
		paintGraph(context, this.scene, this.picture, { top: Math.round(this.scroller.scrollTop), height, cursor: this.cursor });
	}

	/** @param {MouseEvent} event */
	placeUnder({ clientX, clientY }) {
		const { left, top } = this.canvas.getBoundingClientRect();
		const row = this.picture.rows[Math.floor((clientY - top + this.scroller.scrollTop) / ROW_HEIGHT)];
		return row?.find(({ x, width }) => x <= clientX - left && clientX - left < x + width);
	}

	/** @param {Box | null | undefined} box */
	placeOf(box) {
		return box ? this.picture.rows.at(box.depth)?.find((place) => place.box === box) : undefined;
	}

	cursorPlace() {
		return this.placeOf(this.cursor) ?? this.picture.rows[this.scene.zoomed.depth][0];
	}

	/** Gives the tooltip to the box that is under the pointer now, or else to the cursor's if it is in sight. */
	explain() {
		const place = this.pointer ? this.placeUnder(this.pointer) : this.placeOf(this.cursor);
		const { left, top, bottom } = this.canvas.getBoundingClientRect();
		const x = this.pointer?.clientX ?? left + (place?.x ?? 0);
		const y = this.pointer?.clientY ?? top + ((place?.box.depth ?? 0) + 0.5) * ROW_HEIGHT - this.scroller.scrollTop;
		if (place && top <= y && y < bottom) showTooltip(describeBox(this.scene, place.box), x, y);
		else hideTooltip();
	}

	/** @param {number} step */
	moveAlong(step) {
		const place = this.cursorPlace();
		const row = this.picture.rows[place.box.depth];
		this.moveTo(row[row.indexOf(place) + step]);
	}

	/** @param {Place | undefined} place */
	moveTo(place) {
		if (!place) return;
		this.cursor = place.box;
		this.pointer = null;
		const top = place.box.depth * ROW_HEIGHT;
		this.scroller.scrollTop = Math.max(Math.min(this.scroller.scrollTop, top), top + ROW_HEIGHT - this.scroller.clientHeight);
		this.paint();
		this.explain();
	}

	/** @param {Box | null | undefined} box */
	zoomTo(box) {
		if (!box) return;
		const { profile, view } = this.scene;
		const zoomLacks = box.parent ? hidingSwitches(profile, view).join('.') : '';
		this.changeView({ zoom: pathTo(box), zoomLacks, selected: profile.labels[box.label].isCode ? box.label : -1 });
	}
}
