// Checks what tests/output/export_test.c has written against the Firefox Profiler's published types
// (src/types/profile.ts), and loads it in the profiler's own command line.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

/** @typedef {(value: any) => boolean} Type */

/** @type {Record<string, Type>} */
const { number, string, boolean } = Object.fromEntries(['number', 'string', 'boolean'].map((name) => [name, (value) => typeof value === name]));
/** @type {(type: Type) => Type} */
const nullable = (type) => (value) => value === null || type(value);
/** @type {(type: Type) => Type} */
const listOf = (type) => (value) => Array.isArray(value) && value.every(type);
/** @type {(table: {length: number}) => Type} */
const indexInto = ({ length }) => (value) => Number.isInteger(value) && value >= 0 && value < length;
/** @type {Type} */
const never = () => false;

/** @param {any} object @param {Record<string, Type>} fields */
function checkFields(object, fields) {
	for (const [key, type] of Object.entries(fields)) assert.ok(type(object[key]), `${key} is ${JSON.stringify(object[key])}`);
}

/** @param {any} table @param {Record<string, Type>} columns */
function checkTable(table, columns) {
	for (const [key, type] of Object.entries(columns)) {
		checkFields(table, { [key]: (column) => listOf(type)(column) && column.length === table.length });
	}
}

/** @param {any} profile */
function checkTypes({ meta, libs, shared, threads }) {
	const text = indexInto(shared.stringArray);
	const maybeNumber = nullable(number);
	checkFields(meta, { interval: number, startTime: number, processType: number, product: string, stackwalk: number, version: number, preprocessedProfileVersion: number, markerSchema: listOf(never) });
	for (const category of meta.categories) checkFields(category, { name: string, color: string, subcategories: listOf(string) });
	for (const lib of libs) checkFields(lib, { arch: string, name: string, path: string, debugName: string, debugPath: string, breakpadId: string, codeId: nullable(string) });
	checkFields(shared, { stringArray: listOf(string) });
	checkTable(shared.sources, { uuid: nullable(string), filename: text });
	checkTable(shared.resourceTable, { lib: indexInto(libs), name: text, host: nullable(text), type: number });
	checkTable(shared.nativeSymbols, { libIndex: indexInto(libs), address: number, name: text, functionSize: maybeNumber });
	checkTable(shared.funcTable, { name: text, isJS: boolean, relevantForJS: boolean, resource: (value) => value === -1 || indexInto(shared.resourceTable)(value), source: nullable(indexInto(shared.sources)), lineNumber: maybeNumber, columnNumber: maybeNumber });
	checkTable(shared.frameTable, { address: number, inlineDepth: number, category: indexInto(meta.categories), subcategory: number, func: indexInto(shared.funcTable), nativeSymbol: nullable(indexInto(shared.nativeSymbols)), innerWindowID: maybeNumber, line: maybeNumber, column: maybeNumber });
	checkTable(shared.stackTable, { frame: indexInto(shared.frameTable), prefix: nullable(indexInto(shared.stackTable)) });
	for (const thread of threads) {
		checkFields(thread, { processType: string, processStartupTime: number, processShutdownTime: maybeNumber, registerTime: number, unregisterTime: maybeNumber, pausedRanges: listOf(never), name: string, isMainThread: boolean, pid: string, tid: number });
		checkTable(thread.markers, { data: nullable(never), name: text, startTime: number, endTime: number, phase: number, category: indexInto(meta.categories) });
		checkTable(thread.samples, { stack: indexInto(shared.stackTable), time: number, weight: number });
		assert.match(thread.samples.weightType, /^(samples|tracing-ms)$/);
	}
}

const PROFILER = fileURLToPath(new URL('node_modules/.bin/profiler-cli', import.meta.url));
process.env.PROFILER_CLI_SESSION_DIR = `${process.cwd()}/sessions`;

/** @param {string[]} words */
function profiler(...words) {
	return spawnSync(process.execPath, [PROFILER, ...words, '--session', 'test'], { encoding: 'utf8' });
}

/** As our child, since `profiler-cli load` gives it only half a second to start. @param {string} path */
async function startProfiler(path) {
	const server = spawn(process.execPath, [PROFILER, '--daemon', path, '--session', 'test'], { stdio: 'inherit' });
	process.on('exit', () => server.kill());
	server.unref();
	// A client that comes before the server has announced itself deletes the server's files.
	const isReady = () => existsSync('sessions/current.txt') && profiler('thread', 'list').status === 0;
	for (let tries = 0; tries < 200 && !isReady(); tries++) await setTimeout(250);
}

/** Each function's [total, self]. @param {number} thread */
function totals(thread) {
	const { status, stdout, stderr } = profiler('thread', 'functions', '--thread', `t-${thread}`, '--json');
	assert.equal(status, 0, stderr);
	const { functions } = JSON.parse(stdout);
	return Object.fromEntries(functions.map((/** @type {any} */ row) => [row.name, [row.totalSamples, row.selfSamples]]));
}

const [known, real, wall] = ['known.json', 'real.json', 'wall.json'].map((path) => JSON.parse(readFileSync(path, 'utf8')));
checkTypes(known);
checkTypes(real);
checkTypes(wall);

const { markers } = wall.threads[0];
assert.deepEqual(markers.name.map((/** @type {number} */ name) => wall.shared.stringArray[name]), ['sleeping in update', 'waiting for a CPU in update']);
assert.deepEqual([markers.startTime, markers.endTime], [[0.1, 0.9], [0.9, 0.93]]);
assert.equal(wall.meta.categories[markers.category[0]].name, 'Sleeping');

assert.deepEqual(known.threads.map((/** @type {any} */ thread) => thread.name), ['server (cpu-clock)', '[a;b] </script>&" (cpu-clock)', 'server (page-faults)']);
// The timeline would hide all but the last main thread of a process.
assert.deepEqual(known.threads.map((/** @type {any} */ thread) => [thread.processName, thread.isMainThread]), [['server', true], ['server', false], ['server', false]]);
assert.deepEqual(known.threads[1].samples.time.slice(0, 3), [1700, 1710, 1720]);

const { stringArray, funcTable, frameTable, sources } = real.shared;
const inner = funcTable.name.indexOf(stringArray.indexOf('inner'));
assert.match(stringArray[sources.filename[funcTable.source[inner]]], /inlined_loop\.c$/);
assert.equal(frameTable.inlineDepth[frameTable.func.indexOf(inner)], 1);
assert.ok([8, 9].includes(frameTable.line[frameTable.func.lastIndexOf(inner)]));

await startProfiler(`${process.cwd()}/known.json`);
assert.deepEqual(totals(0), { main: [50, 0], parse: [40, 30], sys_read: [10, 10], walk: [10, 10] });
assert.deepEqual(totals(1), { 'main': [50, 0], 'render': [50, 0], 'f::<[u8; 2]> <!--<img src=x>': [40, 40], '[lib.so]': [10, 10] });
assert.deepEqual(totals(2), { '[incomplete: file missing]': [35, 0], '[lib.so]': [35, 35] });
