import { z } from 'zod';
import { jsonOf } from '../../http/answer.ts';
import { InputError } from '../../messages/errors.ts';
import { highestIn } from '../../formats/versions.ts';
import { identityOf, type Repository } from '../../workspace/access/credentials.ts';
import { connectionOf } from '../../workspace/job.ts';
import { type RenderJob } from '../job.ts';
import { mayBeRange } from '../../formats/revisions.ts';
import { cacheArchive } from './archive.ts';
import { isDigest, Registry } from './registry.ts';

/** The media types of a chart, whose files are wrapped in one folder. */
const CHART_TYPES: ReadonlySet<string | undefined> = new Set([
  'application/vnd.cncf.helm.config.v1+json',
  'application/vnd.cncf.helm.chart.content.v1.tar+gzip',
]);
/**
 * Helm before 3.7 wrote this type for charts. Other archives use it too, so the content decides whether it is a chart.
 */
const PLAIN_TYPE = 'application/tar+gzip';
const manifestSchema = z.object({
  config: z.object({ mediaType: z.string().optional() }).nullish(),
  layers: z.array(z.object({ mediaType: z.string(), digest: z.string() })),
});

export function listTags(job: RenderJob, repository: Repository): Promise<string[]> {
  return job.share(['tags', connectionOf(job, repository)], { fresh: true }, (shared) =>
    new Registry(shared, repository).tags(),
  );
}

/** Resolves a tag, or the highest tag in a range, to its current digest. */
export async function resolveDigest(job: RenderJob, repository: Repository, given = ''): Promise<string> {
  const revision = given.trim() || 'latest';
  if (isDigest(revision)) return revision;
  const tag = mayBeRange(revision) ? highestIn(revision, await listTags(job, repository)) : revision;
  if (tag === undefined) throw new InputError(`${repository.url} has no tag in the range ${revision}`);
  return job.share(['digest', connectionOf(job, repository), tag], { fresh: true }, (shared) =>
    new Registry(shared, repository).digestOf(tag),
  );
}

/** Downloads an artifact or a chart, and returns its cache entry (see `cacheArchive`). */
export function pullArtifact(job: RenderJob, repository: Repository, reference: string): Promise<string> {
  const subject = `${reference} of ${repository.url}`;
  return cacheArchive(job, ['oci', identityOf(repository), reference], async (shared) => {
    const registry = new Registry(shared, repository);
    const { config, layers = [] } =
      manifestSchema.safeParse(jsonOf(await registry.manifest(reference))).data ?? {};
    const archives = layers.filter(({ mediaType }) => /\btar(?:[+.]gzip)?$/.test(mediaType));
    const [layer] = archives;
    if (layer === undefined || archives.length > 1)
      throw new InputError(
        `${subject} must have exactly one tar or tar+gzip layer, and has ${archives.length}`,
      );
    const isChart = CHART_TYPES.has(layer.mediaType) || CHART_TYPES.has(config?.mediaType);
    const strip = isChart ? 1 : layer.mediaType === PLAIN_TYPE ? undefined : 0;
    return { archive: await registry.blob(layer.digest), subject, strip };
  });
}
