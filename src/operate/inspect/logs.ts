import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { compareText } from '../../formats/compare-text.ts';
import { listAt, textAt } from '../../formats/fields.ts';
import { isForbidden, isTransient } from '../../kube/errors.ts';
import { withQuery } from '../../kube/paths.ts';
import type { KubeClient } from '../../kube/types.ts';
import { lineSplitter } from '../../kube/watch.ts';
import { InputError, messageOf } from '../../messages/errors.ts';
import { printable } from '../../messages/printable.ts';
import type { KubeObject } from '../../model/object.ts';

const LOOK_AGAIN_MS = 3000;

export interface LogOptions {
  /** All containers if absent. */
  readonly container?: string | undefined;
  readonly follow?: boolean | undefined;
  /** Read the log from before the last restart. */
  readonly previous?: boolean | undefined;
  /** The number of lines per container; all if absent or 0. */
  readonly tail?: number | undefined;
  readonly sinceSeconds?: number | undefined;
}

export interface LogLine {
  readonly pod: string;
  readonly container: string;
  readonly time: string;
  readonly text: string;
}

export interface LogReader {
  readonly pods: () => Promise<readonly KubeObject[]>;
  readonly onLine: (line: LogLine) => void;
  /** Called with the reason when part of the log is missing. */
  readonly onGap: (message: string) => void;
  readonly signal: AbortSignal;
}

interface Container {
  readonly pod: KubeObject;
  readonly name: string;
  /** The start time of the container's latest run; empty if it has never started. */
  readonly run: string;
  readonly isRunning: boolean;
  readonly hasPreviousRun: boolean;
}

function containersOf(pods: readonly KubeObject[], { container: wanted }: LogOptions): Container[] {
  const all = pods.flatMap((pod) =>
    ['initContainer', 'container'].flatMap((field) =>
      listAt(pod, 'spec', `${field}s`).map((spec) => {
        const name = textAt(spec, 'name');
        const status = listAt(pod, 'status', `${field}Statuses`).find((it) => textAt(it, 'name') === name);
        const started = (...state: string[]): string => textAt(status, ...state, 'startedAt');
        const running = started('state', 'running');
        const previous = started('lastState', 'terminated');
        const run = running || started('state', 'terminated') || previous;
        return { pod, name, run, isRunning: running !== '', hasPreviousRun: previous !== '' };
      }),
    ),
  );
  const chosen = all.filter(({ name }) => !wanted || name === wanted);
  if (chosen.length > 0 || all.length === 0) return chosen;
  const names = [...new Set(all.map(({ name }) => name))];
  throw new InputError(`no pod has a container "${wanted}": there is ${names.join(', ')}`);
}

/** Passes on the lines after the time `after`. Without `after`, passes on those that the options select. */
async function readContainer(
  client: KubeClient,
  { pod: { metadata }, name: container }: Container,
  { follow, previous, tail, sinceSeconds, after }: LogOptions & { readonly after?: string | undefined },
  onLine: LogReader['onLine'],
): Promise<void> {
  const query = { container, follow, previous, timestamps: true };
  const range = after ? { sinceTime: after } : { tailLines: tail, sinceSeconds };
  const path = withQuery(
    `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/log`,
    Object.fromEntries(Object.entries({ ...query, ...range }).map(([key, it]) => [key, it ? `${it}` : ''])),
  );
  const split = lineSplitter((line) => {
    const [, time = '', raw = line] = /^(\d{4}-\S+) (.*)$/s.exec(line) ?? [];
    const text = stripVTControlCharacters(raw).trimEnd().split('\t').map(printable).join('\t');
    // `sinceTime` has a precision of one second, so drop the lines that were already seen.
    if (after === undefined || time > after) onLine({ pod: metadata.name, container, time, text });
  });
  await client.stream(path, split);
  split(Buffer.from('\n'));
}

function gapOf({ pod, name }: Container, error: unknown): string {
  return `${pod.metadata.name}/${name}: ${messageOf(error)}`;
}

async function readOnce(client: KubeClient, options: LogOptions, reader: LogReader): Promise<void> {
  const lines: LogLine[] = [];
  const all = containersOf(await reader.pods(), options);
  // Healthy containers have no previous log, and that is no gap. If none has one, the API server's error says so.
  const restarted = options.previous ? all.filter(({ hasPreviousRun }) => hasPreviousRun) : [];
  const containers = restarted.length > 0 ? restarted : all;
  const failures = await Promise.all(
    containers.map((container) =>
      readContainer(client, container, options, (line) => lines.push(line)).then(
        () => [],
        (error: unknown) => [{ container, error }],
      ),
    ),
  );
  const failed = failures.flat();
  if (failed[0] && failed.length === containers.length) throw failed[0].error;
  for (const { container, error } of failed) reader.onGap(gapOf(container, error));
  lines.sort((a, b) => compareText(a.time, b.time)).forEach((line) => reader.onLine(line));
}

async function keepFollowing(client: KubeClient, options: LogOptions, reader: LogReader): Promise<void> {
  const streams = new Map<string, { run: string; isOpen: boolean; after?: string | undefined }>();
  let refusal: unknown;
  const open = (container: Container): void => {
    const id = `${container.pod.metadata.uid}/${container.name}`;
    const last = streams.get(id);
    if (last?.isOpen || (!container.isRunning && container.run === (last?.run ?? ''))) return;
    const stream = { run: container.run, isOpen: true, after: last?.after };
    streams.set(id, stream);
    const onLine = (line: LogLine): void => {
      stream.after = line.time || stream.after;
      reader.onLine(line);
    };
    void readContainer(client, container, { ...options, after: last?.after }, onLine)
      .catch((error: unknown) => {
        if (isForbidden(error)) refusal = error;
        else if (!reader.signal.aborted) reader.onGap(gapOf(container, error));
      })
      .finally(() => (stream.isOpen = false));
  };
  while (!reader.signal.aborted) {
    if (refusal) throw refusal;
    const startMs = Date.now();
    const pods = await reader.pods().catch((error: unknown) => {
      if (streams.size === 0 || !isTransient(error)) throw error;
      reader.onGap(messageOf(error));
      return [];
    });
    containersOf(pods, options).forEach(open);
    // Finding the pods under a custom resource is expensive, so wait five times as long as it took.
    await sleep(Math.max(LOOK_AGAIN_MS, 5 * (Date.now() - startMs)), undefined, {
      signal: reader.signal,
    }).catch(() => undefined);
  }
}

/**
 * Reads the logs of pods in time order. With `follow`, it also picks up new pods and restarts, until the signal
 * aborts.
 */
export function readLogs(client: KubeClient, options: LogOptions, reader: LogReader): Promise<void> {
  const read = options.follow && !options.previous ? keepFollowing : readOnce;
  return read(client.scoped({ signal: reader.signal }), options, reader);
}
