// Opens what tests/output/export_test.c has written in speedscope, and reads its table of functions.

import assert from 'node:assert/strict';
import { launchBrowser, openTab } from './browser.js';

const browser = await launchBrowser();
const { page } = await openTab(browser, { viewport: { width: 800, height: 500 } });

/** Rows like "TOTAL SELF NAME". @param {string} path */
async function readTable(path) {
	await page.goto(new URL('node_modules/speedscope/dist/release/index.html', import.meta.url).href);
	await page.setInputFiles('input[type=file]', path);
	await page.getByText('Sandwich').click();
	await page.getByText('main', { exact: true }).waitFor();
	return (await page.locator('tr').allInnerTexts()).map((row) => row.replace(/ \([<>]?[\d.]+%\)/g, '').replace(/\s+/g, ' ').trim());
}

const folded = await readTable('folded.txt');
for (const row of ['100,000,000 0 main', '40,000,000 30,000,000 parse', '40,000,000 40,000,000 f::<[u8: 2]> <!--<img src=x>', '50,000,000 0 [a:b] </script>&"']) {
	assert.ok(folded.includes(row), `${row} is not in ${folded.join('\n')}`);
}
// speedscope weighs samples by their distance: here 30 and then 10, with 10 ms between any two.
assert.deepEqual((await readTable('script.txt')).slice(1), ['390.00ms 295.00ms parse', '95.00ms 95.00ms sys_read', '390.00ms 0.00ns main']);
await browser.close();
