import pLimit from 'p-limit';
import { projectNameOf } from '../../model/names.ts';
import { generatorReads } from '../sets/rules/record.ts';
import type { Member, Reading } from './rules/release.ts';
import { inputsAt } from '../source/inputs.ts';
import { publicMessage } from '../../state/conditions.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Source } from '../../model/source.ts';
import { sourcesOf } from '../../model/target.ts';
import type { Dependencies, StepContext } from '../context.ts';
import { permittedAccess } from '../source/revision.ts';

const PARALLEL_READS = 8;
const LONGEST_ERROR = 500;

export type Resolve = (source: Source, project: string) => Promise<string>;

/** Returns a revision resolver that asks a repository only once for each revision. */
export function createResolver(
  { renderer, configuration }: Pick<Dependencies, 'renderer' | 'configuration'>,
  signal: AbortSignal | undefined,
): Resolve {
  const answers = new Map<string, Promise<string>>();
  const limit = pLimit(PARALLEL_READS);
  return (source, project) => {
    const key = JSON.stringify([
      source.repoURL,
      source.chart,
      source.tagPrefix,
      source.targetRevision,
      project,
    ]);
    const ask = async (): Promise<string> =>
      renderer.resolveRevision(source, { ...(await configuration.repositories.recent()), project }, signal);
    const answer = answers.get(key) ?? limit(ask);
    answers.set(key, answer);
    return answer;
  };
}

/**
 * For each Git generator whose revision has moved, maps the new head to the commit that the generator read.
 * Undefined if a repository cannot be reached.
 */
async function generatorHeads(
  set: ApplicationSet,
  resolve: Resolve,
): Promise<Map<string, string> | undefined> {
  const heads = generatorReads(set).map(
    async ({ source, project, commit }) => [await resolve(source, project), commit] as const,
  );
  return Promise.all(heads).then(
    (pairs) => new Map(pairs.filter(([head, commit]) => head !== commit)),
    () => undefined,
  );
}

/** Whether the revisions of the set's Git generators still point to the commits that they read. */
export async function checkGenerators(
  set: ApplicationSet,
  resolve: Resolve,
): Promise<'same' | 'moved' | 'unknown'> {
  const moved = await generatorHeads(set, resolve);
  return moved === undefined ? 'unknown' : moved.size > 0 ? 'moved' : 'same';
}

/** Reads the inputs of each app that a step selects, at the revisions that `revisionsFor` returns. */
export async function readMembers(
  context: StepContext,
  members: readonly Member[],
  revisionsFor: (app: Application) => Promise<readonly string[]>,
): Promise<Map<string, Reading>> {
  const read = async ({ app }: Member): Promise<[string, Reading]> => {
    try {
      const sources = sourcesOf(app.spec);
      await permittedAccess(context, app, sources);
      const revisions = await revisionsFor(app);
      return [app.metadata.name, { revisions, inputs: await inputsAt(context, app, { sources, revisions }) }];
    } catch (error) {
      context.scope.signal?.throwIfAborted();
      return [app.metadata.name, { error: publicMessage(messageOf(error), LONGEST_ERROR) }];
    }
  };
  const staged = members.filter(({ step }) => step > 0);
  return new Map(await pLimit(PARALLEL_READS).map(staged, read));
}

/**
 * Reads the apps' current revisions and inputs. If a Git generator's branch has moved, the apps are read at the
 * commit that generated them, so that specs and files come from one commit however busy the repository is.
 * Undefined if a generator's repository cannot be reached, or moved during the read.
 */
export async function readNewest(
  context: StepContext,
  set: ApplicationSet,
  members: readonly Member[],
): Promise<{ readonly readings: Map<string, Reading>; readonly generatorMoved: boolean } | undefined> {
  const resolve = createResolver(context, context.scope.signal);
  const heads = await generatorHeads(set, resolve);
  if (heads === undefined) return undefined;
  const readings = await readMembers(context, members, ({ spec }) =>
    Promise.all(
      sourcesOf(spec).map(async (source) => {
        const revision = await resolve(source, projectNameOf(spec));
        return heads.get(revision) ?? revision;
      }),
    ),
  );
  // Check the generators again: a commit that arrived while the apps were read may also change what is generated.
  const later = await generatorHeads(set, createResolver(context, context.scope.signal));
  const movedDuringRead = [...readings.values()].some(
    (it) => 'revisions' in it && it.revisions.some((revision) => later?.has(revision)),
  );
  return later && !movedDuringRead ? { readings, generatorMoved: later.size > 0 } : undefined;
}
