// Numbers as text.

/** @import { ProfileEvent } from './data.js' */

const GROUPED = new Intl.NumberFormat('en-US');

/** @param {number} number */
export function formatCount(number) {
	return GROUPED.format(number);
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
	return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/** In percentage points. @param {number} change */
export function formatChange(change) {
	return `${change < 0 ? '−' : '+'}${Math.abs(100 * change).toFixed(2)}`;
}

/** @param {number} nanoseconds @param {number} digits At most this many. */
export function formatDuration(nanoseconds, digits = 4) {
	const step = Math.max(0, Math.min(3, Math.floor(Math.log10(nanoseconds) / 3)));
	return nanoseconds ? `${+(nanoseconds / 1000 ** step).toPrecision(digits)} ${['ns', 'µs', 'ms', 's'][step]}` : '0';
}

/** @param {number} first @param {number} end In nanoseconds. */
export function formatRange(first, end) {
	return `${formatDuration(first, 7)} – ${formatDuration(end, 7)}`;
}

/** @param {ProfileEvent} event @param {number} period */
export function formatPeriod(event, period) {
	return event.countsTime ? formatDuration(period) : formatCount(period);
}

/** @param {number} count @param {string} noun */
export function formatPlural(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}
