// Uses the pages that tests/output/flamegraph_test.c has written. tests/support/known_profile.h says what
// is in known.html.
//
// The page has handled a key or the pointer by the time that Playwright returns, so a check may read
// it at once. Scrolling, resizing, the history and the system's theme reach it later: wait for their
// effect. Ask only the page itself, as Playwright and the compositor both lag behind it.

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

/** The id of what has the focus, or of its table, with the text of a row. */
function focused() {
	return page.evaluate(() => {
		const at = document.activeElement;
		return at?.id || `${at?.parentElement?.id}: ${at?.lastElementChild?.textContent}`;
	});
}

function fragment() {
	return page.evaluate(() => location.hash);
}

/** @param {string} id */
function scrollOf(id) {
	return page.locator(`#${id}`).evaluate((element) => element.scrollTop);
}

/** @param {number} row @param {number} across @param {number} clickCount */
async function clickBox(row, across, clickCount = 1) {
	const { x, y, width } = await boundsOf('graph');
	await page.mouse.click(x + across * width, y + (row + 0.5) * ROW_HEIGHT, { clickCount });
}

/**
 * Goes through the history until the page shows this search and zoom. Waiting for `hashchange` would
 * not do: one from an earlier step may still be on its way.
 * @param {number} steps @param {string} search @param {boolean} isZoomed
 */
async function travelTo(steps, search, isZoomed) {
	await page.evaluate((distance) => history.go(distance), steps);
	await page.waitForFunction(([text, isHidden]) =>
		document.querySelector('input')?.value === text && document.getElementById('clear-zoom')?.hidden === isHidden, [search, !isZoomed]);
}

/** The page lays itself out anew only in a later frame. @param {number} width */
async function resizeTo(width) {
	const seen = await page.evaluateHandle(() => {
		const last = { width: innerWidth };
		addEventListener('resize', () => (last.width = innerWidth));
		return last;
	});
	await page.setViewportSize({ width, height: 640 });
	await page.waitForFunction(({ last, wanted }) => last.width === wanted, { last: seen, wanted: width });
}

/** @param {string} text */
async function shareOf(text) {
	await page.fill('#search', text);
	return textOf('#matched');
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
	const hash = await fragment();
	await travelTo(-1, '', false);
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
	assert.match(await fragment(), /from=.*to=/);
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
	assert.equal(await fragment(), '');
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

test('each finished search is a step, and the theme is none', async () => {
	await visit('known.html');
	await clickBox(2, 0.7);
	await press('/', 'w', 'a', 'Enter', '/', ...'walk');
	await page.click('#theme');
	const state = async () => [await page.inputValue('#search'), await page.isVisible('#clear-zoom'), await page.getAttribute('html', 'data-theme')];
	for (const [steps, search, isZoomed] of /** @type {const} */ ([[-1, 'wa', true], [-1, '', true], [-1, '', false], [3, 'walk', true]])) {
		await travelTo(steps, search, isZoomed);
		assert.deepEqual(await state(), [search, isZoomed, 'dark']);
	}
	await press('0');
	assert.deepEqual(await state(), ['', false, 'dark']);
});

test('rows keep the own name of a function, and no two look alike', async () => {
	await visit('long.html');
	const menuWidths = new Set();
	for (const width of [1024, 1440, 1200]) {
		await resizeTo(width);
		await page.click('#functions tr >> nth=4');
		const names = await page.locator('#functions .name').allInnerTexts();
		assert.equal(new Set(names).size, names.length);
		assert.deepEqual(names.slice(2, 4), ['Alpha::parse', 'Beta::parse']);
		assert.match(names[4], width === 1024 ? /^(http::)?Router<…>::route<4>$/ : /::route<4>$/);
		assert.match(names[20], /::step_20$/);
		assert.equal(await textOf('#selected'), 'service::http::Router<…>::route<4>');
		const cut = await page.locator('td, #selected').evaluateAll((all) =>
			all.filter((cell) => cell.scrollWidth > cell.clientWidth || cell.scrollHeight > cell.clientHeight).length);
		assert.equal(cut, 0);
		menuWidths.add((await boundsOf('event')).width);
	}
	assert.equal(menuWidths.size, 1, 'the name of the event is never cut');
});

test('a name is found as it is shown, and a zoom has its own share', async () => {
	await visit('long.html');
	assert.equal(await shareOf('operator[]'), '0.66% matched');
	assert.equal(await shareOf('libstdc++'), '0.66% matched');
	assert.equal(await shareOf('Router<…>::route<4>'), '0.66% matched');
	assert.equal(await shareOf('[level]'), '0.00% matched');
	assert.equal(await shareOf('libc++'), '0.00% matched');
	await visit('known.html');
	assert.equal(await shareOf('[lib.so]'), '10.00% matched');
	await clickBox(2, 0.2);
	assert.equal(await textOf('#matched'), '10.00% matched, 20.00% of the zoom');
	assert.equal(await shareOf('walk'), '10.00% matched, 0.00% of the zoom');
	await page.click('#inverted');
	await clickBox(1, 0.2);
	assert.equal(await shareOf('render'), '50.00% matched, 100.00% of the zoom');
});

test('stacks that start at other frames are compared by function', async () => {
	await visit('starts.html');
	assert.match(await textOf('#notes'), /cannot be lined up with shallow.data: its stacks start at other frames/);
	assert.match(await pointAt(1, 0.5), /^_start .* Change \+0.00 points$/);
	assert.match(await pointAt(3, 0.8), /^parse .* Base 25.00% self in all calls Change \+15.00 points$/);
	const [[red, , blue], [grownRed, , grownBlue]] = [await colourAt(1, 0.5), await colourAt(3, 0.8)];
	assert.ok(Math.abs(red - blue) < 10 && grownRed > grownBlue + 100);
});

test('a double click does what one click does', async () => {
	await visit('known.html');
	await clickBox(2, 0.7, 2);
	assert.equal(await textOf('#clear-zoom'), 'Zoomed to 40.00%');
	await page.dblclick('#callers tr');
	assert.equal(await textOf('#selected'), 'main');
	await visit('long.html');
	await clickBox(12, 0.5, 2);
	assert.equal(await textOf('#selected'), 'level_11');
	await visit('long.html');
	await page.dblclick('#functions tr >> nth=15');
	assert.match(await textOf('#selected'), /route<15>$/);
});

test('the tooltip follows scrolling, and a new order starts at the top', async () => {
	await visit('long.html');
	assert.match(await pointAt(3, 0.5), /^level_2 /);
	// Not by the wheel: where that lands is up to the compositor, which may lag behind the page.
	await page.locator('#graph-scroller').evaluate((element, by) => element.scrollBy(0, by), 10 * ROW_HEIGHT);
	await page.locator('#tooltip h3', { hasText: /^level_12$/ }).waitFor();
	await page.locator('#functions tr').last().scrollIntoViewIfNeeded();
	await page.locator('#functions tr').nth(150).waitFor();
	await page.click('th >> text=Total');
	assert.equal(await scrollOf('table-scroller'), 0);
});

test('a zoom outlasts the switches that hide frames', async () => {
	await visit('real.html');
	// How the samples fell decides what is at the edges, but most of them are in `inner`.
	let row = 1;
	while (!(await pointAt(row, 0.5)).startsWith('inner ')) assert.ok(++row < 20);
	await clickBox(row, 0.5);
	const zoom = await textOf('#clear-zoom');
	await press('n');
	assert.ok(await page.isVisible('#clear-zoom'));
	await press('n');
	assert.equal(await textOf('#clear-zoom'), zoom);
	await visit('known.html');
	await clickBox(2, 0.7);
	await press('t');
	assert.equal(await textOf('#clear-zoom'), 'Zoomed to 40.00%');
});

test('the panel of callers leaves its row in sight, and closes', async () => {
	await visit('long.html');
	await page.click('#functions tr >> nth=17');
	const row = await page.locator('#functions [aria-current=true]').boundingBox() ?? assert.fail();
	assert.ok(row.y + row.height <= (await boundsOf('details')).y + 1);
	await page.click('#close-details');
	assert.ok(await page.isHidden('#details'));
	await visit('known.html');
	await clickBox(2, 0.7);
	await page.selectOption('#thread', { label: `${ODD_THREAD} 101 · 50.00%` });
	assert.ok(await page.isHidden('#details'), 'parse did not run in that thread');
	await press('h', 'ArrowRight');
	assert.match(await textOf('#no-samples'), /has no samples/);
	assert.equal(await textOf('#no-rows'), 'No function ran.');
	await page.click('#clear-choice');
	assert.match(await textOf('#summary'), /^100 ms/);
});

test('keys work from everywhere, and the focus is never lost', async () => {
	await visit('long.html');
	await clickBox(3, 0.5);
	await press('/', 'x', 'Enter', 'Escape');
	assert.deepEqual([await page.inputValue('#search'), await page.isVisible('#clear-zoom')], ['', true]);
	await page.focus('#clear-zoom');
	await press('Enter');
	assert.equal(await focused(), 'graph');
	await page.focus('#thread');
	await press('i');
	assert.equal(await page.getAttribute('#inverted', 'aria-pressed'), 'true');
	await visit('long.html');
	await press('f', 'ArrowDown', 'Enter', 'Tab');
	assert.deepEqual([await focused(), await scrollOf('table-scroller')], ['callers: level_59', 0]);
	await press('Escape');
	assert.equal(await focused(), 'functions: libstdc++_init');
});

test('one of thousands of threads is found, and gets a lane', async () => {
	await visit('threads.html');
	assert.ok(await page.locator('#thread option').count() < 50);
	await page.click('#find-thread');
	await page.keyboard.type('13500');
	assert.equal(await textOf('#threads-count'), '1 found');
	await press('Enter');
	assert.match(await textOf('#summary'), / 1 sample /);
	assert.match(await textOf('#thread option:checked'), /^job-1500 13500 /);
	await page.hover('#heat', { position: { x: 20, y: 5 } });
	assert.equal(await textOf('#tooltip h3'), 'job-1500 13500');
});

test('with only the frames of the runtime, other code counts in its caller', async () => {
	await visit('known.html');
	await press('r');
	assert.deepEqual((await rowsOf('functions')).slice(1), ['40.00% 40.00% parse', '10.00% 50.00% render', '10.00% 10.00% walk', '0.00% 100.00% main']);
	await page.selectOption('#event', { label: 'page-faults' });
	assert.deepEqual(await rowsOf('functions'), ['100.00% 100.00% [outside the runtime]']);
	assert.match(await pointAt(2, 0.5), /^\[outside the runtime\] Total 100.00% · 35/);
	await visit('starts.html');
	assert.ok(await page.isHidden('#runtime'));
});

test('wall-clock time shows states in the graph and over time, and books waits to their code', async () => {
	await visit('wall.html');
	assert.match(await pointAt(1, 0.3), /^main .* Running 11.18% · 170 µs Waiting for a CPU 3.29% · 50 µs Sleeping 52.63% · 800 µs Uninterruptible 32.89%/);
	const [sleeping, uninterruptible, waker] = [await colourAt(2, 0.2), await colourAt(2, 0.55), await colourAt(7, 0.2)];
	assert.deepEqual([sleeping, uninterruptible, waker].map((colour) => colour.indexOf(Math.max(...colour.slice(0, 3)))), [2, 0, 1]);
	assert.match((await rowsOf('functions')).join('\n'), /^41.50% 41.50% update$/m);
	const { width } = await boundsOf('heat');
	for (const [part, state] of /** @type {const} */ ([[0.5, 'Sleeping'], [0.02, 'Running']])) {
		await page.hover('#heat', { position: { x: HEAT_NAME_WIDTH + part * (width - HEAT_NAME_WIDTH), y: 5 } });
		assert.match(await textOf('#tooltip'), new RegExp(`^t101 .* ${state} 100.00%`));
	}
});

test('a wait without a wake-up has its own state, and goes to the first caller with a telling name', async () => {
	await visit('unsplit.html');
	assert.match(await pointAt(1, 0.5), /^main .* Sleeping or waiting for a CPU 100.00%/);
	assert.equal((await rowsOf('functions'))[0], '100.00% 100.00% take_lock');
});

test('a hang is unmeasured, and a wait without a frame of the program goes to the runtime or the kernel', async () => {
	await visit('hang.html');
	assert.match(await pointAt(0, 0.5), /Sleeping for an unmeasured time 75.00%/);
	assert.deepEqual((await rowsOf('functions')).slice(0, 2), ['75.00% 75.00% pthread_mutex_lock', '25.00% 25.00% worker_thread']);
});

test('a page without samples says so', async () => {
	await page.goto(`file://${process.cwd()}/empty.html`);
	await page.getByText('There are no samples to show.').waitFor();
});
