import { continueAsNew, setCurrentDetails } from '@temporalio/workflow';
import type { NamespacedName } from '../model/object.ts';
import type { Wake } from '../model/wake.ts';
import { workflowId } from '../model/workflows.ts';
import { failureOf } from '../model/failure.ts';
import { failRun, type RunResult } from './run-result.ts';
import { createPauses } from './pauses.ts';
import { step, type Result } from './steps.ts';
import { collectWakes, historyIsLong, type Wakes } from './wakes.ts';

const DELETION_FALLBACK_MS = 60_000;
const MOST_TRIES = 5;

interface SetPass {
  readonly summary: string;
  readonly again?: boolean;
  readonly problem?: string;
}

function describe({ counts, problem }: Result<'generateApplications'>): string {
  const done = `Created ${counts.created}, updated ${counts.updated} and deleted ${counts.deleted} Applications; ${counts.kept} were up to date`;
  return problem === undefined ? `${done}.` : `${done}. Problem: ${problem}`;
}

async function reconcileOnce(set: NamespacedName, wake: Wake | undefined, wakes: Wakes): Promise<SetPass> {
  const server = workflowId('appset', set);
  const found = await step('inspectApplicationSet', 'read the set and its Applications', set, { server });
  if (found.kind === 'gone') return { summary: 'The ApplicationSet is gone.' };
  if (found.kind === 'refused') return { summary: `${found.reason}.` };
  if (found.kind === 'deleting') {
    const { waitingFor } = await step('releaseApplicationSet', 'delete or disown the Applications', set, {
      server,
    });
    if (waitingFor === undefined) return { summary: 'The ApplicationSet is deleted.' };
    await wakes.wait(`Waiting for the deletion of ${waitingFor}`, DELETION_FALLBACK_MS);
    wakes.add({ reason: 'deletion in reverse order' });
    return { summary: `Deleting ${waitingFor}.` };
  }
  if (found.kind === 'current' && !wake?.checkSource)
    return { summary: `Reported the status of ${found.applications} Applications.` };

  const why = found.kind === 'outdated' ? found.reason : wake?.reason;
  setCurrentDetails('Waiting for the generators');
  const generation = await step('generateApplications', `generate and write Applications: ${why}`, set, {
    slow: true,
  });
  setCurrentDetails('');
  return { summary: describe(generation), again: generation.again, problem: generation.problem };
}

/**
 * Generates an ApplicationSet's Applications from its generators and template, writes them, and ends when no
 * wake is pending. It also writes a record to the set, which `rollOutApplicationSet` needs before it can
 * start.
 */
export async function reconcileApplicationSet(set: NamespacedName, carried?: Wake): Promise<RunResult> {
  const wakes = collectWakes(carried);
  const pauses = createPauses(wakes, (message) =>
    step('recordSetBackoff', 'record the error in the status', { ...set, message }),
  );
  for (let tries = 0; !historyIsLong();) {
    let found: SetPass;
    try {
      found = await reconcileOnce(set, wakes.take(), wakes);
      pauses.reset();
    } catch (error) {
      await pauses.after(failureOf(error));
      wakes.add({ reason: 'a retry', checkSource: true });
      continue;
    }
    const { summary, again, problem } = found;
    tries = again ? tries + 1 : 0;
    if (again && tries < MOST_TRIES) {
      await wakes.wait('Waiting to retry after a conflict or a transient error', 250 * 3 ** tries);
      wakes.add({ reason: 'a retry', checkSource: true });
    }
    if (wakes.isPending()) continue;
    if (problem) throw failRun('ErrorOccurred', summary);
    return { summary };
  }
  return continueAsNew<typeof reconcileApplicationSet>(set, wakes.take());
}
