// The menus, switches and search field, and the keys that work anywhere.

import { byId, create, onKeys, typedById } from './dom.js';
import { formatRange, formatShare } from './format.js';
import { ALL_THREADS, choicesByName, choicesByTrack, threadChoice } from './threads.js';
import { DEFAULT_VIEW, chosenSlots, tracksOfEvent } from './view.js';

/** @import { Profile } from './data.js' */
/** @import { Panel, Scene } from './scene.js' */
/** @import { ThreadChoice } from './threads.js' */
/** @import { ChangeView } from './view.js' */

const SWITCHES = /** @type {const} */ (['inverted', 'inlined', 'names']);

/** @param {ChangeView} changeView @returns {Panel} */
function createThreadMenu(changeView) {
	const menu = typedById('thread', HTMLSelectElement);
	/** @type {ThreadChoice[]} */
	let choices = [];
	let listedEvent = -1;
	menu.addEventListener('change', () => changeView(choices[menu.selectedIndex].view));
	return ({ profile, view, weights }) => {
		if (listedEvent !== weights.event.id) {
			listedEvent = weights.event.id;
			const tracks = tracksOfEvent(profile, view);
			const all = threadChoice('All', tracks, ALL_THREADS);
			choices = [all, ...choicesByName(tracks).filter((choice) => choice.tracks.length > 1), ...choicesByTrack(tracks)];
			menu.replaceChildren(...choices.map((choice) =>
				create('option', {}, choice === all ? all.title : `${choice.title} · ${formatShare(choice.period, all.period)}`)));
		}
		menu.selectedIndex = choices.findIndex((choice) =>
			view.thread ? choice !== choices[0] && choice.tracks[0].name === view.thread : !choice.view.thread && choice.view.track === view.track);
	};
}

/** @param {ChangeView} changeView @returns {Panel} */
function createSearch(changeView) {
	const field = typedById('search', HTMLInputElement);
	field.addEventListener('input', () => changeView({ search: field.value }, { isMinor: true }));
	onKeys(field, {
		Enter: () => byId('graph').focus(),
		Escape() {
			changeView({ search: '' });
			field.blur();
		},
	});
	return ({ view, matches, weights }) => {
		if (field.value !== view.search) field.value = view.search;
		const isInvalid = view.search !== '' && !matches;
		field.setAttribute('aria-invalid', `${isInvalid}`);
		byId('matched').textContent = matches ? `${formatShare(matches.period, weights.shown.sum)} matched` : isInvalid ? 'not a pattern' : '';
	};
}

/** @param {ChangeView} changeView */
function bindButtons(changeView) {
	/** @param {string} id @param {() => void} action */
	const onClick = (id, action) => byId(id).addEventListener('click', action);
	for (const key of SWITCHES) onClick(key, () => changeView({ [key]: byId(key).getAttribute('aria-pressed') !== 'true', zoom: '' }));
	onClick('clear-zoom', () => changeView({ zoom: '', selected: -1 }));
	onClick('clear-range', () => changeView({ from: 0, to: 0 }));
	onClick('theme', () => changeView({ theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark' }, { isMinor: true }));
	onClick('help', () => typedById('keys', HTMLDialogElement).showModal());
	onKeys(document.body, {
		'/': () => byId('search').focus(),
		'g': () => byId('graph').focus(),
		'h': () => byId('heat').focus(),
		'f': () => byId('functions').querySelector('tr')?.focus(),
		'i': () => byId('inverted').click(),
		'n': () => byId('inlined').click(),
		't': () => byId('names').click(),
		'd': () => byId('theme').click(),
		'?': () => byId('help').click(),
		'0': () => changeView(DEFAULT_VIEW),
		'Escape': () => byId('clear-zoom').click(),
	});
}

/** @param {Scene} scene */
function showButtons({ profile, view, zoomed, weights }) {
	for (const key of SWITCHES) byId(key).setAttribute('aria-pressed', `${view[key]}`);
	byId('clear-zoom').hidden = !zoomed.parent;
	byId('clear-zoom').textContent = `Zoomed to ${formatShare(zoomed.total, weights.shown.sum)}`;
	const slots = chosenSlots(profile, view);
	byId('clear-range').hidden = !slots;
	byId('clear-range').textContent = slots && formatRange(slots.first * profile.slotSize, slots.end * profile.slotSize);
}

/** @param {Profile} profile @param {ChangeView} changeView @returns {Panel} */
export function createControls(profile, changeView) {
	const events = typedById('event', HTMLSelectElement);
	events.replaceChildren(...profile.events.map((event) => create('option', {}, event.name)));
	events.addEventListener('change', () => changeView({ ...ALL_THREADS, event: profile.events[events.selectedIndex].id }));
	byId('inlined').hidden = !profile.labels.some((label) => label.kind.endsWith('inlined'));
	bindButtons(changeView);
	const panels = [createThreadMenu(changeView), createSearch(changeView), showButtons];
	return (scene) => {
		events.selectedIndex = profile.events.indexOf(scene.weights.event);
		for (const show of panels) show(scene);
	};
}
