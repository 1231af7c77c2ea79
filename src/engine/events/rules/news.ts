import { timestamp } from '../../../formats/duration.ts';
import type { Action, RecordedEvent } from '../../../model/event.ts';
import type { KubeObject } from '../../../model/object.ts';
import { publicMessage, someOf } from '../../../state/conditions.ts';
import { controllerOf } from '../../sets/rules/ownership.ts';
import type { Told } from './entries.ts';
import { ENDINGS } from './of-operation.ts';

/** The wording of an event in the log and in a Kubernetes Event. It matches Argo CD's where that has the same event. */
export interface News {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

const WARNING = /^(?:Failed|Error|Waiting|AwaitingApproval|Retrying)$/;

/** Argo CD capitalizes only one of these reasons, and people filter Events by them. */
const SET_REASONS: Partial<Record<Action, string>> = {
  create: 'created',
  generate: 'updated',
  delete: 'Deleted',
};

/** Argo CD has no Kubernetes Event for these either, and they would add a write to each new app and each prune. */
const ONLY_LOGGED: readonly Action[] = ['create', 'prune'];

const capitalized = (word: string): string =>
  word.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());

function endingNews({ action, outcome, revision, reason = '' }: RecordedEvent, message = reason): News {
  const isPartial = action === 'self-heal' || reason.startsWith('selected resources');
  const what = `${isPartial ? 'Partial sync' : 'Sync'} operation${revision ? ` to ${revision}` : ''}`;
  return outcome === 'Succeeded'
    ? { type: 'Normal', reason: 'OperationCompleted', message: `${what} succeeded` }
    : { type: 'Warning', reason: 'OperationCompleted', message: `${what} failed: ${message}` };
}

export function newsOf({ subject, event }: Told): News {
  const { action, outcome, actor, reason, revision, resources = [], from = '', moment } = event;
  const normal = (why: string, message: string): News => ({ type: 'Normal', reason: why, message });
  const bySet = event.set && SET_REASONS[action];
  if (bySet) return normal(bySet, `${bySet} Application "${subject.metadata.name}"`);
  if (ENDINGS.includes(action)) return endingNews(event, moment?.operation?.message);
  if (action === 'status' || action === 'health')
    return normal(
      'ResourceUpdated',
      `Updated ${action === 'status' ? 'sync' : action} status: ${from} -> ${outcome}`,
    );
  if (action === 'start') {
    const what = actor === undefined || moment?.operation?.initiatedBy?.automated ? 'automated sync' : 'sync';
    const why = reason && !reason.startsWith(what) ? `: ${reason}` : '';
    return normal('OperationStarted', `Initiated ${what}${revision ? ` to '${revision}'` : ''}${why}`);
  }
  if (action === 'keep') return { type: 'Warning', reason: 'ResourceKept', message: `Kept ${reason}` };
  const details = [someOf(resources), reason].filter(Boolean).join(': ');
  return {
    type: WARNING.test(outcome) ? 'Warning' : 'Normal',
    reason: `${capitalized(action)}${outcome}`,
    message: `${capitalized(action)} ${outcome}${actor ? ` by ${actor}` : ''}${details && `: ${details}`}`,
  };
}

/** What a set does to an app is an Event of the set. The name comes from the event's ID, so two workers write only one. */
export function kubernetesEvent(
  { subject, event }: Told,
  { type, reason, message }: News,
): KubeObject | undefined {
  const set = event.set ? controllerOf(subject) : undefined;
  if (!set && ONLY_LOGGED.includes(event.action)) return undefined;
  const { namespace } = subject.metadata;
  const { apiVersion, kind } = set ?? subject;
  const { name, uid } = set ?? subject.metadata;
  const ms = Date.parse(event.time);
  const suffix = `${ms.toString(16)}${event.id.slice(0, 6)}`;
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${suffix}`, namespace },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    source: { component: 'tiphys' },
    type,
    reason,
    message: publicMessage(message, 1000),
    count: 1,
    firstTimestamp: timestamp(ms),
    lastTimestamp: timestamp(ms),
  };
}
