import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { digestOf } from '../formats/digest.ts';
import { InputError } from '../messages/errors.ts';
import { toJson } from '../formats/json.ts';
import { fieldAt } from '../formats/fields.ts';

type Path = readonly (string | number)[];
type Paths = readonly Path[];

/**
 * Returns the paths that a jq path expression selects in a value. A missing list or a wrong type selects
 * nothing.
 */
export type JqPaths = (expression: string, value: unknown) => Promise<Paths>;

interface Answer {
  readonly stdout: string;
  readonly exitCode: number;
}

const TIMEOUT_MS = 5000;
const IDLE_MS = 60_000;
const LONGEST_EXPRESSION = 10_000;
const MOST_PATHS = 100_000;
const COMPILE_ERROR = 3;

// jq runs in a worker thread, so that an endless expression can be stopped and blocks nothing else.
const THREAD = `
const { parentPort, workerData } = require('node:worker_threads');
require(workerData).loadJq().then((jq) => {
  parentPort.on('message', ({ input, program }) => {
    const { stdout, exitCode } = jq.raw(input, program, ['-c']);
    parentPort.postMessage({ stdout, exitCode });
  });
  parentPort.postMessage('ready');
});`;

async function startThread(): Promise<Worker> {
  const workerData = createRequire(import.meta.url).resolve('jq-wasm');
  const thread = new Worker(THREAD, { eval: true, workerData, execArgv: [], env: {} });
  await once(thread, 'message');
  return thread;
}

function problem(expression: string, what: string): InputError {
  return new InputError(`ignoreDifferences: the jq expression "${expression.slice(0, 200)}" ${what}`);
}

/**
 * Loads jq on first use and unloads it when idle. jq's error messages quote values, so they are never passed
 * on.
 */
export function createJqPaths(timeoutMs = TIMEOUT_MS): JqPaths {
  const answers = new LRUCache<string, Paths>({
    maxSize: 200_000,
    sizeCalculation: ({ length }) => length + 10,
  });
  const runaways = new LRUCache<string, InputError>({ max: 100, ttl: IDLE_MS });
  const oneAtATime = pLimit(1);
  let thread: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;

  function stop(): void {
    void thread?.terminate();
    thread = undefined;
  }

  async function run(expression: string, input: string): Promise<Answer> {
    const known = runaways.get(expression);
    if (known !== undefined) throw known;
    clearTimeout(idle);
    thread ??= await startThread();
    thread.ref();
    thread.postMessage({ input, program: `[limit(${MOST_PATHS}; path(${expression}\n))]` });
    try {
      const [answer] = (await once(thread, 'message', { signal: AbortSignal.timeout(timeoutMs) })) as [
        Answer,
      ];
      thread.unref();
      idle = setTimeout(stop, IDLE_MS).unref();
      return answer;
    } catch {
      stop();
      const error = problem(expression, 'ran out of time or memory');
      runaways.set(expression, error);
      throw error;
    }
  }

  return async (expression, value) => {
    if (expression.length > LONGEST_EXPRESSION)
      throw problem(expression, `is longer than ${LONGEST_EXPRESSION} characters`);
    const key = digestOf([expression, value]);
    const known = answers.get(key);
    if (known !== undefined) return known;
    const { stdout, exitCode } = await oneAtATime(() => run(expression, toJson(value)));
    if (exitCode === COMPILE_ERROR) throw problem(expression, 'is not valid jq');
    const paths =
      exitCode === 0 ? pathsOf(expression, stdout).map((path) => withAbsoluteIndexes(path, value)) : [];
    answers.set(key, paths);
    return paths;
  };
}

function pathsOf(expression: string, output: string): Paths {
  const isPath = (path: unknown): boolean =>
    Array.isArray(path) && path.every((step) => typeof step === 'string' || typeof step === 'number');
  const found: unknown = /^\[.*\]$/.test(output.trim()) ? JSON.parse(output) : undefined;
  if (Array.isArray(found) && found.every(isPath)) return found as Paths;
  throw problem(expression, 'must name fields or single list items');
}

/** Converts negative indexes, which jq leaves in a path, to indexes from the start of the list. */
function withAbsoluteIndexes([step, ...rest]: Path, value: unknown): Path {
  if (step === undefined) return [];
  if (typeof step === 'string') return [step, ...withAbsoluteIndexes(rest, fieldAt(value, step))];
  const items: readonly unknown[] = Array.isArray(value) ? value : [];
  return [step < 0 ? items.length + step : step, ...withAbsoluteIndexes(rest, items.at(step))];
}
