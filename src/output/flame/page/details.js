// The panel with the callers and callees of the selected function.

import { byId } from './dom.js';
import { hasSamples, sumNeighbours } from './functions.js';
import { shortName } from './names.js';
import { fillRows, makeRowsSelectable, nameColumn, shareColumn } from './rows.js';

/** @import { Panel } from './scene.js' */
/** @import { ChangeView } from './view.js' */

/** @param {ChangeView} changeView @returns {Panel} */
export function createDetails(changeView) {
	for (const id of ['callers', 'callees']) makeRowsSelectable(byId(id), changeView);
	byId('close-details').addEventListener('click', () => changeView({ selected: -1 }));
	let shownLabel = -1;
	return (scene) => {
		const { profile, view, weights, sums } = scene;
		byId('details').hidden = !hasSamples(sums, view.selected);
		if (byId('details').hidden) return;
		const label = profile.labels[view.selected];
		byId('selected').textContent = shortName(label);
		byId('selected-name').textContent = shortName(label) === label.name ? '' : label.name;
		byId('selected-files').textContent = [...label.files, ...(sums.shown.total[view.selected] ? [] : ['It ran only in the base.'])].join('\n');
		for (const [id, periods] of Object.entries(sumNeighbours(profile, weights, view.selected))) {
			const labels = [...periods.keys()].filter((other) => periods[other]).sort((a, b) => periods[b] - periods[a]);
			const scroller = byId(`${id}-scroller`);
			fillRows(byId(id), labels, [shareColumn(scene, id, id, periods), nameColumn(scene, scroller, 1)], -1);
			if (shownLabel !== view.selected) scroller.scrollTop = 0;
		}
		shownLabel = view.selected;
	};
}
