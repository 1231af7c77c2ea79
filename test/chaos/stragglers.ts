// Says what the last apps to converge were waiting for. Times are seconds after the last fault.
import type { World } from '../support/world.ts';
import type { Fleet } from './fleet.ts';
import type { Member } from './members.ts';

const MOST_APPS = 3;
const SHORTEST_PAUSE_MS = 3000;

/** Keeps when each thing that is not converged was first and last seen. */
export function createTimeline(calmAt: number) {
  const spans: { problem: string; from: number; to: number }[] = [];
  let current: typeof spans = [];
  const note = (open: readonly string[]) => {
    const now = Date.now();
    for (const problem of open)
      if (!current.some((span) => span.problem === problem)) {
        const span = { problem, from: now, to: now };
        spans.push(span);
        current.push(span);
      }
    current = current.filter(({ problem }) => open.includes(problem));
    for (const span of current) span.to = now;
  };
  return { calmAt, spans, note };
}

type Timeline = ReturnType<typeof createTimeline>;

/** Each time that one of an app's workflows stood still: between which events, and on which timer. */
async function* pausesOf({ temporal, namespace }: World, { name: app, step }: Member) {
  const ids = ['refresh', 'sync', 'finalize'].map((kind) => `"${kind}/${namespace}/${app}"`);
  if (step !== undefined) ids.push(`"rollout/${namespace}/rollout"`);
  for await (const { workflowId, runId, type } of temporal.workflow.list({
    query: `WorkflowId IN (${ids.join()})`,
  })) {
    const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    let last = { at: Infinity, name: '' };
    for (const event of events ?? []) {
      const at = Number(event.eventTime!.seconds) * 1000 + (event.eventTime!.nanos ?? 0) / 1e6;
      const kind = Object.keys(event)
        .find((key) => key.endsWith('EventAttributes'))
        ?.replace('EventAttributes', '');
      const payload =
        event.userMetadata?.summary ?? event.workflowExecutionSignaledEventAttributes?.input?.payloads?.[0];
      const name = `${kind} ${Buffer.from(payload?.data ?? [])
        .toString()
        .slice(0, 150)}`.trim();
      if (at - last.at >= SHORTEST_PAUSE_MS)
        yield { from: last.at, to: at, what: `${type} stood after ${last.name} until ${name}` };
      last = { at, name };
    }
  }
}

export async function describeStragglers({ world, members }: Fleet, { calmAt, spans }: Timeline) {
  const second = (at: number) => Math.round((at - calmAt) / 1000);
  const last = members
    .map((app) => ({ app, own: spans.filter(({ problem }) => problem.includes(` ${app.name} `)) }))
    .map((each) => ({ ...each, doneAt: Math.max(calmAt, ...each.own.map(({ to }) => to)) }))
    .filter(({ own }) => own.length > 0)
    .toSorted((a, b) => b.doneAt - a.doneAt)
    .slice(0, MOST_APPS);
  const lines: string[] = [];
  for (const { app, own, doneAt } of last) {
    const story = own.map(({ problem, ...span }) => ({ ...span, what: problem }));
    for await (const pause of pausesOf(world, app)) if (pause.to > calmAt) story.push(pause);
    lines.push(`${app.name} took ${second(doneAt)} s`);
    for (const { from, to, what } of story.toSorted((a, b) => a.from - b.from))
      lines.push(`  ${second(from)} to ${second(to)} s: ${what.slice(0, 400)}`);
  }
  return lines;
}
