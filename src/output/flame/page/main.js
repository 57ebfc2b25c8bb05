// Starts the page. Every action changes the view, and every panel then shows the new scene.

import { createControls } from './controls.js';
import { readProfile } from './data.js';
import { byId } from './dom.js';
import { Graph } from './graph.js';
import { HeatMap } from './heat_map.js';
import { showNotes } from './notes.js';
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

/** @param {Profile} profile */
function run(profile) {
	let scene = composeScene(profile, parseView(location.hash), null);

	/** @type {ChangeView} */
	function changeView(change, { isMinor = false } = {}) {
		show({ ...scene.view, ...change });
		if (isMinor) location.replace(formatView(scene.view));
		else location.assign(formatView(scene.view));
	}

	const heatMap = new HeatMap(scene, changeView);
	const graph = new Graph(scene, changeView);
	const panels = [createControls(profile, changeView), showNotes, createTable(changeView), heatMap.show.bind(heatMap), graph.show.bind(graph)];

	/** @param {View} view */
	function show(view) {
		applyTheme(view);
		scene = composeScene(profile, view, scene);
		for (const panel of panels) panel(scene);
	}

	addEventListener('hashchange', () => {
		const view = parseView(location.hash);
		if (formatView(view) !== formatView(scene.view)) show(view);
	});
	systemIsDark.addEventListener('change', () => show(scene.view));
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
	run(profile);
	document.body.removeAttribute('aria-busy');
	// For bench/draw_time.mjs: the task after the next frame.
	requestAnimationFrame(() => setTimeout(() => performance.mark('drawn')));
}

start().catch((error) => {
	byId('summary').textContent = `This page cannot be shown: ${error}`;
	throw error;
});
