import { digestOf } from '../../formats/digest.ts';
import type { Project } from '../../model/project.ts';
import { signaturePolicyOf } from '../../model/signature-policy.ts';
import type { RenderRequest } from '../../render/types.ts';
import type { StepContext } from '../context.ts';

/** Throws if a revision lacks the signatures that the project requires. */
export async function verifySignatures(
  context: StepContext,
  project: Project,
  request: RenderRequest,
): Promise<void> {
  const { access, revisions } = request;
  for (const [index, source] of request.sources.entries()) {
    const policy = signaturePolicyOf(project, source);
    if (policy === undefined) continue;
    const { repoURL, targetRevision = '', tagPrefix } = source;
    const signed = { repoURL, commit: revisions[index] ?? '', targetRevision, tagPrefix, ...policy };
    const fact = digestOf([signed, access.gpgKeys]);
    if (context.memos.signatures.has(fact)) continue;
    await context.renderer.verifySignature({ ...signed, access, signal: context.scope.signal });
    context.memos.signatures.set(fact, true);
  }
}
