// Samples over time, a lane for each thread. Dragging chooses a range; a lane's name, its thread.

import { blend, byId, onKeys, prepareCanvas, typedById } from './dom.js';
import { formatDuration, formatPeriod, formatRange } from './format.js';
import { STATES, hasStates, stateFigures } from './states.js';
import { ALL_THREADS, choicesByName, choicesByTrack, isChosen, threadChoice } from './threads.js';
import { hideTooltip, showTooltip } from './tooltip.js';
import { admitsTrack, chosenSlots, tracksOfEvent } from './view.js';

/** @import { Profile, Track } from './data.js' */
/** @import { Scene } from './scene.js' */
/** @import { ThreadChoice } from './threads.js' */
/** @import { ChangeView, View } from './view.js' */

/** @typedef {{first: number, end: number}} Slots */

const MOST_LANES = 10;
// Threads of one name seldom wait at the same time, so their states go apart unless they are many.
const MOST_LANES_OF_STATES = 20;
const MOST_TRACKS_APART = 100;
const KEY_STEPS = 20;
// In pixels.
const NAME_WIDTH = 140;
const LEAST_CELL_WIDTH = 6;
const AXIS_HEIGHT = 22;
const LEAST_TICK_DISTANCE = 80;

/** What is chosen always has a lane to itself. @param {Track[]} tracks @param {View} view @param {boolean} areApart */
function chooseLanes(tracks, view, areApart) {
	const most = areApart ? MOST_LANES_OF_STATES : MOST_LANES;
	if (tracks.length <= most) return choicesByTrack(tracks);
	const single = choicesByTrack(tracks).filter((lane) => isChosen(lane, view) && view.track >= 0);
	const lanes = areApart ? choicesByTrack(tracks) : [...single, ...choicesByName(tracks.filter((track) => track.id !== view.track))];
	if (lanes.length <= most) return lanes;
	const keeps = (/** @type {ThreadChoice} */ lane, /** @type {number} */ i) => i < most - 1 || isChosen(lane, view);
	const rest = lanes.filter((lane, i) => !keeps(lane, i)).flatMap((lane) => lane.tracks);
	return [...lanes.filter(keeps), threadChoice('all others', rest, ALL_THREADS)];
}

/** @param {Profile} profile @param {ThreadChoice} lane @param {number} slotsPerCell @param {number} [state] Only this one. */
function sumCells({ tallies, slotCount }, lane, slotsPerCell, state) {
	const cells = new Float64Array(Math.ceil(slotCount / slotsPerCell));
	for (const track of lane.tracks) {
		for (let i = track.first; i < track.end; i++) {
			if (state === undefined || tallies.state[i] === state) cells[Math.floor(tallies.slot[i] / slotsPerCell)] += tallies.period[i];
		}
	}
	return cells;
}

/** The smallest of 1, 2, 5, 10... that is at least `least`. @param {number} least */
function roundStep(least) {
	const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
	return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export class HeatMap {
	canvas = typedById('heat', HTMLCanvasElement);
	/** @type {(ThreadChoice & {cells: Float64Array, states: Float64Array[]})[]} */
	lanes = [];
	laneHeight = 0;
	slotsPerCell = 1;
	slotWidth = 1;
	pressedName = false;
	/** While the pointer is down. @type {{from: number, to: number} | null} */
	drag = null;

	/** @param {Scene} scene @param {ChangeView} changeView */
	constructor(scene, changeView) {
		this.scene = scene;
		this.changeView = changeView;
		byId('time-card').hidden = !scene.profile.slotCount;
		if (!scene.profile.slotCount) return;
		this.arrange();
		addEventListener('resize', () => this.arrange());
		this.canvas.addEventListener('pointerdown', (event) => this.press(event));
		this.canvas.addEventListener('click', (event) => this.chooseLane(event));
		this.canvas.addEventListener('pointermove', (event) => this.move(event));
		this.canvas.addEventListener('pointerup', () => this.release());
		this.canvas.addEventListener('pointerleave', hideTooltip);
		onKeys(this.canvas, {
			ArrowLeft: (event) => this.nudge(-1, event.shiftKey),
			ArrowRight: (event) => this.nudge(1, event.shiftKey),
		});
	}

	/** @param {Scene} scene */
	show(scene) {
		const hasNewLanes = /** @type {const} */ (['event', 'thread', 'track']).some((key) => scene.view[key] !== this.scene.view[key]);
		this.scene = scene;
		if (!scene.profile.slotCount) return;
		if (hasNewLanes) this.arrange();
		else this.paint();
	}

	arrange() {
		const { profile, view } = this.scene;
		const tracks = tracksOfEvent(profile, view);
		const lanes = chooseLanes(tracks, view, hasStates(profile) && tracks.length <= MOST_TRACKS_APART);
		const width = Math.max(1, this.canvas.clientWidth - NAME_WIDTH);
		// Cells that hold less than a few samples would only show when the timer fired.
		const tallies = lanes.flatMap((lane) => lane.tracks).reduce((sum, track) => sum + track.end - track.first, 0);
		const mostCells = Math.min(width / LEAST_CELL_WIDTH, Math.max(KEY_STEPS, tallies / lanes.length / 2));
		this.slotsPerCell = Math.ceil(profile.slotCount / mostCells);
		this.slotWidth = width / profile.slotCount;
		this.laneHeight = Math.max(13, Math.min(24, Math.floor(72 / lanes.length)));
		this.lanes = lanes.map((lane) => ({
			...lane,
			cells: sumCells(profile, lane, this.slotsPerCell),
			states: hasStates(profile) ? STATES.map((_, state) => sumCells(profile, lane, this.slotsPerCell, state)) : [],
		}));
		this.paint();
	}

	/** @param {number} slot */
	xOf(slot) {
		return Math.round(NAME_WIDTH + Math.min(slot, this.scene.profile.slotCount) * this.slotWidth);
	}

	paint() {
		const { profile, view, theme } = this.scene;
		const height = this.lanes.length * this.laneHeight;
		const context = prepareCanvas(this.canvas, height + AXIS_HEIGHT);
		context.font = `11px ${theme('sans')}`;
		this.paintLanes(context);
		this.paintAxis(context, height);
		const slots = this.draggedSlots() ?? chosenSlots(profile, view);
		if (!slots) return;
		const [left, right] = [this.xOf(slots.first), this.xOf(slots.end)];
		context.fillStyle = `${theme('card')}b0`;
		context.fillRect(NAME_WIDTH, 0, left - NAME_WIDTH, height);
		context.fillRect(right, 0, this.xOf(profile.slotCount) - right, height);
		context.strokeStyle = theme('text');
		context.strokeRect(left - 0.5, 0.5, right - left, height - 1);
	}

	/** @param {CanvasRenderingContext2D} context */
	paintLanes(context) {
		const { view, theme } = this.scene;
		const counts = (/** @type {ThreadChoice} */ lane) => lane.tracks.some((track) => admitsTrack(view, track));
		// One thread would look idle on the scale of a lane of thousands.
		const most = Math.max(1, ...this.lanes.filter(counts).map((lane) => Math.max(...lane.cells)));
		this.lanes.forEach((lane, row) => {
			const y = row * this.laneHeight;
			context.globalAlpha = counts(lane) ? 1 : 0.3;
			context.fillStyle = theme('text');
			context.fillText(lane.title, 0, y + this.laneHeight / 2);
			context.clearRect(NAME_WIDTH - 8, y, this.canvas.width, this.laneHeight);
			lane.cells.forEach((period, cell) => {
				const heat = 2 * Math.min(1, period / most) ** 0.75;
				if (!period) context.fillStyle = theme('hover');
				else context.fillStyle = heat < 1 ? blend(theme('cool'), theme('warm'), heat) : blend(theme('warm'), theme('hot'), heat - 1);
				const [left, right] = [this.xOf(cell * this.slotsPerCell), this.xOf((cell + 1) * this.slotsPerCell)];
				const width = Math.max(1, right - left - 1);
				if (period && lane.states.length) this.paintStates(context, lane.states.map((cells) => cells[cell] / period), left, y, width);
				else context.fillRect(left, y, width, this.laneHeight - 1);
			});
		});
		context.globalAlpha = 1;
	}

	/**
	 * Stacks up a cell's states, with running at the bottom.
	 * @param {CanvasRenderingContext2D} context @param {number[]} shares @param {number} x @param {number} y @param {number} width
	 */
	paintStates(context, shares, x, y, width) {
		let bottom = y + this.laneHeight - 1;
		shares.forEach((share, state) => {
			const height = share * (this.laneHeight - 1);
			bottom -= height;
			context.fillStyle = this.scene.theme(STATES[state]);
			context.fillRect(x, bottom, width, height);
		});
	}

	/** @param {CanvasRenderingContext2D} context @param {number} y */
	paintAxis(context, y) {
		const { slotSize, slotCount } = this.scene.profile;
		const step = roundStep((LEAST_TICK_DISTANCE / this.slotWidth) * slotSize);
		context.fillStyle = this.scene.theme('muted');
		context.fillText('Drag to choose a time', 0, y + AXIS_HEIGHT / 2 + 1);
		for (let time = 0; this.xOf(time / slotSize) < this.xOf(slotCount) - LEAST_TICK_DISTANCE / 2; time += step) {
			context.fillRect(this.xOf(time / slotSize), y + 1, 1, 6);
			context.fillText(formatDuration(time), this.xOf(time / slotSize) + 4, y + AXIS_HEIGHT / 2 + 1);
		}
	}

	/** @param {PointerEvent} event */
	slotUnder({ offsetX }) {
		return Math.max(0, Math.min(this.scene.profile.slotCount, (offsetX - NAME_WIDTH) / this.slotWidth));
	}

	/** Null for a mere click. @returns {Slots | null} */
	draggedSlots() {
		if (!this.drag || Math.abs(this.drag.to - this.drag.from) * this.slotWidth < 2) return null;
		const { from, to } = this.drag;
		return { first: Math.floor(Math.min(from, to)), end: Math.ceil(Math.max(from, to)) };
	}

	/** @param {PointerEvent} event */
	press(event) {
		this.pressedName = event.offsetX < NAME_WIDTH - 8;
		if (event.button || this.pressedName) return;
		this.canvas.setPointerCapture(event.pointerId);
		this.drag = { from: this.slotUnder(event), to: this.slotUnder(event) };
	}

	/** @param {MouseEvent} event */
	chooseLane(event) {
		const lane = this.lanes[Math.floor(event.offsetY / this.laneHeight)];
		if (!lane || !this.pressedName) return;
		const { thread, track } = this.scene.view;
		this.changeView(lane.view.thread === thread && lane.view.track === track ? ALL_THREADS : lane.view);
	}

	/** @param {PointerEvent} event */
	move(event) {
		const { profile, weights } = this.scene;
		const isOnName = event.offsetX < NAME_WIDTH - 8 && !this.drag;
		this.canvas.style.cursor = isOnName ? 'pointer' : '';
		const lane = this.lanes[Math.floor(event.offsetY / this.laneHeight)];
		if (this.drag) {
			this.drag.to = this.slotUnder(event);
			this.paint();
		}
		if (this.drag || !lane) {
			hideTooltip();
			return;
		}
		const cell = Math.min(lane.cells.length - 1, Math.floor(this.slotUnder(event) / this.slotsPerCell));
		const cellSize = this.slotsPerCell * profile.slotSize;
		const states = lane.states.map((cells) => (isOnName ? cells.reduce((a, b) => a + b, 0) : cells[cell]));
		showTooltip({
			title: lane.title,
			lines: isOnName ? [] : [formatRange(cell * cellSize, (cell + 1) * cellSize)],
			figures: [[weights.event.name, formatPeriod(weights.event, isOnName ? lane.period : lane.cells[cell])], ...stateFigures(states)],
		}, event.clientX, event.clientY);
	}

	release() {
		if (!this.drag) return;
		const slots = this.draggedSlots();
		this.drag = null;
		this.choose(slots ?? { first: 0, end: 0 });
	}

	/** @param {number} direction @param {boolean} resizes */
	nudge(direction, resizes) {
		const { profile, view } = this.scene;
		const step = Math.ceil(profile.slotCount / KEY_STEPS);
		const slots = chosenSlots(profile, view);
		if (!slots) {
			this.choose({ first: 0, end: step });
			return;
		}
		const least = resizes ? slots.first + 1 - slots.end : -slots.first;
		const distance = Math.max(least, Math.min(direction * step, profile.slotCount - slots.end));
		this.choose({ first: slots.first + (resizes ? 0 : distance), end: slots.end + distance });
	}

	/** @param {Slots} slots */
	choose({ first, end }) {
		const { slotSize } = this.scene.profile;
		this.changeView({ from: (first * slotSize) / 1e9, to: (end * slotSize) / 1e9 });
	}
}
