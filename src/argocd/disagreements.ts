import type { Application, ResourceStatus } from '../model/application.ts';
import { describeKey, keyText } from '../model/object.ts';
import type { Assessment } from '../engine/refresh/rules/status.ts';

/** Lists where our sync and health results differ from the status that Argo CD wrote. */
export function disagreementsOf(
  { status }: Application,
  found: Pick<Assessment, 'sync' | 'health' | 'resources'>,
): string[] {
  const differ = (what: string, theirs: string | undefined, ours: string | undefined): string[] =>
    theirs === ours
      ? []
      : [`${what}: the status says ${theirs ?? 'nothing'}, Tiphys finds ${ours ?? 'nothing'}`];
  const byKey = (entries: readonly ResourceStatus[] = []): Map<string, ResourceStatus> =>
    new Map(entries.filter((entry) => !entry.hook).map((entry) => [keyText(entry), entry]));
  const [theirs, ours] = [byKey(status?.resources), byKey(found.resources)];
  return [
    ...differ('sync', status?.sync?.status, found.sync),
    ...differ('health', status?.health?.status, found.health),
    ...[...new Map([...theirs, ...ours])].flatMap(([id, entry]) =>
      differ(describeKey(entry), theirs.get(id)?.status, ours.get(id)?.status),
    ),
  ];
}
