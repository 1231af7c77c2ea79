import { z } from 'zod';
import { jsonOf } from '../../http/answer.ts';
import { InputError } from '../../messages/errors.ts';
import { highestIn } from '../../formats/versions.ts';
import { identityOf, type Repository } from '../../workspace/access/credentials.ts';
import { connectionOf } from '../../workspace/job.ts';
import { type RenderJob } from '../job.ts';
import { mayBeRange } from '../../formats/revisions.ts';
import { holdArchive } from './archive.ts';
import { isDigest, Registry } from './registry.ts';

/** What marks a chart, whose files are wrapped in one folder. */
const CHART_TYPES: ReadonlySet<string | undefined> = new Set([
  'application/vnd.cncf.helm.config.v1+json',
  'application/vnd.cncf.helm.chart.content.v1.tar+gzip',
]);
/** Helm wrote this type before 3.7, and still reads it. Any other archive can have it too, so its content decides. */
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

/** The digest that a tag, or the highest tag in a range, has now. */
export async function resolveDigest(job: RenderJob, repository: Repository, given = ''): Promise<string> {
  const revision = given.trim() || 'latest';
  if (isDigest(revision)) return revision;
  const tag = mayBeRange(revision) ? highestIn(revision, await listTags(job, repository)) : revision;
  if (tag === undefined) throw new InputError(`${repository.url} has no tag in the range ${revision}`);
  return job.share(['digest', connectionOf(job, repository), tag], { fresh: true }, (shared) =>
    new Registry(shared, repository).digestOf(tag),
  );
}

/** The cache entry of an artifact or a chart, as `holdArchive` lays it out. */
export function pullArtifact(job: RenderJob, repository: Repository, reference: string): Promise<string> {
  const subject = `${reference} of ${repository.url}`;
  return holdArchive(job, ['oci', identityOf(repository), reference], async (shared) => {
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
