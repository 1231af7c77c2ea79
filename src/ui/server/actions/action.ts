import { digestOf } from '../../../formats/digest.ts';
import type { KubeClient } from '../../../kube/types.ts';
import type { ObjectMeta } from '../../../model/object.ts';
import type { Installation } from '../../../operate/installation.ts';
import type { Preview } from '../../api.ts';
import { ProblemError, problemOf } from '../problem.ts';

export type Description = Omit<Preview, 'basis' | 'refusal'>;

export interface Performance<Subject> {
  readonly installation: Installation;
  readonly dryRun: boolean;
  /** Returns the subject, or throws if it has changed since the preview. Call it with the version that will be patched. */
  readonly unchanged: (current: Subject) => Subject;
}

export interface Action<Subject> {
  readonly describe: () => Description | Promise<Description>;
  /** Everything that the description depends on. */
  readonly basis: (current: Subject) => unknown;
  /** Returns the message for the user. */
  readonly perform: (performance: Performance<Subject>) => Promise<string>;
}

function withDryRuns(installation: Installation): Installation {
  const { client } = installation;
  const patch: KubeClient['patch'] = (ref, type, body, options) =>
    client.patch(ref, type, body, { ...options, dryRun: true });
  return { ...installation, client: { ...client, patch } };
}

/** Without `agreed`, previews the action and tries it in a dry run. With the preview's `basis` as `agreed`, performs it. */
export async function act<Subject extends { readonly metadata: ObjectMeta }>(
  installation: Installation,
  subject: Subject,
  action: Action<Subject>,
  agreed: string | undefined,
): Promise<Preview | { readonly message: string }> {
  const basisOf = (current: Subject): string => digestOf([current.metadata.uid, action.basis(current)]);
  if (agreed !== undefined) {
    const unchanged = (current: Subject): Subject => {
      if (basisOf(current) === agreed) return current;
      throw new ProblemError(
        'refused',
        `${subject.metadata.name} has changed since this was shown, so nothing was done`,
      );
    };
    return { message: await action.perform({ installation, dryRun: false, unchanged }) };
  }
  const rehearsal = { installation: withDryRuns(installation), dryRun: true, unchanged: (it: Subject) => it };
  const [description, refusal] = await Promise.all([
    action.describe(),
    action.perform(rehearsal).then(() => undefined, problemOf),
  ]);
  return { ...description, refusal, basis: basisOf(subject) };
}
