import { stateOf } from '../../engine/rollout/rules/state.ts';
import { viewOf } from '../../engine/rollout/rules/view.ts';
import { InputError } from '../../messages/errors.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { drawRollout } from '../../operate/rollout/draw.ts';
import { CommandFailure, ExitCode } from '../../operate/failure.ts';
import type { Installation } from '../../operate/installation.ts';
import { followRollout, getRollingSet } from '../../operate/rollout/rollouts.ts';
import { note, print } from '../../operate/terminal/text.ts';

export interface StatusOptions {
  readonly output?: string;
  readonly watch?: boolean;
  readonly revision?: string;
}

type Show = (set: ApplicationSet) => void;

async function watchRevision(
  installation: Installation,
  set: ApplicationSet,
  revision: string,
  show: Show,
): Promise<void> {
  const { fateOf, stagedApps } = await import('../../operate/rollout/releases.ts');
  const { hurry, withRevision } = await import('../../operate/wait/wait-for-revision.ts');
  const apps = await stagedApps(installation, set);
  await withRevision(installation, apps, revision, async (isIn) => {
    // Refreshing one app per repository is enough to make the rollout read them all.
    const firsts = new Map(apps.toReversed().map((app) => [app.spec.source?.repoURL, app]));
    if (!(await isIn(stateOf(set)?.releases.flatMap(({ latest }) => latest) ?? [])))
      await Promise.all([...firsts.values()].map((app) => hurry(installation, app)));
    const isLive = async (current: ApplicationSet): Promise<boolean> => {
      show(current);
      const fate = await fateOf(current, isIn);
      if (fate.kind === 'failed') throw new CommandFailure(`${set.metadata.name}: ${fate.why}`, ExitCode.no);
      return fate.kind === 'live' && viewOf(current).phase !== 'Pending';
    };
    await followRollout(installation, set, isLive, note);
  });
}

export async function status(
  installation: Installation,
  name: string,
  { output, watch, revision }: StatusOptions,
): Promise<void> {
  if (revision !== undefined && !watch) throw new InputError('--revision needs --watch');
  const set = await getRollingSet(installation, name);
  let shown = '';
  const show: Show = (current) => {
    const view = viewOf(current);
    const lines =
      output === 'json' ? [JSON.stringify(view, undefined, watch ? undefined : 2)] : drawRollout(view);
    if (lines.join('\n') !== shown) print(shown === '' || output === 'json' ? lines : ['', ...lines]);
    shown = lines.join('\n');
  };
  if (!watch) return show(set);
  if (revision !== undefined) return watchRevision(installation, set, revision, show);
  const isOver = (current: ApplicationSet): boolean => {
    show(current);
    return ['Complete', 'Aborted', 'Undone'].includes(viewOf(current).phase);
  };
  const last = await followRollout(installation, set, isOver, note);
  if (viewOf(last).phase === 'Aborted')
    throw new CommandFailure(`the rollout of ${name} was aborted`, ExitCode.no);
}
