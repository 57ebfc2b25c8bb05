// Starts the page. Every action changes the view, and every panel then shows the new scene.

import { createControls } from './controls.js';
import { readProfile } from './data.js';
import { createDetails } from './details.js';
import { byId, ignoreDoubleClicks } from './dom.js';
import { Graph } from './graph.js';
import { HeatMap } from './heat_map.js';
import { showNotes } from './notes.js';
import { entranceOf } from './rows.js';
import { addSpareNodes } from './runtime.js';
import { composeScene } from './scene.js';
import { createTable } from './table.js';
import { formatView, parseView } from './view.js';

/** @import { Profile } from './data.js' */
/** @import { ChangeView, View } from './view.js' */

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

/** @param {View} view */
function applyTheme({ theme }) {
	document.documentElement.dataset.theme = theme || (systemIsDark.matches ? 'dark' : 'light');
}

/** Runs `change`. If that hides what had the focus, the table's row or else the graph gets it. @param {() => void} change */
function keepFocus(change) {
	const focused = document.activeElement;
	const row = focused?.closest('aside') && entranceOf(byId('functions'));
	change();
	const now = document.activeElement;
	if (focused === document.body || (now !== document.body && !now?.closest('[hidden]'))) return;
	const sameRow = /** @type {HTMLElement | null} */ (row && byId('functions').querySelector(`[data-label="${row.dataset.label}"]`));
	(sameRow ?? byId('graph')).focus({ preventScroll: true });
}

/** @param {Profile} profile */
function run(profile) {
	let scene = composeScene(profile, parseView(location.hash), null);

	/** @type {ChangeView} */
	function changeView(change, { isMinor = false } = {}) {
		const before = formatView(scene.view);
		show({ ...scene.view, ...change });
		if (isMinor || formatView(scene.view) === before) location.replace(formatView(scene.view));
		else location.assign(formatView(scene.view));
	}

	const heatMap = new HeatMap(scene, changeView);
	const graph = new Graph(scene, changeView);
	const panels = [
		createControls(scene, changeView), showNotes, heatMap.show.bind(heatMap), graph.show.bind(graph),
		createDetails(changeView), createTable(scene, changeView),
	];

	/** @param {View} view */
	function show(view) {
		applyTheme(view);
		scene = composeScene(profile, view, scene);
		keepFocus(() => panels.forEach((panel) => panel(scene)));
	}

	addEventListener('hashchange', () => {
		const view = parseView(location.hash);
		if (formatView(view) !== formatView(scene.view)) changeView({ ...view, theme: scene.view.theme }, { isMinor: true });
	});
	systemIsDark.addEventListener('change', () => show(scene.view));
	addEventListener('resize', () => show(scene.view));
	ignoreDoubleClicks();
	show(scene.view);
}

async function start() {
	applyTheme(parseView(location.hash));
	const profile = await readProfile();
	document.title = byId('title').textContent = profile.title;
	if (!profile.events.length) {
		byId('summary').textContent = 'There are no samples to show.';
		return;
	}
	addSpareNodes(profile);
	run(profile);
	document.body.removeAttribute('aria-busy');
	// For bench/draw_time.mjs: the task after the next frame.
	requestAnimationFrame(() => setTimeout(() => performance.mark('drawn')));
}

start().catch((error) => {
	byId('summary').textContent = `This page cannot be shown: ${error}`;
	throw error;
});
