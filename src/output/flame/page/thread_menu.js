// The menu of threads. It lists the busiest, and a dialog finds any other by its name or id.

import { byId, create, onKeys, typedById } from './dom.js';
import { formatCount, formatShare } from './format.js';
import { ALL_THREADS, choicesByName, choicesByTrack, isChosen, threadChoice } from './threads.js';
import { tracksOfEvent } from './view.js';

/** @import { Panel } from './scene.js' */
/** @import { ThreadChoice } from './threads.js' */
/** @import { ChangeView } from './view.js' */

const MOST_IN_MENU = 20; // Of names, and of threads.
const MOST_FOUND = 200;

/** @param {HTMLSelectElement} menu @param {ThreadChoice[]} choices @param {ThreadChoice} all */
function listChoices(menu, choices, all) {
	menu.replaceChildren(...choices.map((choice) =>
		create('option', {}, choice === all ? all.title : `${choice.title} · ${formatShare(choice.period, all.period)}`)));
}

/** @param {() => ThreadChoice[]} getChoices All threads come first. @param {ChangeView} changeView */
function bindFinder(getChoices, changeView) {
	const dialog = typedById('thread-finder', HTMLDialogElement);
	const field = typedById('thread-text', HTMLInputElement);
	const list = typedById('threads-found', HTMLSelectElement);
	/** @type {ThreadChoice[]} */
	let found = [];
	function find() {
		const [all, ...choices] = getChoices();
		const words = field.value.toLowerCase().split(' ');
		found = choices.filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)));
		listChoices(list, found.slice(0, MOST_FOUND), all);
		list.selectedIndex = 0;
		byId('threads-count').textContent = `${formatCount(found.length)} found${found.length > MOST_FOUND ? `; these are the first ${MOST_FOUND}` : ''}`;
	}
	function choose() {
		if (list.selectedIndex < 0) return;
		dialog.close();
		changeView(found[list.selectedIndex].view);
	}
	const move = (/** @type {number} */ step) => (list.selectedIndex = Math.max(0, Math.min(list.length - 1, list.selectedIndex + step)));
	field.addEventListener('input', find);
	list.addEventListener('click', (event) => event.target instanceof HTMLOptionElement && choose());
	onKeys(field, { Enter: choose, ArrowUp: () => move(-1), ArrowDown: () => move(1) });
	onKeys(list, { Enter: choose });
	byId('find-thread').addEventListener('click', () => {
		find();
		dialog.showModal();
		field.select();
	});
}

/** @param {ChangeView} changeView @returns {Panel} */
export function createThreadMenu(changeView) {
	const menu = typedById('thread', HTMLSelectElement);
	/** @type {Record<'choices' | 'busiest' | 'listed', ThreadChoice[]>} */
	let { choices, busiest, listed } = { choices: [], busiest: [], listed: [] };
	let listedEvent = -1;
	menu.addEventListener('change', () => changeView(listed[menu.selectedIndex].view));
	bindFinder(() => choices, changeView);
	return ({ profile, view, weights }) => {
		if (listedEvent !== weights.event.id) {
			listedEvent = weights.event.id;
			const tracks = tracksOfEvent(profile, view);
			const kinds = [[threadChoice('All', tracks, ALL_THREADS)], choicesByName(tracks).filter((choice) => choice.tracks.length > 1), choicesByTrack(tracks)];
			choices = kinds.flat();
			busiest = kinds.flatMap((kind) => kind.slice(0, MOST_IN_MENU));
			byId('find-thread').hidden = busiest.length === choices.length;
			byId('find-thread').title = `Find one of the ${formatCount(tracks.length)} threads by its name or id`;
		}
		const chosen = choices.find((choice) => isChosen(choice, view));
		listed = !chosen || busiest.includes(chosen) ? busiest : [...busiest, chosen];
		listChoices(menu, listed, choices[0]);
		menu.selectedIndex = chosen ? listed.indexOf(chosen) : -1;
	};
}
