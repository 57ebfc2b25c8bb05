// Uses the pages that tests/output/flamegraph_test.c has written. tests/support/known_profile.h says what
// is in known.html.

import assert from 'node:assert/strict';
import { after, afterEach, test } from 'node:test';
import { launchBrowser, openTab } from './browser.js';

const ROW_HEIGHT = 19;
const HEAT_NAME_WIDTH = 140;
const ODD_THREAD = '[a;b] </script>&"';
const ODD_FUNCTION = 'f::<[u8; 2]> <!--<img src=x>';

const browser = await launchBrowser();
const { page, faults, visit } = await openTab(browser, { viewport: { width: 1200, height: 640 } });
afterEach(() => assert.deepEqual(faults.splice(0), [], 'no errors, messages or requests'));
after(() => browser.close());

/** @param {string} selector */
async function textOf(selector) {
	return (await page.innerText(selector)).replace(/\s+/g, ' ').trim();
}

/** @param {string} id */
async function rowsOf(id) {
	return (await page.locator(`#${id} tr`).allInnerTexts()).map((row) => row.replace(/\s+/g, ' '));
}

/** @param {string} id */
async function boundsOf(id) {
	return (await page.locator(`#${id}`).boundingBox()) ?? assert.fail(`#${id} is not shown`);
}

/** Points at the graph, and reads the tooltip. @param {number} row @param {number} across From 0 to 1. */
async function pointAt(row, across) {
	const { x, y, width } = await boundsOf('graph');
	await page.mouse.move(x + across * width, y + (row + 0.5) * ROW_HEIGHT);
	return textOf('#tooltip');
}

/** @param {number} row @param {number} across @returns {Promise<number[]>} */
function colourAt(row, across) {
	return page.evaluate(([y, part]) => {
		const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById('graph'));
		// From a copy, as Chromium complains of repeated reads.
		const copy = new OffscreenCanvas(1, 1).getContext('2d');
		copy?.drawImage(canvas, -Math.round(part * canvas.width), -y);
		return [...(copy?.getImageData(0, 0, 1, 1).data ?? [])];
	}, [row * ROW_HEIGHT + 2, across]);
}

/** @param {string[]} keys */
async function press(...keys) {
	for (const key of keys) await page.keyboard.press(key);
}

test('totals are exact, recursion counts once, and names stay text', async () => {
	await visit('known.html');
	assert.equal(await page.title(), ODD_THREAD);
	assert.match(await textOf('#summary'), /^100 ms of cpu-clock · 80 samples/);
	assert.deepEqual(await rowsOf('functions'), [
		'40.00% 40.00% f::<…> <!--<…>', '30.00% 40.00% parse', '10.00% 10.00% [lib.so]', '10.00% 10.00% sys_read',
		'10.00% 10.00% walk', '0.00% 100.00% main', '0.00% 50.00% render',
	]);
	assert.equal(await pointAt(3, 0.2), `${ODD_FUNCTION} /tmp/perf-100.map Total 40.00% · 40 ms Self 40.00% · 40 ms All calls 40.00% total, 40.00% self Kind JIT`);
	const colours = [await colourAt(3, 0.2), await colourAt(3, 0.45), await colourAt(3, 0.55)];
	assert.deepEqual(colours.map((colour) => colour.indexOf(Math.max(...colour.slice(0, 3)))), [1, 0, 2], 'JIT is green, user orange, kernel blue');
	await page.click('#names');
	assert.ok((await pointAt(1, 0.2)).startsWith(`${ODD_THREAD} Total 50.00%`));
});

test('a zoom lives in the fragment, and Back undoes it', async () => {
	await visit('known.html');
	assert.match(await pointAt(2, 0.7), /^parse /);
	await page.mouse.down();
	await page.mouse.up();
	assert.match(await pointAt(3, 0.2), /^sys_read .* Total 10.00%/);
	assert.deepEqual([await rowsOf('callers'), await rowsOf('callees')], [['40.00% main'], ['10.00% sys_read']]);
	const { hash } = new URL(page.url());
	await page.goBack();
	await page.locator('#clear-zoom').waitFor({ state: 'hidden' });
	await visit('known.html', hash);
	assert.equal(await textOf('#clear-zoom'), 'Zoomed to 40.00%');
});

test('a search counts each sample once', async () => {
	await visit('known.html');
	await page.fill('#search', 'walk|^(parse|sys_.*)$');
	assert.equal(await textOf('#matched'), '50.00% matched');
	assert.equal((await rowsOf('functions')).length, 3);
	assert.notEqual((await colourAt(2, 0.7))[3], (await colourAt(2, 0.2))[3], 'the rest fades');
	await page.fill('#search', '(');
	assert.equal(await textOf('#matched'), 'not a pattern');
});

test('dragging a range redraws the graph', async () => {
	await visit('known.html');
	const { x, y, width } = await boundsOf('heat');
	await page.mouse.move(x + HEAT_NAME_WIDTH + (width - HEAT_NAME_WIDTH) / 2, y + 5);
	await page.mouse.down();
	await page.mouse.move(x + width + 5, y + 5);
	await page.mouse.up();
	assert.match(await textOf('#summary'), /^60 ms of cpu-clock · 40 samples/);
	assert.match(await pointAt(2, 0.8), /^render .* Total 83.33%/);
	assert.match(page.url(), /from=.*to=/);
	await page.click('#clear-range');
	assert.match(await textOf('#summary'), /^100 ms/);
});

test('threads and events are chosen, and incomplete stacks marked', async () => {
	await visit('known.html');
	await page.selectOption('#thread', { label: `${ODD_THREAD} 101 · 50.00%` });
	assert.match(await textOf('#summary'), /^50 ms of cpu-clock · 30 samples/);
	await page.selectOption('#event', { label: 'page-faults' });
	assert.match(await textOf('#summary'), /^35 of page-faults · 5 samples/);
	assert.match(await pointAt(1, 0.5), /^\[incomplete: file missing\] Total 100.00%/);
	assert.match(await textOf('#notes'), /100.00% is in stacks whose outer callers could not be found/);
});

test('the keyboard is enough', async () => {
	await visit('known.html');
	await press('g', 'ArrowDown', 'ArrowDown', 'ArrowRight');
	assert.match(await textOf('#tooltip'), /^parse /);
	await press('Enter');
	assert.equal(await textOf('#clear-zoom'), 'Zoomed to 40.00%');
	await press('Escape', 'i', 'ArrowDown', 'ArrowRight', 'ArrowRight', 'ArrowRight', 'ArrowDown');
	assert.match(await textOf('#tooltip'), /^parse .* Total 10.00%/, 'the caller of sys_read');
	await press('f', 'ArrowDown', 'Enter');
	assert.equal(await textOf('#selected'), 'parse');
	await press('h', 'ArrowRight', 'Shift+ArrowRight');
	assert.match(await textOf('#summary'), /^20 ms/);
	await press('/', 'i', 'n');
	assert.equal(await page.inputValue('#search'), 'in');
	await press('Escape', '0');
	assert.equal(new URL(page.url()).hash, '');
});

test('the table sorts, the theme follows the system, and a bad fragment does no harm', async () => {
	await visit('known.html', '#zoom=x.99&event=7&selected=1e9&from=-1&to=NaN&sort=__proto__&theme=%3Cb%3E&track=0.5');
	await press('0');
	await page.click('th >> text=Total');
	assert.match((await rowsOf('functions'))[0], /main$/);
	await page.click('th >> text=Function');
	await page.click('th >> text=Function');
	assert.match((await rowsOf('functions'))[0], /walk$/);
	const light = await colourAt(1, 0.5);
	await page.emulateMedia({ colorScheme: 'dark' });
	await page.locator('html[data-theme=dark]').waitFor();
	assert.ok((await colourAt(1, 0.5))[1] < light[1]);
	await page.emulateMedia({ colorScheme: 'light' });
});

test('a comparison colours by change', async () => {
	await visit('diff.html');
	assert.match(await pointAt(2, 0.7), /^parse .* Total 40.00% .* Base 25.00% · 20 ms Change \+15.00 points/);
	const [[grownRed, , grownBlue], [shrunkRed, , shrunkBlue]] = [await colourAt(2, 0.7), await colourAt(2, 0.2)];
	assert.ok(grownRed > grownBlue && shrunkRed < shrunkBlue);
	assert.equal((await rowsOf('functions'))[1], '30.00% 40.00% +17.50 parse');
});

test('inlined frames are told apart, and can be left out', async () => {
	await visit('real.html');
	assert.match((await rowsOf('functions'))[0], /inner$/);
	assert.match(await textOf('#legend'), /User Inlined/);
	await press('f', 'Enter');
	assert.match(await textOf('#selected-files'), /inlined_loop\.c .*program$/);
	await press('n');
	assert.match((await rowsOf('functions'))[0], /outer$/);
});

test('a thinned page keeps its totals, and says what it folded', async () => {
	/** The name and total of each box in the first rows. @param {string} path */
	async function readTotals(path) {
		await visit(path);
		const { x, y, width } = await boundsOf('graph');
		const tips = await page.evaluate(([left, top, right, rowHeight]) => {
			const found = new Set();
			for (const row of [0, 1, 6]) {
				for (let clientX = left; clientX < right; clientX += row > 1 ? 0.5 : 100) {
					document.getElementById('graph')?.dispatchEvent(new PointerEvent('pointermove', { clientX, clientY: top + (row + 0.5) * rowHeight }));
					found.add(document.getElementById('tooltip')?.textContent?.replace(/Self.*/, ''));
				}
			}
			return [...found];
		}, [x, y, x + width, ROW_HEIGHT]);
		return tips.filter((tip) => !tip.startsWith('[folded]'));
	}
	const whole = await readTotals('whole.html');
	assert.equal(await textOf('#notes'), '');
	const thin = await readTotals('thin.html');
	assert.ok(thin.length > 20, `${thin}`);
	assert.deepEqual(thin.filter((tip) => !whole.includes(tip)), []);
	assert.match(await textOf('#notes'), /call paths under [\d.]+% each were folded, and [\d.]+% ends in \[folded\]/);
});

test('a page without samples says so', async () => {
	await page.goto(`file://${process.cwd()}/empty.html`);
	await page.getByText('There are no samples to show.').waitFor();
});
