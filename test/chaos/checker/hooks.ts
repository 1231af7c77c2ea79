import { describeWrite, precedes, type Write } from './audit.ts';
import type { WantedApp } from './facts.ts';
import { during, type Life, type Operation, type Span } from './lives.ts';

const labelOf = ({ object }: Write, name: string): string => object?.metadata.labels[name];
const stampOf = ({ object }: Write): string => object!.metadata.annotations['tiphys.io/attempt'] ?? '';

/** Writes that lie in a span beyond doubt. */
const inside = ({ start, end }: Span, writes: readonly Write[]) =>
  writes.filter((write) => precedes(start, write) && (!end || precedes(write, end)));

function* inOrder(what: string, steps: readonly (readonly Write[])[]) {
  for (const [index, step] of steps.entries())
    for (const later of steps.slice(index + 1).flat())
      if (step.length > 0 && step.every((write) => precedes(later, write)))
        yield `G4: in ${what}, ${describeWrite(later)} came before ${describeWrite(step[0]!)}`;
}

/** Judges one app's hooks: each ran once in an attempt, in its turn, and from the operation's one rendering. */
export function* judgeHooks({ hasHooks }: WantedApp, lives: readonly Life[], writes: readonly Write[]) {
  const runs = writes.filter(({ resource, verb }) => resource === 'pods' && verb === 'create');
  const resources = writes.filter(({ resource, byWorker }) => resource === 'configmaps' && byWorker);
  const successOf = ([run]: readonly Write[]) =>
    writes.filter(({ uid, object }) => uid === run?.uid && object?.status?.phase === 'Succeeded');
  const inPhase = (some: readonly Write[], step: string) => some.filter((it) => labelOf(it, 'step') === step);
  const explained = new Set<Write>();

  function* judgeRuns(what: string, span: Span, own: readonly Write[], due: readonly string[]) {
    for (const run of own) if (during(span, run)) explained.add(run);
    for (const step of new Set([...due, ...own.map((run) => labelOf(run, 'step'))])) {
      const times = inPhase(own, step).length;
      if (times !== 1) yield `G4: in ${what}, the ${step} hook ran ${times} times`;
      else if (due.includes(step) && successOf(inPhase(own, step)).every((it) => precedes(span.end!, it)))
        yield `G4: ${what} ended before its ${step} hook had`;
    }
  }

  function* judgeOperation(name: string, operation: Operation) {
    const { id, states } = operation;
    const { phase, retryCount = 0, operation: request } = states.at(-1)!;
    const what = `operation ${id} of ${name}`;
    const ofAttempt = (attempt: string) => runs.filter((run) => stampOf(run).startsWith(`${id}.${attempt}`));
    const isWhole = hasHooks && phase === 'Succeeded' && !request.sync.autoHealAttemptsCount;
    for (let attempt = 0; attempt <= retryCount; attempt++) {
      const due = isWhole && attempt === retryCount ? ['PreSync', 'PostSync'] : [];
      yield* judgeRuns(`attempt ${attempt} of ${what}`, operation, ofAttempt(`${attempt}/`), due);
    }
    if (new Set(ofAttempt('').map((run) => labelOf(run, 'rendering') + labelOf(run, 'version'))).size > 1)
      yield `G3: the hooks of ${what} came from more than one rendering`;
    if (retryCount > 0) return;
    const applied = inside(operation, resources).filter(({ verb }) => verb !== 'delete');
    const [before, after] = [inPhase(ofAttempt('0/'), 'PreSync'), inPhase(ofAttempt('0/'), 'PostSync')];
    yield* inOrder(what, [successOf(before), inPhase(applied, 'wave-0'), inPhase(applied, 'wave-1'), after]);
  }

  for (const { name, uid, operations, deletion } of lives) {
    for (const operation of operations) yield* judgeOperation(name, operation);
    if (deletion === undefined) continue;
    const what = `the deletion of ${name}`;
    const own = runs.filter((run) => stampOf(run).includes(uid));
    const hadHooks = deletion.start.object!.metadata.finalizers.includes(
      'pre-delete-finalizer.argocd.argoproj.io',
    );
    yield* judgeRuns(what, deletion, own, hadHooks && deletion.end ? ['PreDelete', 'PostDelete'] : []);
    const [before, after] = [inPhase(own, 'PreDelete'), inPhase(own, 'PostDelete')];
    const finalizing = inside({ ...deletion, start: before[0] ?? deletion.start }, resources);
    for (const write of finalizing.filter(({ verb }) => before.length > 0 && verb !== 'delete'))
      yield `G2: ${describeWrite(write)} came after ${what} had begun`;
    for (const write of finalizing.filter(({ verb }) => verb === 'delete'))
      yield* inOrder(what, [successOf(before), [write], after]);
  }
  for (const run of runs.filter((it) => !explained.has(it)))
    yield `G4: ${describeWrite(run)} ran a hook outside its operation or deletion`;
}
