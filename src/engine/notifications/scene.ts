import type { Application } from '../../model/application.ts';
import type { RecordedEvent } from '../../model/event.ts';
import type { KubeObject } from '../../model/object.ts';
import { type Dict, TextDict, type Value } from '../../template/go/values.ts';
import { entryOf } from '../events/rules/entries.ts';
import { isApp, type Subject } from '../events/rules/outbox.ts';
import { goValue, helpersOf } from './helpers.ts';
import type { NotificationSettings } from './settings.ts';

/** Where `tiphys ui` listens unless it is told otherwise. */
const LOCAL_CONSOLE = 'http://127.0.0.1:8484';

/** The inputs of triggers and templates that are the same for all events of one app or set. */
export interface Stage {
  readonly settings: NotificationSettings;
  readonly project?: Pick<KubeObject, 'metadata'>;
  /** What `repo.GetCommitMetadata` answers. */
  readonly commitOf: (revision: string) => Value;
  /** The sentence that `tiphys app why` begins with. */
  readonly explain?: (app: Application) => string;
}

/** An app or a set at one time, with the event of that time if there is one. */
export interface Scene {
  readonly subject: Subject;
  readonly nowMs: number;
  readonly event?: RecordedEvent;
}

function linkTo({ context }: NotificationSettings, subject: Subject): string {
  const { namespace, name } = subject.metadata;
  const [own, argo] = [context['tiphysUrl'], context['argocdUrl']].map((url) => url?.replace(/\/+$/, ''));
  if (!own && argo && isApp(subject)) return `${argo}/applications/${namespace}/${name}`;
  return `${own || LOCAL_CONSOLE}/${isApp(subject) ? 'apps' : 'rollouts'}/${namespace}/${name}`;
}

/** The variables of a trigger or a template. For a set's event, `app` is the set. */
export function variablesOf(
  { settings, project, commitOf, explain }: Stage,
  { subject, nowMs, event }: Scene,
): Dict {
  const entry = event && entryOf({ subject, event });
  return new Map<string, Value>([
    ['app', goValue({ ...subject, metadata: { ...subject.metadata, managedFields: undefined } })],
    ['appProject', goValue(project ?? {})],
    ['context', new TextDict(Object.entries(settings.context))],
    ['secrets', new TextDict(Object.entries(settings.secrets))],
    ['event', entry && goValue({ ...entry, actor: event.actor ?? '' })],
    ['link', linkTo(settings, subject)],
    ['why', isApp(subject) ? (explain?.(subject) ?? '') : ''],
    ...Object.entries(helpersOf(nowMs, commitOf)),
  ]);
}
