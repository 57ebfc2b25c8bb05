// What the user has chosen to see. It lives in the URL's fragment, so that a link or the browser's
// Back button brings a view back.

/** @import { Profile, Track } from './data.js' */

export const DEFAULT_VIEW = {
	event: -1, // The first.
	thread: '', // All threads of this name.
	track: -1,
	from: 0, // In seconds. Without a `to`, there is no range.
	to: 0,
	zoom: '', // The labels on the way to the box, joined by dots.
	zoomLacks: '', // The switches that hid frames when the zoom was made, joined by dots.
	search: '',
	inverted: false,
	inlined: true,
	names: false,
	runtime: false, // Only its frames.
	selected: -1, // A label.
	sort: 'self',
	reversed: false,
	theme: '', // The system's. Back and a reset leave it alone.
};

/**
 * @typedef {typeof DEFAULT_VIEW} View
 * @typedef {(change: Partial<View>, options?: {isMinor?: boolean}) => void} ChangeView A minor
 *   change adds no step to the browser's history.
 */

/** Whatever makes no sense in a fragment keeps its default. @param {string} fragment */
export function parseView(fragment) {
	const given = new URLSearchParams(fragment.slice(1));
	const entries = Object.entries(DEFAULT_VIEW).map(([key, fallback]) => {
		const text = given.get(key);
		if (!text || (key === 'theme' && !['light', 'dark'].includes(text))) return [key, fallback];
		if (typeof fallback === 'boolean') return [key, text === 'true'];
		if (typeof fallback === 'number') return [key, Number.isFinite(+text) ? +text : fallback];
		return [key, text];
	});
	return /** @type {View} */ (Object.fromEntries(entries));
}

/** @param {View} view */
export function formatView(view) {
	const changed = Object.entries(view).filter(([key, value]) => value !== DEFAULT_VIEW[/** @type {keyof View} */ (key)]);
	return `#${new URLSearchParams(changed.map(([key, value]) => [key, String(value)]))}`;
}

/** @param {Profile} profile @param {View} view */
export function chosenEvent(profile, view) {
	return profile.events.find((event) => event.id === view.event) ?? profile.events[0];
}

/** @param {Profile} profile @param {View} view */
export function tracksOfEvent(profile, view) {
	const { id } = chosenEvent(profile, view);
	return profile.tracks.filter((track) => track.event === id);
}

/** @param {View} view @param {Track} track */
export function admitsTrack(view, track) {
	return view.track >= 0 ? track.id === view.track : !view.thread || track.name === view.thread;
}

/** The first slot and the one after the last, or null. @param {Profile} profile @param {View} view */
export function chosenSlots(profile, view) {
	const [first, end] = [view.from, view.to].map((seconds) =>
		Math.max(0, Math.min(profile.slotCount, Math.round((seconds * 1e9) / profile.slotSize))));
	return first < end ? { first, end } : null;
}
