// Elements, canvases and colours. Text only ever enters the page as text nodes.

/** @template {HTMLElement} T @param {string} id @param {new () => T} type */
export function typedById(id, type) {
	const found = document.getElementById(id);
	if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
	return found;
}

/** @param {string} id */
export function byId(id) {
	return typedById(id, HTMLElement);
}

/** @param {string} tag @param {Record<string, string>} attributes @param {(Node | string)[]} children */
export function create(tag, attributes, ...children) {
	const created = document.createElement(tag);
	for (const [name, value] of Object.entries(attributes)) created.setAttribute(name, value);
	created.append(...children);
	return created;
}

/** @param {string} colour The name of one in style.css. */
export function swatch(colour) {
	return create('span', { class: 'swatch', style: `--colour: var(--${colour})` });
}

/** Clears and sizes a canvas, to be drawn on in CSS pixels. @param {HTMLCanvasElement} canvas @param {number} height */
export function prepareCanvas(canvas, height) {
	canvas.style.height = `${height}px`;
	canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
	context.scale(devicePixelRatio, devicePixelRatio);
	context.textBaseline = 'middle';
	return context;
}

/** @typedef {(name: string) => string} Theme The variables of style.css. */

/** @returns {Theme} */
export function readTheme() {
	const style = getComputedStyle(document.documentElement);
	/** @type {Record<string, string>} */
	const known = {};
	return (name) => (known[name] ??= style.getPropertyValue(`--${name}`).trim());
}

/** Between two colours like #rrggbb. @param {string} from @param {string} to @param {number} part */
export function blend(from, to, part) {
	const [a, b] = [parseInt(from.slice(1), 16), parseInt(to.slice(1), 16)];
	const [red, green, blue] = [16, 8, 0].map((shift) => Math.round(((a >> shift) & 255) * (1 - part) + ((b >> shift) & 255) * part));
	return `rgb(${red} ${green} ${blue})`;
}

/** Handles the keys in `actions`, unless the browser may want them. @param {HTMLElement} target @param {Record<string, (event: KeyboardEvent) => void>} actions */
export function onKeys(target, actions) {
	target.addEventListener('keydown', (event) => {
		const isTyping = event.target !== target && event.target instanceof HTMLInputElement;
		const isInDialog = event.target !== target && event.target instanceof Element && event.target.closest('dialog');
		if (event.ctrlKey || event.metaKey || event.altKey || isTyping || isInDialog || !Object.hasOwn(actions, event.key)) return;
		event.preventDefault();
		event.stopPropagation();
		actions[event.key](event);
	});
}

/** The first click of two changes what is under the pointer, so only a switch takes the second. */
export function ignoreDoubleClicks() {
	addEventListener('click', (event) => {
		const isSwitch = event.target instanceof Element && event.target.closest('[aria-pressed], th, #theme');
		if (event.detail > 1 && !isSwitch) event.stopPropagation();
	}, { capture: true });
}
