#!/usr/bin/env node
// Prints how long flame graph pages take to draw in headless Chromium, from navigation to the first
// frame with the graph: the median of five loads, each in a new tab. `make lint-page` installs what
// it needs from npm.

import { statSync } from 'node:fs';
import { launchBrowser, openTab } from '../tests/web/browser.js';

const RUNS = 5;

const paths = process.argv.slice(2);
if (!paths.length) {
	console.error('usage: bench/draw_time.mjs PAGE.html...');
	process.exit(2);
}
const browser = await launchBrowser();
console.log('| Page | Size | Drawn after |\n| --- | ---: | ---: |');
for (const path of paths) {
	const times = [];
	for (let run = 0; run < RUNS; run++) {
		const { page, visit } = await openTab(browser);
		times.push(await visit(path));
		await page.close();
	}
	const median = times.sort((a, b) => a - b)[RUNS >> 1];
	console.log(`| ${path} | ${(statSync(path).size / 1e6).toFixed(1)} MB | ${(median / 1000).toFixed(2)} s |`);
}
await browser.close();
