import { digestOf } from '../../formats/digest.ts';
import type { Answer } from '../../http/answer.ts';
import { parseUrl } from '../../http/url.ts';
import { decodeText } from '../../yaml/read.ts';
import { basicAuthorization, type Repository } from '../../workspace/access/credentials.ts';
import { connectionOf } from '../../workspace/job.ts';
import { type RenderJob } from '../job.ts';
import { type ChartIndex, type Release, releasesIn } from './chart-index.ts';
import { requireSuccess, send } from '../../workspace/access/send.ts';

export function indexUrl({ url }: Repository): URL {
  const index = parseUrl(url);
  index.pathname = `${index.pathname.replace(/\/$/, '')}/index.yaml`;
  return index;
}

function conditionsOf(answer: Answer): ChartIndex['conditions'] {
  const [etag, modified = '', date = ''] = ['etag', 'last-modified', 'date'].map((name) =>
    answer.header(name),
  );
  if (etag !== undefined) return { 'if-none-match': etag };
  // `Last-Modified` has whole seconds, so it is only safe once that second has passed: it would hide a later change in
  // it.
  return Date.parse(modified) < Date.parse(date) ? { 'if-modified-since': modified } : {};
}

async function download(job: RenderJob, repository: Repository, key: string): Promise<ChartIndex> {
  const { credentials } = repository;
  const kept = job.workspace.indexes.get(key);
  const answer = await send(job, indexUrl(repository).href, {
    credentials,
    authorization: basicAuthorization(credentials),
    headers: { 'accept-encoding': 'gzip', ...kept?.conditions },
  });
  if (kept !== undefined && answer.status === 304) return kept;
  const text = decodeText(requireSuccess(answer, 'chart repository').body);
  const index: ChartIndex = { text, conditions: conditionsOf(answer), releases: new Map() };
  job.workspace.indexes.set(key, index);
  return index;
}

/** A chart's current releases. No request is made if the cached index lists `wanted`, except on a hard refresh. */
export async function listReleases(
  job: RenderJob,
  repository: Repository,
  chart: string,
  wanted?: string,
): Promise<Release[]> {
  const key = digestOf(connectionOf(job, repository));
  const known = job.caller.refetchCharts ? undefined : job.workspace.indexes.get(key)?.releases.get(chart);
  if (known?.some(({ version }) => version === wanted)) return known;
  const index = await job.share(['index', key], { fresh: true }, (shared) =>
    download(shared, repository, key),
  );
  const releases = index.releases.get(chart) ?? releasesIn(index.text, chart, repository.url);
  index.releases.set(chart, releases);
  return releases;
}
