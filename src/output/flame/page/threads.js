// Threads as the menu and the heat map offer them.

import { formatPlural } from './format.js';

/** @import { Track } from './data.js' */
/** @import { View } from './view.js' */

/**
 * @typedef {object} ThreadChoice
 * @property {string} title
 * @property {Track[]} tracks
 * @property {number} period
 * @property {{thread: string, track: number}} view What chooses it.
 */

export const ALL_THREADS = { thread: '', track: -1 };

/** @param {string} title @param {Track[]} tracks @param {ThreadChoice['view']} view @returns {ThreadChoice} */
export function threadChoice(title, tracks, view) {
	return { title, tracks, view, period: tracks.reduce((sum, track) => sum + track.period, 0) };
}

/** If a name is chosen, so is each thread that has it. @param {ThreadChoice} choice @param {View} view */
export function isChosen({ tracks, view: { thread, track } }, view) {
	if (view.track >= 0) return track === view.track;
	return view.thread ? (thread || (track >= 0 && tracks[0].name)) === view.thread : !thread && track < 0;
}

/** One for each track, heaviest first. @param {Track[]} tracks */
export function choicesByTrack(tracks) {
	const hasManyHosts = new Set(tracks.filter((track) => !track.isRest).map((track) => track.host)).size > 1;
	return tracks.map((track) => {
		const title = [track.name, track.tid || '', hasManyHosts ? track.host : ''].filter(Boolean).join(' ');
		return threadChoice(title, [track], { ...ALL_THREADS, track: track.id });
	}).sort((a, b) => b.period - a.period);
}

/** One for each name, heaviest first. @param {Track[]} tracks */
export function choicesByName(tracks) {
	/** @type {Map<string, Track[]>} */
	const namesakes = new Map(tracks.map((track) => [track.name, []]));
	for (const track of tracks) namesakes.get(track.name)?.push(track);
	return [...namesakes].map(([name, group]) => {
		const title = group.length > 1 ? `${name} (${formatPlural(group.length, 'thread')})` : name;
		return threadChoice(title, group, { ...ALL_THREADS, thread: name });
	}).sort((a, b) => b.period - a.period);
}
