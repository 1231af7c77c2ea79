import { timestamp } from '../../../formats/duration.ts';
import type { MemberStatus } from '../../../model/applicationset.ts';
import { Annotation } from '../../../model/names.ts';
import { hasOperation } from '../../../model/target.ts';
import { recordOf } from '../../../state/app-record.ts';
import { publicMessage } from '../../../state/conditions.ts';
import type { Standing } from './assess-member.ts';
import type { Assessed } from './step-progress.ts';
import type { Member } from './release.ts';

/** An assessed app, with its entry in `applicationStatus` if that entry describes the same release. */
export type Listed = Assessed & { readonly recorded: MemberStatus | undefined };

const NUDGE_AGAIN_MS = 60_000;
const FIRST_CHECK_MS = 5000;
const SHOWN: Readonly<Record<Standing, string>> = {
  done: 'Healthy',
  stale: 'Waiting',
  blocked: 'Waiting',
  due: 'Waiting',
  requested: 'Pending',
  updating: 'Progressing',
  retrying: 'Progressing',
  failed: 'Progressing',
};

const awaitsRefresh = ({ app }: Member): boolean =>
  app.metadata.annotations?.[Annotation.refresh] !== undefined;

/**
 * When to check again on apps that were asked to refresh. A timer is needed because a refresh that started
 * before the commit changes nothing, and so wakes no pass. The delay doubles each time.
 */
export function nextRefreshCheckAt(members: readonly Listed[], nowMs: number): number | undefined {
  const since = members
    .filter((member) => member.standing === 'stale' && awaitsRefresh(member))
    .map(({ recorded }) => Date.parse(recorded?.lastTransitionTime ?? '') || nowMs);
  return since.length > 0 ? nowMs + Math.max(FIRST_CHECK_MS, nowMs - Math.max(...since)) : undefined;
}

export function needsNudge(member: Listed, nowMs: number): boolean {
  const { app, standing, recorded, pin, newest } = member;
  if (awaitsRefresh(member)) return false;
  // Refresh an app that is still syncing the previous release: a failing sync stops once the app has seen the new
  // one.
  if (standing !== 'stale') return recorded === undefined && hasOperation(app);
  // An app that can be compared with the newest release stops being stale after one refresh, so ask at once. Other
  // apps may stay stale, so they are asked at most once a minute.
  if (recorded === undefined || (app.status?.sync?.status !== 'Unknown' && pin.inputs === newest?.inputs))
    return true;
  const times = [recorded.lastTransitionTime, app.status?.reconciledAt].map(
    (time) => Date.parse(time ?? '') || 0,
  );
  return nowMs - Math.max(...times) > NUDGE_AGAIN_MS;
}

/**
 * Picks up to `room` apps to sync next. An app that an earlier release broke goes first, and holds its slot
 * while it is being compared, so that a healthy app is not put at risk before it.
 */
export function nextInLine(apps: readonly Listed[], room: number): Listed[] {
  const isBroken = ({ app }: Listed): boolean =>
    ['Degraded', 'Progressing'].includes(app.status?.health?.status ?? '') ||
    ['Failed', 'Error'].includes(recordOf(app).attempted?.phase ?? '');
  const rank = (member: Listed): number =>
    member.recorded?.status === 'Pending' ? 0 : isBroken(member) ? 1 : 2;
  return apps
    .filter((member) => member.standing === 'due' || (member.standing === 'stale' && isBroken(member)))
    .toSorted((a, b) => rank(a) - rank(b))
    .slice(0, room)
    .filter(({ standing }) => standing === 'due');
}

/** An app's entry in `applicationStatus`. `listed` is absent if the app is not in its step's release. */
export function statusOf(
  { app, step }: Member,
  listed: Listed | undefined,
  more: {
    readonly starts: boolean;
    readonly before: MemberStatus | undefined;
    readonly nowMs: number;
    readonly longest: number;
  },
): MemberStatus {
  const status = more.starts ? 'Pending' : SHOWN[listed?.standing ?? 'due'];
  const unlisted = step === 0 ? 'No step selects this app' : 'Waiting for a release that includes this app';
  const recorded = listed ? listed.recorded : more.before;
  return {
    application: app.metadata.name,
    status,
    step: String(step === 0 ? -1 : step),
    message: publicMessage(
      more.starts ? 'A sync has been requested' : (listed?.message ?? unlisted),
      more.longest,
    ),
    targetRevisions: [...(listed?.pin.revisions ?? [])],
    lastTransitionTime:
      (recorded?.status === status ? recorded.lastTransitionTime : undefined) ?? timestamp(more.nowMs),
  };
}
