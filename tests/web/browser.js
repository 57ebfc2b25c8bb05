// Headless Chromium: the one in $CHROMIUM, or on PATH.

import { execFileSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

/** @import { Browser, BrowserContextOptions } from 'playwright-core' */

export function launchBrowser() {
	const executablePath = process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium-headless-shell || command -v chromium'], { encoding: 'utf8' }).trim();
	const args = ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'];
	return chromium.launch({ executablePath, args });
}

/**
 * A tab whose `faults` collect errors, console messages, and requests for anything but local files.
 * @param {Browser} browser @param {BrowserContextOptions} options
 */
export async function openTab(browser, options = {}) {
	const page = await browser.newPage({ viewport: { width: 1440, height: 860 }, offline: true, ...options });
	page.setDefaultTimeout(60_000);
	/** @type {string[]} */
	const faults = [];
	page.on('pageerror', (error) => faults.push(`${error}`));
	page.on('console', (message) => faults.push(message.text()));
	page.on('request', (request) => request.isNavigationRequest() && request.url().startsWith('file:') || faults.push(request.url()));

	/** Returns the milliseconds from navigation to the first frame with the graph. @param {string} path */
	async function visit(path, fragment = '') {
		await page.goto('about:blank');
		// Or the browser would tell the new page, sooner or later, that it has the pointer.
		await page.mouse.move(0, 0);
		await page.goto(pathToFileURL(path) + fragment);
		const drawn = await page.waitForFunction(() => performance.getEntriesByName('drawn')[0]?.startTime);
		return drawn.jsonValue();
	}
	return { page, faults, visit };
}
