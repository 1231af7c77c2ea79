import { Hourglass } from 'lucide-react';
import type { ReactNode } from 'react';
import { countOf } from '../../../messages/phrases.ts';
import type { TimelineWave } from '../../api.ts';
import { lookOf, Mark } from '../parts/status.tsx';
import { duration } from '../parts/time.tsx';

const MOST_OPEN = 8;

interface Props {
  readonly wave: TimelineWave;
  /** The times at the two ends of the track. */
  readonly span: { readonly fromMs: number; readonly toMs: number; readonly isRunning: boolean };
}

export function Wave({ wave, span }: Props): ReactNode {
  const { phase, results, size, waitedFor, changes = {} } = wave;
  // The record still says Running for a wave whose sync was stopped.
  const state = !span.isRunning && lookOf(wave.state).tone === 'busy' ? 'Suspended' : wave.state;
  const startMs = Date.parse(wave.startedAt ?? '');
  const ms = (wave.finishedAt ? Date.parse(wave.finishedAt) : span.toMs) - startMs;
  const share = (part: number): string => `${(100 * part) / (span.toMs - span.fromMs)}%`;
  const changed = Object.entries(changes).map(([verb, { count }]) => `${count} ${verb}`);
  return (
    <li>
      <details open={results.length <= MOST_OPEN || state === 'failed'}>
        <summary>
          <span className="stage">
            <Mark of={state} label={state} /> <b>{phase}</b> wave {wave.wave}
          </span>
          <span className="dim">{changed.join(', ') || countOf(size, 'resource')}</span>
          <span className="track">
            {!Number.isNaN(ms) && (
              <i
                className={lookOf(state).tone}
                style={{ left: share(startMs - span.fromMs), width: share(ms) }}
              />
            )}
          </span>
          <span className="took">{Number.isNaN(ms) ? state === 'pending' && 'not run' : duration(ms)}</span>
        </summary>
        <ul>
          {results.map((result, index) => (
            <li key={index}>
              <span>
                <Mark
                  of={
                    (result.status === 'SyncFailed' || !result.hookPhase
                      ? result.status
                      : result.hookPhase) ?? ''
                  }
                />{' '}
                <span className="dim">{result.kind}</span> {result.name}{' '}
                {result.hookType && <span className="status pill idle">hook</span>}
              </span>
              <span className="dim">{result.message}</span>
            </li>
          ))}
          {waitedFor && (
            <li className="waited">
              <Hourglass aria-hidden /> {span.isRunning && !wave.finishedAt ? 'Now' : 'Was'}: {waitedFor}
            </li>
          )}
        </ul>
      </details>
    </li>
  );
}
