import { countOf } from '../../../messages/phrases.ts';
import type { Application } from '../../../model/application.ts';
import { describeKey, keyText, type ResourceKey } from '../../../model/object.ts';
import { recordOf } from '../../../state/app-record.ts';
import type { FormerCluster } from '../../../state/record-schema.ts';
import { ConditionType, type Problem, someOf } from '../../../state/conditions.ts';
import { keyOfEntry } from '../../refresh/rules/findings.ts';

/** Whether the app was last compared on a different cluster, so that its status lists that cluster's resources. */
export function hasMovedTo(app: Application, server: string): boolean {
  return (recordOf(app).cluster ?? server) !== server;
}

export function describeLeft(keys: readonly ResourceKey[]): string {
  return `${countOf(keys.length, 'resource')} (${someOf(keys.map(describeKey), 5)})`;
}

/**
 * The clusters that an app has moved away from, given that it is now on `server`. Each lists only kinds and
 * namespaces, because thousands of resource keys would not fit in the app record.
 */
export function formerClusters(app: Application, server: string): FormerCluster[] {
  const { cluster = server, leftBehind = [] } = recordOf(app);
  const earlier = leftBehind.filter((former) => former.server !== server);
  const keys = (cluster === server ? [] : (app.status?.resources ?? []))
    .filter(({ health }) => health?.status !== 'Missing')
    .map(keyOfEntry);
  if (keys.length === 0) return earlier;
  const places = new Map(
    keys.map(({ group, kind, namespace }) => [
      keyText({ group, kind, namespace }),
      { group, kind, namespace },
    ]),
  );
  return [...earlier, { server: cluster, places: [...places.values()], summary: describeLeft(keys) }];
}

export function leftBehindProblem(
  { metadata }: Application,
  controllerNamespace: string,
  { server, summary }: FormerCluster,
): Problem {
  const name =
    metadata.namespace === controllerNamespace ? metadata.name : `${metadata.namespace}/${metadata.name}`;
  const command = `tiphys app left-behind ${name}`;
  return {
    type: ConditionType.leftBehind,
    message: `The app has moved, and left ${summary} on the cluster ${server}. "${command} --remove" deletes those resources, and "${command} --release" leaves them there untracked.`,
  };
}
