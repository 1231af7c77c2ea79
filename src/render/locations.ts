import { join } from 'node:path';
import { InputError } from '../messages/errors.ts';
import { realPath, statsOf } from '../workspace/files/paths.ts';
import type { Source } from '../model/source.ts';
import { openRepository } from '../workspace/access/credentials.ts';
import { headOf } from '../git/working-tree.ts';
import type { RenderJob } from './job.ts';
import type { Chart } from './remote/charts.ts';
import { mayBeBranchOrRange } from '../formats/revisions.ts';

/** Where a source's files come from: a chart repository, an OCI artifact, a Git repository or a local working tree. */
interface Location {
  resolve(): Promise<string>;
  /** A warning if the revision is ambiguous. */
  ambiguity?(): Promise<string | undefined>;
  /** The root folder of the files at a resolved revision. It is valid until the job ends. */
  open(revision: string): Promise<string>;
}

/** The code for each kind of location is loaded when it is first needed, which keeps the CLI's start short. */
export function locationOf(job: RenderJob, source: Source): Location {
  const { repoURL, targetRevision, tagPrefix = '' } = source;
  const chart = chartOf(source);
  if (chart !== undefined) {
    const charts = import('./remote/charts.ts');
    return {
      resolve: async () => (await charts).resolveChartVersion(job, chart, targetRevision),
      open: async (version) => join(await (await charts).pullChart(job, chart, version), 'files'),
    };
  }
  const workingTree = workingTreeOf(job, repoURL, tagPrefix + (targetRevision ?? ''));
  if (workingTree !== undefined) {
    const emptied = job.caller.access.skipSubmodules ? job.options.withoutSubmodules : undefined;
    return {
      resolve: () => headOf(job, workingTree),
      open: () => Promise.resolve(emptied?.(workingTree) ?? workingTree),
    };
  }
  const repository = openRepository(repoURL, job.caller.access);
  if (repository.url.startsWith('oci://')) {
    const oci = import('./remote/oci.ts');
    return {
      resolve: async () => (await oci).resolveDigest(job, repository, targetRevision),
      open: async (digest) => join(await (await oci).pullArtifact(job, repository, digest), 'files'),
    };
  }
  return {
    resolve: async () =>
      (await import('../git/resolve.ts')).resolveCommit(job, repository, targetRevision, tagPrefix),
    ambiguity: async () =>
      mayBeBranchOrRange(targetRevision)
        ? (await import('../git/resolve.ts')).ambiguityOf(job, repository, targetRevision ?? '', tagPrefix)
        : undefined,
    open: async (commit) => {
      const { checkOut, checkOutWithoutSubmodules } = await import('../git/checkout.ts');
      return job.caller.access.skipSubmodules
        ? checkOutWithoutSubmodules(job, repository, commit)
        : checkOut(job, repository, commit);
    },
  };
}

/** An `oci://` URL that already ends in the chart's name is treated as a plain OCI artifact, as in Argo CD. */
function chartOf({ repoURL, chart, helm }: Source): Chart | undefined {
  if (!chart || (repoURL.startsWith('oci://') && repoURL.replace(/\/$/, '').endsWith(`/${chart}`)))
    return undefined;
  return { repoURL, name: chart, passCredentials: helm?.passCredentials };
}

/** The local folder that the CLI reads in place of a repository, if there is one. */
export function workingTreeOf(
  { options }: RenderJob,
  repoURL: string,
  targetRevision?: string,
): string | undefined {
  const given = options.localCheckout?.(repoURL, targetRevision);
  if (given === undefined) return undefined;
  const root = realPath(given);
  if (!statsOf(root)?.isDirectory()) throw new InputError(`${given} is not a folder`);
  return root;
}
