import { parseUrl } from '../../http/url.ts';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import { highestIn } from '../../formats/versions.ts';
import {
  basicAuthorization,
  identityOf,
  openRepository,
  type Repository,
} from '../../workspace/access/credentials.ts';
import { type RenderJob } from '../job.ts';
import { isExactVersion } from '../../formats/revisions.ts';
import { cacheArchive } from './archive.ts';
import { indexUrl, listReleases } from './index-download.ts';
import { requireSuccess, send } from '../../workspace/access/send.ts';
import { listTags, pullArtifact } from './oci.ts';
import { isDigest } from './registry.ts';

export interface Chart {
  /** An HTTP repository, or a path in an OCI registry, with or without `oci://`. */
  readonly repoURL: string;
  readonly name: string;
  /** Whether the repository's login is also sent to another host that its index points to. */
  readonly passCredentials?: boolean;
}

/** The highest version that is in the range now. An exact version needs no request. */
export async function resolveChartVersion(job: RenderJob, chart: Chart, given = ''): Promise<string> {
  const range = given.trim() || '*';
  const repository = repositoryOf(job, chart);
  if (isExactVersion(range) || (isDigest(range) && !isHttp(chart))) return range;
  const versions = isHttp(chart)
    ? (await listReleases(job, repository, chart.name)).map(({ version }) => version)
    : await listTags(job, repository);
  return pick(range, versions, repository, chart);
}

/** Downloads a chart version, and returns its cache entry (see `cacheArchive`). */
export function pullChart(job: RenderJob, chart: Chart, version: string): Promise<string> {
  job.hasPulledChart = true;
  const repository = repositoryOf(job, chart);
  if (!isHttp(chart)) return pullArtifact(job, repository, version);
  const { credentials } = repository;
  const key = ['chart', identityOf(repository), chart.name, version, chart.passCredentials === true];
  return cacheArchive(job, key, async (shared) => {
    const subject = `chart ${chart.name} ${version}`;
    const releases = await listReleases(shared, repository, chart.name, version);
    const versions = releases.map((release) => release.version);
    const release = releases[versions.indexOf(pick(version, versions, repository, chart))];
    const address = release?.urls[0] ?? '';
    if (address.startsWith('oci://'))
      return { archive: await fromRegistry(shared, address, release?.version ?? version), subject, strip: 1 };
    const url = parseUrl(address, indexUrl(repository));
    // As in Helm, a relative URL inherits the repository URL's query, which may be a signature. It never goes to
    // another host.
    if (!URL.canParse(address) && url.origin === indexUrl(repository).origin)
      url.search = indexUrl(repository).search || url.search;
    const trusted = chart.passCredentials === true || url.origin === indexUrl(repository).origin;
    const authorization = trusted ? basicAuthorization(credentials) : undefined;
    const { body } = requireSuccess(await send(shared, url.href, { credentials, authorization }), subject);
    // Like Helm, ignore the index's digest, which is stale if the version was uploaded again.
    return { archive: body, subject, strip: 1 };
  });
}

/** An index may point to an OCI registry, which has its own credentials and verifies its own digests. */
async function fromRegistry(job: RenderJob, address: string, version: string): Promise<Buffer> {
  const [, url = address, tag = version, digest] =
    /^(oci:\/\/[^/]+\/[^:@]+)(?::([^@]+))?(?:@(.+))?$/.exec(address) ?? [];
  const entry = await pullArtifact(job, openRepository(url, job.caller.access), digest ?? tag);
  return readFile(join(entry, 'archive.tgz'));
}

function isHttp({ repoURL }: Chart): boolean {
  return /^\s*https?:\/\//i.test(repoURL);
}

function repositoryOf({ caller }: RenderJob, chart: Chart): Repository {
  if (!/^\w[\w.+-]*(?:\/\w[\w.+-]*)*$/.test(chart.name))
    throw new InputError(`"${chart.name}" is not a valid chart name`);
  if (/^\s*git\+\w+:/.test(chart.repoURL)) {
    const advice = 'use a Git source with a path, or a submodule';
    const message = `the chart ${chart.name} has a URL of the helm-git plugin, which is not supported: ${advice}`;
    throw forLackOf('plugin', new InputError(message));
  }
  const repository = openRepository(chart.repoURL, caller.access);
  if (isHttp(chart)) return repository;
  if (/^(?!oci:)\w+:\/\//.test(repository.url))
    throw forLackOf(
      'plugin',
      new InputError(`${repository.url}: charts come from https://, http:// or an OCI registry`),
    );
  // A Secret's URL may be the registry path or the chart itself.
  const own = openRepository(`${repository.url.replace(/\/$/, '')}/${chart.name}`, caller.access);
  return repository.credentials.configured ? { ...repository, url: own.url } : own;
}

function pick(range: string, versions: readonly string[], { url }: Repository, { name }: Chart): string {
  const version = versions.includes(range) ? range : highestIn(range, versions);
  if (version !== undefined) return version;
  const newest = highestIn('*', versions);
  throw new InputError(
    `chart ${name} of ${url} has no version ${range}${newest ? ` (the newest is ${newest})` : ''}`,
  );
}
