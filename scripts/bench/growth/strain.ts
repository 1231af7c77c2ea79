// What shows that a worker was pushed too far.
import type { Client } from '@temporalio/client';
import { eachOf } from '../../../src/engine/destination/live.ts';
import type { Contender } from '../contenders.ts';
import type { Track } from '../track.ts';
import { peakMiB } from '../usage.ts';

export function tiphysOf({ contender }: Track): NonNullable<Contender['tiphys']> {
  if (contender.tiphys === undefined) throw new Error('this measures Tiphys alone');
  return contender.tiphys;
}

export const workerPeak = (track: Track): string =>
  `${Math.round(peakMiB(tiphysOf(track).worker().pid))} MiB`;

async function timeoutsSince(temporal: Client, since: Date): Promise<string> {
  const runs = [];
  for await (const run of temporal.workflow.list({ query: `StartTime >= "${since.toISOString()}"` }))
    runs.push(run);
  let [tasks, activities, retried] = [0, 0, 0];
  await eachOf(runs, async ({ workflowId, runId }) => {
    const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    for (const event of events ?? []) {
      if (event.workflowTaskTimedOutEventAttributes) tasks++;
      if (event.activityTaskScheduledEventAttributes) activities++;
      // A try that timed out leaves no event of its own.
      if ((event.activityTaskStartedEventAttributes?.attempt ?? 1) > 1) retried++;
    }
  });
  return `in ${runs.length} workflows, ${tasks} tasks timed out, ${activities} steps became regular activities and ${retried} of those were tried again`;
}

/** Call it before a work. What it gives describes the timeouts and the worker's warnings since. */
export function watchStrain(track: Track): () => Promise<string> {
  const tiphys = tiphysOf(track);
  const { logs } = tiphys.worker();
  const [since, firstLine] = [new Date(), logs.length];
  return async () => {
    const warnings = logs.slice(firstLine).filter(({ level }) => level !== 'info' && level !== 'debug');
    const kinds = [...new Set(warnings.map(({ msg }) => `\n      ${String(msg).slice(0, 150)}`))].slice(0, 5);
    return `${await timeoutsSince(tiphys.temporal, since)}; ${warnings.length} warnings in the log${kinds.join('')}`;
  };
}
