import { isNotFound } from '../../src/kube/errors.ts';
import type { Fleet } from './fleet.ts';
import { APPLICATION, destinationOf, type Member, RETRY } from './members.ts';
import type { Action, Random } from './plan.ts';

function unlessAbsent(error: unknown) {
  if (!isNotFound(error)) throw error;
}

/** What users do. Each gives the name of what it was done to. */
export function actionsOn(fleet: Fleet) {
  const { world, members, clusters } = fleet;
  const comingBack = new Set<Member>();
  const pick = (random: Random) => members[random(members.length)]!;
  const isThere = (member: Member) => member.exists && member.step === undefined && !comingBack.has(member);
  const on = (act: (member: Member, random: Random) => Promise<unknown>) => async (random: Random) => {
    let member = pick(random);
    while (!isThere(member)) member = pick(random);
    await act(member, random);
    return member.name;
  };
  const move = (member: Member) =>
    world.patch(APPLICATION, member.name, { spec: { destination: destinationOf(member) } });
  const edit = ({ cluster, namespaces }: Member, name: string, patch: object) =>
    clusters[cluster]!.patch('ConfigMap', name, patch, namespaces[0]).catch(unlessAbsent);

  const actions: Record<Action, (random: Random) => Promise<string>> = {
    commit: on(({ source }) => source.commit()),
    'commit that no app reads': () => fleet.monorepo.commitElsewhere().then(() => 'NOTES.md'),
    async release() {
      const { source } = members.find(({ step }) => step === 0)!;
      await source.commit();
      return source.name;
    },
    // A resource leaves the source, and another owner takes it over before it is pruned.
    'hand-over': on(async ({ source }) => {
      const name = source.head().names[1]!;
      await source.commit();
      for (const member of members.filter((other) => other.source === source)) {
        const id = `another:/ConfigMap:${member.namespaces[0]}/${name}`;
        await edit(member, name, { metadata: { annotations: { 'argocd.argoproj.io/tracking-id': id } } });
      }
    }),
    'manual sync': on(({ name }, random) => {
      const initiatedBy = { username: `user-${random(1e6)}` };
      return world.patch(APPLICATION, name, {
        operation: { sync: { prune: true }, retry: RETRY, initiatedBy },
      });
    }),
    drift: on((member, random) => {
      const name = member.source.head().names[random(2)]!;
      return random(2) === 0
        ? edit(member, name, { data: { value: 'drifted' } })
        : clusters[member.cluster]!.delete('ConfigMap', name, member.namespaces[0]);
    }),
    'new namespace': on((member) => {
      member.namespaces = [member.namespaces[1], member.namespaces[0]];
      return move(member);
    }),
    'new cluster': on((member) =>
      move(Object.assign(member, { cluster: 1 - member.cluster, changedCluster: true })),
    ),
    deletion: on((member) => {
      member.exists = false;
      return world.delete(APPLICATION, member.name);
    }),
    're-creation': on((member) => {
      comingBack.add(member);
      return world.delete(APPLICATION, member.name);
    }),
  };

  /** Makes again those apps that have gone by now. */
  async function recreate() {
    for (const member of comingBack) {
      if (await world.get(APPLICATION, member.name)) continue;
      await fleet.create(member);
      comingBack.delete(member);
    }
  }
  return { actions, recreate };
}
