// What the numbers cover, and what the page lacks.

import { byId, create } from './dom.js';
import { formatCount, formatDuration, formatPeriod, formatPlural, formatShare } from './format.js';
import { chosenSlots, tracksOfEvent } from './view.js';

/** @import { Scene } from './scene.js' */

/** The share of the stacks that have a mark of this kind. @param {Scene} scene @param {string} kind */
function markedShare({ profile, sums, weights }, kind) {
	const period = profile.labels.reduce((sum, label, i) => sum + (label.kind === kind ? sums.shown.total[i] : 0), 0);
	return period ? formatShare(period, weights.shown.sum) : '';
}

/** @param {Scene} scene */
function listNotes(scene) {
	const { profile, view, weights: { event, base, mismatch } } = scene;
	const tracks = tracksOfEvent(profile, view);
	const kept = tracks.reduce((sum, track) => sum + track.period, 0);
	const rest = tracks.find((track) => track.isRest);
	const [incomplete, folded] = [markedShare(scene, 'incomplete'), markedShare(scene, 'folded')];
	return [
		kept < event.unfilteredPeriod && `Filters kept ${formatShare(kept, event.unfilteredPeriod)} of ${event.name}; shares are of what is shown.`,
		event.lostSamples && `The recording lost ${formatPlural(event.lostSamples, 'sample')}.`,
		incomplete && `${incomplete} is in stacks whose outer callers could not be found: see the boxes named [incomplete].`,
		folded && `To fit this page, call paths under ${+(100 * profile.leastShare).toPrecision(2)}% each were folded, and ${folded} ends in [folded]. ` +
			'Totals in the upright graph with inlined frames are exact; everywhere else that part counts only as [folded].',
		rest && `Threads after the ${formatCount(tracks.length - 1)} busiest can only be chosen together.`,
		!profile.slotCount && 'This profile has no times, so there is no heat map.',
		profile.base !== null && !base && `${profile.base} has no such samples, so nothing is compared.`,
		mismatch && `Colours compare each function's own share, not call paths. Those cannot be lined up with ${profile.base}: ${mismatch}.`,
		base && chosenSlots(profile, view) && `The range is compared with all of the time in ${profile.base}.`,
	];
}

/** @param {Scene} scene */
export function showNotes(scene) {
	const { profile, view, weights: { event, shown, base, samples } } = scene;
	const slots = chosenSlots(profile, view) ?? { first: 0, end: profile.slotCount };
	byId('summary').textContent = [
		`${formatPeriod(event, shown.sum)} of ${event.name}${base ? ` (base: ${formatPeriod(event, base.sum)})` : ''}`,
		formatPlural(samples, 'sample'),
		profile.slotCount && `over ${formatDuration((slots.end - slots.first) * profile.slotSize)}`,
	].filter(Boolean).join(' · ');
	byId('summary').title = profile.slotCount ? `Time 0 is the timestamp ${(profile.start / 1e9).toFixed(6)}` : '';
	byId('notes').replaceChildren(...listNotes(scene).flatMap((note) => (note ? [create('span', {}, `${note} `)] : [])));
}
