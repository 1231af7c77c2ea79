import { compareText } from '../../formats/compare-text.ts';
import { fieldAt, textAt } from '../../formats/fields.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KubeClient, ListOptions } from '../../kube/types.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { keyText, type KubeObject, type ResourceKey, splitApiVersion } from '../../model/object.ts';
import { type NodeFilter, nodesUnder } from './app-logs.ts';
import { withDestination } from '../destination.ts';
import type { Installation } from '../installation.ts';
import { resourceViews } from './resources.ts';
import { treeOf } from './tree.ts';

export interface AppEvent {
  readonly uid: string;
  /** When the event last occurred. */
  readonly time: string;
  readonly count: number;
  readonly type: string;
  readonly reason: string;
  readonly message: string;
  readonly object: ResourceKey;
}

export interface AppEvents {
  /** Oldest first. */
  readonly events: readonly AppEvent[];
  /** Reasons why some events may be missing. */
  readonly gaps: readonly string[];
}

/** An event that was written through `events.k8s.io` has its time and count in other fields. */
function eventOf(event: KubeObject): AppEvent {
  const about = (field: string): string => textAt(event, 'involvedObject', field);
  const { group } = splitApiVersion(about('apiVersion'));
  const times = [['series', 'lastObservedTime'], ['lastTimestamp'], ['eventTime']];
  return {
    uid: event.metadata.uid ?? '',
    time: times.map((path) => textAt(event, ...path)).find(Boolean) ?? event.metadata.creationTimestamp ?? '',
    count: Number(fieldAt(event, 'series', 'count') ?? event['count'] ?? 1),
    type: textAt(event, 'type'),
    reason: textAt(event, 'reason'),
    message: textAt(event, 'message'),
    object: { group, kind: about('kind'), namespace: about('namespace'), name: about('name') },
  };
}

/** The events of an Application and of every resource in its tree, or only of those that the filter selects. */
export async function readEvents(
  installation: Installation,
  app: Application,
  filter: NodeFilter = {},
): Promise<AppEvents> {
  const gaps: string[] = [];
  const orGap = (error: unknown): AppEvent[] => (gaps.push(messageOf(error)), []);
  const list = (client: KubeClient, options: ListOptions): Promise<AppEvent[]> =>
    client.list(Kind.event, options).then((events) => events.map(eventOf), orGap);

  const ofResources = withDestination(installation, app, async (client) => {
    const { roots, hidden } = await treeOf(client, resourceViews(app, true));
    gaps.push(...hidden.map(({ reason }) => reason));
    const nodes = nodesUnder(roots, filter);
    const keys = new Set(nodes.map(keyText));
    // The events of a cluster-scoped object are kept in `default`.
    const namespaces = [...new Set(nodes.map(({ namespace }) => namespace || 'default'))];
    const lists = await Promise.all(namespaces.map((namespace) => list(client, { namespace })));
    return lists.flat().filter(({ object }) => keys.has(keyText(object)));
  });
  const { namespace, uid } = app.metadata;
  const lists = await Promise.all(
    filter.kind || filter.name
      ? [ofResources]
      : [
          ofResources.catch(orGap),
          list(installation.client, { namespace, fieldSelector: `involvedObject.uid=${uid}` }),
        ],
  );
  return { events: lists.flat().sort((a, b) => compareText(a.time, b.time)), gaps };
}
