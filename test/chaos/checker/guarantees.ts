import { isDeepStrictEqual } from 'node:util';
import { describeWrite, precedes, type Write } from './audit.ts';
import { judgeDeletions } from './deletions.ts';
import { appOf, commitOf, type Facts, isRunning, type Json, markOf } from './facts.ts';
import { judgeHooks } from './hooks.ts';
import { judgeRollout } from './rollouts.ts';
import { during, type Life, livesOf, type Operation, recordOf, versionsOf } from './lives.ts';

function* judgeApplication({ name, versions, operations, deletion }: Life) {
  for (const [index, write] of versions.entries()) {
    const before = versions[index - 1]?.object;
    if (write.byWorker && before && !isDeepStrictEqual(write.object!.spec, before.spec))
      yield `G1: ${describeWrite(write)} changed the spec`;
  }
  for (const [index, { id, states, end }] of operations.entries()) {
    if (end === undefined && (index < operations.length - 1 || deletion?.end))
      yield `G2: operation ${id} of ${name} never ended, and something else began`;
    if (end && isRunning(states.at(-1))) yield `G2: operation ${id} of ${name} ran again after its end`;
    const revisions = new Set(states.flatMap((state) => state.syncResult?.revision || []));
    if (revisions.size > 1) yield `G3: operation ${id} of ${name} had the revisions ${[...revisions].join()}`;
  }
}

/** A user's request becomes one operation, and a sync that succeeded is not begun again unasked, even at another commit. */
function* judgeRequests(facts: Facts, { name, versions, operations, deletion }: Life) {
  const askerOf = (request?: Json): string | undefined => request?.initiatedBy?.username;
  for (const [index, write] of versions.entries()) {
    const asker = askerOf(versions[index - 1]?.object!.operation);
    if (!write.byWorker || !asker?.startsWith('user-') || askerOf(write.object!.operation) === asker)
      continue;
    const times = operations.filter(({ states }) => askerOf(states[0]!.operation) === asker).length;
    if (times > 1 || (times === 0 && !(deletion && during(deletion, write))))
      yield `G2: the sync of ${name} that ${asker} asked for ran ${times} times`;
  }
  const targetOf = (state: Json) =>
    `${commitOf(facts, name, state.syncResult?.revision)?.version} ${JSON.stringify(recordOf(state).destination)}`;
  for (const [index, { id, states }] of operations.entries()) {
    const [before, { operation: request }] = [operations[index - 1]?.states.at(-1), states[0]!];
    const isWholeAndUnasked = request.initiatedBy?.automated && !request.sync.autoHealAttemptsCount;
    if (isWholeAndUnasked && before?.phase === 'Succeeded' && targetOf(before) === targetOf(states[0]!))
      yield `G4: operation ${id} of ${name} repeated the one before it, with its hooks`;
  }
}

/** The commit that an operation syncs, if the write is on its cluster and within its time. */
function commitAt(facts: Facts, operation: Operation, write: Write) {
  const state = operation.states.at(-1)!;
  const { name, namespace } = recordOf(state).destination;
  const commit = commitOf(facts, operation.start.name, state.syncResult?.revision);
  const fits = commit && during(operation, write) && write.cluster === (name === 'in-cluster' ? 0 : 1);
  return fits ? { ...commit, namespace } : undefined;
}

/** The versions of an object that may have been its newest when a write was carried out. */
function possibleAt(write: Write, versions: readonly Write[]) {
  const earlier = versions.filter((version) => version !== write && !precedes(write, version));
  const newestForSure = earlier.findLastIndex((version) => precedes(version, write));
  return earlier.slice(Math.max(newestForSure, 0));
}

function* judgeApply(facts: Facts, lives: readonly Life[], write: Write) {
  const commits = lives.flatMap(({ operations }) =>
    operations.flatMap((it) => commitAt(facts, it, write) ?? []),
  );
  const { version } = write.object!.metadata.labels;
  if (commits.length === 0) yield `G2: ${describeWrite(write)} was part of no operation`;
  else if (!commits.some((it) => `v${it.version}` === version && it.namespace === write.namespace))
    yield `G3: ${describeWrite(write)} applied ${version}, which is not what its operation syncs there`;
  const listed: Json[] = lives
    .flatMap(({ versions }) => possibleAt(write, versions))
    .flatMap(({ object }) => object?.status?.resources ?? []);
  if (!listed.some(({ name, namespace }) => name === write.name && namespace === write.namespace))
    yield `G5: ${describeWrite(write)} applied what the status did not list`;
}

function* judgeDelete(facts: Facts, lives: readonly Life[], write: Write, versions: readonly Write[]) {
  const possible = possibleAt(write, versions);
  if (!possible.some(({ object }) => markOf(object!) === lives[0]?.name))
    yield `G5: ${describeWrite(write)} took what belonged to ${markOf(possible.at(-1)!.object!)}`;
  const isCalledFor = lives.some(
    ({ operations, deletion }) =>
      (deletion && during(deletion, write)) ||
      operations
        .flatMap((operation) => commitAt(facts, operation, write) ?? [])
        .some(({ names, namespace }) => namespace !== write.namespace || !names.includes(write.name)),
  );
  if (!isCalledFor) yield `G5: neither a commit nor a deletion called for ${describeWrite(write)}`;
}

/** Judges the audit logs of one run. `seen` shows that there was something to judge. */
export function judge(facts: Facts, writes: readonly Write[]) {
  const lives = livesOf(writes);
  const versions = versionsOf(writes);
  const violations = [
    ...lives.flatMap((life) => [...judgeApplication(life), ...judgeRequests(facts, life)]),
    ...judgeRollout(facts, lives),
  ];
  const firstOf = ({ uid }: Write): Json => versions.get(uid)?.[0]?.object ?? { metadata: {} };
  violations.push(...judgeDeletions(facts, writes, firstOf));
  const resources = writes.filter(({ resource }) => resource !== 'applications');
  for (const app of facts.apps) {
    const own = resources.filter((write) => appOf(facts, firstOf(write)) === app);
    const ownLives = lives.filter(({ name }) => name === app.name);
    for (const write of own.filter(({ byWorker, resource }) => byWorker && resource === 'configmaps')) {
      if (write.verb !== 'delete') violations.push(...judgeApply(facts, ownLives, write));
      else violations.push(...judgeDelete(facts, ownLives, write, versions.get(write.uid)!));
    }
    violations.push(...judgeHooks(app, ownLives, own));
  }
  const made = (resource: string, verb: string) =>
    writes.filter((write) => write.byWorker && write.resource === resource && write.verb === verb).length;
  const seen = {
    operations: lives.flatMap(({ operations }) => operations).length,
    'manual syncs': lives
      .flatMap(({ operations }) => operations)
      .filter(({ states }) => states[0]!.operation.initiatedBy?.username?.startsWith('user-')).length,
    'hook runs': made('pods', 'create'),
    'resources deleted': made('configmaps', 'delete'),
    'apps deleted': lives.filter(({ deletion }) => deletion?.end).length,
  };
  return { violations, seen };
}
