// The menus, switches and search field, and the keys that work anywhere.

import { byId, create, onKeys, typedById } from './dom.js';
import { formatRange, formatShare } from './format.js';
import { entranceOf } from './rows.js';
import { hasRuntime } from './runtime.js';
import { periodInBox } from './search.js';
import { createThreadMenu } from './thread_menu.js';
import { ALL_THREADS } from './threads.js';
import { DEFAULT_VIEW, chosenSlots } from './view.js';

/** @import { Panel, Scene } from './scene.js' */
/** @import { ChangeView } from './view.js' */

const SWITCHES = /** @type {const} */ (['inverted', 'inlined', 'names', 'runtime']);
const NO_ZOOM = { zoom: '', zoomLacks: '' };
const NO_RANGE = { from: 0, to: 0 };

/** @param {Scene} scene */
function describeMatches({ profile, view, weights, matches, zoomed }) {
	if (!matches) return view.search && 'not a pattern';
	const whole = `${formatShare(matches.period, weights.shown.sum)} matched`;
	if (!zoomed.parent) return whole;
	return `${whole}, ${formatShare(periodInBox(profile, weights, matches, zoomed, view.inverted), zoomed.total)} of the zoom`;
}

/** @param {ChangeView} changeView @returns {Panel} */
function createSearch(changeView) {
	const field = typedById('search', HTMLInputElement);
	// A search is one step of the history, from its first letter until the field is left.
	let hasStep = false;
	field.addEventListener('input', () => {
		changeView({ search: field.value }, { isMinor: hasStep });
		hasStep = true;
	});
	field.addEventListener('blur', () => (hasStep = false));
	onKeys(field, {
		Enter: () => byId('graph').focus(),
		Escape() {
			changeView({ search: '' });
			byId('graph').focus();
		},
	});
	return (scene) => {
		const { view, matches } = scene;
		if (field.value !== view.search) {
			field.value = view.search;
			hasStep = false;
		}
		field.setAttribute('aria-invalid', `${view.search !== '' && !matches}`);
		byId('matched').textContent = describeMatches(scene);
		byId('matched').title = matches?.isPattern ? 'No name has this text, so it is taken as a regular expression' : '';
		byId('search-box').style.setProperty('--matched', `${byId('matched').offsetWidth}px`);
	};
}

/** Clears one thing, and first what belongs to the panel that has the focus. @param {Scene} scene @param {ChangeView} changeView */
function clearOne({ view, zoomed }, changeView) {
	const hasFocus = (/** @type {string} */ selector) => document.activeElement?.closest(selector);
	const isSelected = !byId('details').hidden;
	if (view.to && hasFocus('#heat')) changeView(NO_RANGE);
	else if (isSelected && hasFocus('aside')) changeView({ selected: -1 });
	else if (view.search) changeView({ search: '' });
	else if (zoomed.parent || isSelected) changeView({ ...NO_ZOOM, selected: -1 });
	else changeView(NO_RANGE);
}

/** @param {() => Scene} getScene @param {ChangeView} changeView */
function bindButtons(getScene, changeView) {
	/** @param {string} id @param {() => void} action */
	const onClick = (id, action) => byId(id).addEventListener('click', action);
	// The other switches only hide frames, which a zoom survives.
	for (const key of SWITCHES) onClick(key, () => changeView({ [key]: !getScene().view[key], ...(key === 'inverted' && NO_ZOOM) }));
	onClick('clear-zoom', () => changeView({ ...NO_ZOOM, selected: -1 }));
	onClick('clear-range', () => changeView(NO_RANGE));
	onClick('clear-choice', () => changeView({ ...NO_RANGE, ...ALL_THREADS }));
	onClick('theme', () => changeView({ theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark' }, { isMinor: true }));
	onClick('help', () => typedById('keys', HTMLDialogElement).showModal());
	const press = (/** @type {string} */ id) => () => byId(id).hidden || byId(id).click();
	onKeys(document.body, {
		'/': () => typedById('search', HTMLInputElement).select(),
		'g': () => byId('graph').focus(),
		'h': () => byId('heat').focus(),
		'f': () => entranceOf(byId('functions'))?.focus(),
		'i': press('inverted'),
		'n': press('inlined'),
		't': press('names'),
		'r': press('runtime'),
		'd': press('theme'),
		'?': press('help'),
		'0': () => changeView({ ...DEFAULT_VIEW, theme: getScene().view.theme }),
		'Escape': () => clearOne(getScene(), changeView),
	});
}

/** @param {Scene} scene */
function showButtons({ profile, view, zoomed, weights }) {
	for (const key of SWITCHES) byId(key).setAttribute('aria-pressed', `${view[key]}`);
	byId('clear-zoom').hidden = !zoomed.parent;
	byId('clear-zoom').textContent = `Zoomed to ${formatShare(zoomed.total, weights.shown.sum)}`;
	byId('no-samples').hidden = weights.shown.sum > 0;
	const slots = chosenSlots(profile, view);
	byId('clear-range').hidden = !slots;
	byId('clear-range').textContent = slots && formatRange(slots.first * profile.slotSize, slots.end * profile.slotSize);
}

/** @param {Scene} scene @param {ChangeView} changeView @returns {Panel} */
export function createControls(scene, changeView) {
	const { profile } = scene;
	const events = typedById('event', HTMLSelectElement);
	events.replaceChildren(...profile.events.map((event) => create('option', {}, event.name)));
	events.addEventListener('change', () => changeView({ ...ALL_THREADS, event: profile.events[events.selectedIndex].id }));
	byId('inlined').hidden = !profile.labels.some((label) => label.kind.endsWith('inlined'));
	byId('runtime').hidden = !hasRuntime(profile);
	bindButtons(() => scene, changeView);
	const panels = [createThreadMenu(changeView), createSearch(changeView), showButtons];
	return (next) => {
		scene = next;
		events.selectedIndex = profile.events.indexOf(scene.weights.event);
		for (const show of panels) show(scene);
	};
}
