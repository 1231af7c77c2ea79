import { someOf } from '../decide/conditions.ts';
import type { RolloutRequest } from '../decide/rollout/requests.ts';
import { isRolling } from '../decide/rollout/steps.ts';
import { viewOf, type RolloutView, type StepView } from '../decide/rollout/view.ts';
import { isConflict } from '../kube/errors.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import { InputError } from '../model/errors.ts';
import { didYouMean } from '../model/nearest.ts';
import { keyOf } from '../model/object.ts';
import { shortRevisions } from '../model/phrases.ts';
import { listWherePermitted, shownName } from './apps.ts';
import { BY_CLI, type Installation, Kind } from './installation.ts';
import { printable, table } from './text.ts';

const MOST_CONFLICTS = 20;

/** `text` is `NAME` or `NAMESPACE/NAME`. */
export async function getRollingSet(installation: Installation, text: string): Promise<ApplicationSet> {
  const [, namespace = installation.namespace, name] = /^(?:([\w-]+)\/)?(\w[\w.-]*)$/.exec(text) ?? [];
  if (name === undefined) throw new InputError(`"${text}" is not a set's name: write NAME or NAMESPACE/NAME`);
  const set = (await installation.client.get({ ...Kind.applicationSet, namespace, name })) as
    ApplicationSet | undefined;
  if (set === undefined) {
    const others = await listWherePermitted(installation, Kind.applicationSet).catch(() => []);
    const hint = didYouMean(
      text,
      others.map((other) => shownName(installation, other)),
    );
    throw new InputError(`there is no ApplicationSet "${name}" in namespace ${namespace}${hint}`);
  }
  if (!isRolling(set))
    throw new InputError(`${text} has no rollout: its spec.strategy is not a RollingSync with steps`);
  return set;
}

/** Writes a request on the condition that the set is as it was when the request was made of it. */
export async function askRollout(
  installation: Installation,
  text: string,
  request: (set: ApplicationSet) => RolloutRequest,
): Promise<string> {
  for (let conflicts = 0; ; conflicts++) {
    const set = await getRollingSet(installation, text);
    const { annotations, message } = request(set);
    const metadata = { annotations, resourceVersion: set.metadata.resourceVersion };
    try {
      await installation.client.patch(keyOf(set), 'merge', { metadata }, BY_CLI);
      return message;
    } catch (error) {
      if (!isConflict(error) || conflicts === MOST_CONFLICTS) throw error;
    }
  }
}

/** Tells each new view of the rollout until `isLast` accepts one, which it gives. */
export async function followRollout(
  { client, signal }: Installation,
  set: ApplicationSet,
  isLast: (view: RolloutView) => boolean,
  onError: (error: Error) => void,
): Promise<RolloutView> {
  const { namespace, name } = keyOf(set);
  const ended = new AbortController();
  let last: RolloutView | undefined;
  let listed = false;
  await client.scoped({ signal: ended.signal }).watch(
    Kind.applicationSet,
    { namespace, fieldSelector: `metadata.name=${name}` },
    {
      onListStart: () => {
        listed = false;
      },
      onListEnd: () => {
        if (!listed) ended.abort();
      },
      onDelete: () => ended.abort(),
      onError,
      onObject(object) {
        listed = true;
        if (ended.signal.aborted) return;
        const view = viewOf(object as unknown as ApplicationSet);
        if (isLast(view)) last = view;
        if (last !== undefined || view.steps.length === 0) ended.abort();
      },
    },
  );
  if (last !== undefined) return last;
  signal.throwIfAborted();
  throw new InputError(`${name} was deleted, or has no rollout any more`);
}

function drawStep(
  view: RolloutView,
  { step, selects, maxUpdate, gate, soak, applications }: StepView,
): string[] {
  const isPast = view.phase === 'Complete' || step < (view.step ?? 0);
  const sign = isPast ? '✔' : step === view.step ? '▶' : '○';
  const healthy = applications.filter(({ status }) => status === 'Healthy').length;
  const facts = [
    `${healthy}/${applications.length} Healthy`,
    maxUpdate === undefined ? '' : `maxUpdate ${maxUpdate}`,
    gate && (gate === 'open' ? 'approved' : 'needs approval'),
    soak && `soak ${soak}`,
  ];
  const rows = applications.map(({ application, status, targetRevisions = [], message }, index) => [
    `  ${index === applications.length - 1 ? '└─' : '├─'} ${application}`,
    status,
    shortRevisions(targetRevisions),
    status === 'Healthy' ? '' : message,
  ]);
  return [
    printable(`${sign} Step ${step}  ${selects}  [${facts.filter(Boolean).join(', ')}]`),
    ...table(rows),
  ];
}

export function drawRollout(view: RolloutView): string[] {
  return [
    printable(`${view.name}: ${view.phase}. ${view.message}`),
    ...view.problems.map((problem) => printable(`! ${problem}`)),
    '',
    ...view.steps.flatMap((step) => drawStep(view, step)),
    ...(view.unselected.length > 0
      ? ['', printable(`In no step, and left alone: ${someOf(view.unselected, 10)}`)]
      : []),
  ];
}
