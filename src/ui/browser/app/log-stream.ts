import { focusManager } from '@tanstack/react-query';
import { useEffect, useState, useSyncExternalStore } from 'react';
import { compareText } from '../../../formats/compare-text.ts';
import type { AppPage, LogLine, LogMessage } from '../../api.ts';
import { ApiError, send, type Trouble, withQuery } from '../client.ts';
import { pathOf } from './data.ts';

const MOST_LINES = 3000;
const RECONNECT_MS = 5000;

export type NumberedLine = LogLine & { readonly number: number };

export interface Log {
  readonly lines: readonly NumberedLine[];
  readonly gaps: readonly string[];
  readonly trouble?: Trouble | undefined;
  readonly isOpen: boolean;
}

const OPENING: Log = { lines: [], gaps: [], isOpen: true };

function onFocusChange(listener: () => void): () => void {
  return focusManager.subscribe(listener);
}

/** True if the server asks for the stream to be opened again at once. */
async function read(path: string, signal: AbortSignal, onLog: (log: Log) => void): Promise<boolean> {
  const reader = (await send(path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let [log, rest, number] = [OPENING, '', 0];
  for (let piece = await reader?.read(); piece?.value !== undefined; piece = await reader?.read()) {
    const texts = (rest + piece.value).split('\n');
    rest = texts.pop() ?? '';
    const [lines, gaps] = [[...log.lines], new Set(log.gaps)];
    for (const message of texts.map((text) => JSON.parse(text) as LogMessage)) {
      if ('renew' in message) return true;
      if ('problem' in message) throw new ApiError(message.problem);
      if ('gap' in message) gaps.add(message.gap);
      else lines.push({ ...message.line, number: number++ });
    }
    lines.sort((a, b) => compareText(a.time, b.time));
    onLog((log = { lines: lines.slice(-MOST_LINES), gaps: [...gaps], isOpen: true }));
  }
  return false;
}

/** The newest lines of a log. A hidden tab closes its stream, because a browser has few connections. */
export function useLog(app: AppPage, query: Readonly<Record<string, string | undefined>>): Log {
  const path = withQuery(`${pathOf(app)}/logs`, query);
  const follows = query['follow'] !== undefined;
  const [state, setState] = useState({ path, log: OPENING });
  const [attempt, setAttempt] = useState(0);
  const isInView = useSyncExternalStore(onFocusChange, () => focusManager.isFocused());
  useEffect(() => {
    if (!isInView) return undefined;
    const left = new AbortController();
    const end = (trouble?: Trouble): void => {
      if (left.signal.aborted) return;
      setState((last) => ({
        path,
        log: { ...(last.path === path ? last.log : OPENING), trouble, isOpen: false },
      }));
      if (follows) setTimeout(() => left.signal.aborted || setAttempt(attempt + 1), RECONNECT_MS);
    };
    read(path, left.signal, (log) => setState({ path, log })).then(
      (renews) => (renews ? setAttempt(attempt + 1) : end()),
      (error: unknown) =>
        end(error instanceof ApiError ? error : { kind: 'stopped', message: 'The log broke off.' }),
    );
    return () => left.abort();
  }, [path, follows, isInView, attempt]);
  return state.path === path ? state.log : OPENING;
}
