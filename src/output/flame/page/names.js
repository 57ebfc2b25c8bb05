// Fits a function's name to the room that there is. ../short_names.h says how names are shortened.

/** @import { Label } from './data.js' */

/** @param {Label} label */
export function shortName({ parts }) {
	return parts.join('');
}

/** The short name without as many of its scopes as it takes, but at most `most`. @param {Label} label @param {number} letters @param {number} most */
function dropScopes(label, letters, most) {
	let text = shortName(label);
	for (let i = 0; i < most && text.length > letters; i++) text = text.slice(label.parts[i].length);
	return text;
}

/** For a box. @param {Label} label @param {number} letters */
export function caption(label, letters) {
	if (label.name.length <= letters) return label.name;
	const text = dropScopes(label, letters, label.parts.length - 1);
	return text.length <= letters ? text : `${text.slice(0, letters - 1)}…`;
}

/** For a row, which takes another line rather than look like another function. @param {Label} label @param {number} letters */
export function distinctName(label, letters) {
	return dropScopes(label, letters, label.spareScopes);
}

/** Whether `text` is a part of the name, or the name as the page may show it. @param {Label} label @param {string} text @param {(text: string) => string} fold */
export function hasText(label, text, fold) {
	if (fold(label.name).includes(text)) return true;
	const short = fold(shortName(label));
	if (text.includes('…')) return short.includes(text.replace(/(?<=.)…$/, ''));
	return short.endsWith(text) && label.parts.some((_, i) => fold(label.parts.slice(i).join('')) === text);
}
