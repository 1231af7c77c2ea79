import { rm } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import { fieldAt } from '../../formats/fields.ts';
import { highestIn } from '../../formats/versions.ts';
import { readDocuments } from '../../yaml/read.ts';
import { copyFolder, copyInto } from '../../workspace/files/copy.ts';
import { urlOfNamed } from '../../workspace/access/credentials.ts';
import { requirePermitted } from '../../workspace/access/permissions.ts';
import { confined, listFolder, nameIn, readText, statsOf } from '../../workspace/files/paths.ts';
import type { Context } from './context.ts';
import { findHelm } from './helm-program.ts';

interface Dependency {
  readonly name: string;
  readonly version: string;
  readonly repository: string;
}

/** The `dependencies` of the first of these files that has such a list. */
function listedIn({ root, dir }: Context, files: readonly string[]): Dependency[] {
  for (const file of files) {
    const path = join(dir, file);
    const [first] = readDocuments(readText(root, path) ?? '', nameIn(root, path));
    const listed = fieldAt(first?.value, 'dependencies');
    if (!Array.isArray(listed)) continue;
    return listed.map((item: unknown) => {
      const text = (field: string): string => {
        const value = fieldAt(item, field);
        return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
      };
      return { name: text('name'), version: text('version'), repository: text('repository') };
    });
  }
  return [];
}

export function dependenciesOf(context: Context): Dependency[] {
  return listedIn(context, ['requirements.yaml', 'Chart.yaml']);
}

/**
 * Copies the chart and puts its dependencies in `charts/`, like `helm dependency build`, but through our cache and
 * without writing credentials to a file. `unpacked` lists the folders with the dependencies' files.
 */
export async function withDependencies(context: Context): Promise<{ copy: string; unpacked: string[] }> {
  const { job, root, dir } = context;
  const copy = job.scratch();
  await copyFolder(root, dir, copy);
  const charts = join(copy, 'charts');
  const dependencies = dependenciesOf(context);
  const vendored = dependencies.filter(({ repository }) => repository === '');
  for (const { name } of statsOf(charts)?.isDirectory() ? listFolder(charts) : [])
    if (name.endsWith('.tgz') && !vendored.some((each) => name.startsWith(`${each.name}-`)))
      await rm(join(charts, name), { recursive: true });
  const unpacked: string[] = [];
  for (const dependency of dependencies.filter(({ repository }) => repository !== '')) {
    const add = dependency.repository.startsWith('file://') ? addLocal : download;
    unpacked.push(await add(context, dependency, charts));
  }
  return { copy, unpacked };
}

async function addLocal(context: Context, { name, repository }: Dependency, charts: string): Promise<string> {
  const { job, root, dir } = context;
  const subject = `the dependency ${name} at ${repository}`;
  const from = confined(root, resolve(dir, repository.slice('file://'.length)), subject);
  if (from === undefined || !statsOf(from)?.isDirectory()) throw new InputError(`${subject} does not exist`);
  const files = job.scratch();
  await copyFolder(root, from, files);
  // Package the dependency, because only then does its own .helmignore apply instead of its parent's.
  const packaged = await job.compute(await findHelm(context), ['package', files, `--destination=${charts}`]);
  // Helm cannot package a chart whose own dependencies are missing, but can still use it as a folder.
  if (!packaged.ok) await copyFolder(files, files, join(charts, basename(files)));
  return files;
}

async function download(
  context: Context,
  { name, version, repository }: Dependency,
  charts: string,
): Promise<string> {
  const { job, source } = context;
  const alias = /^(?:@|alias:)(.*)$/.exec(repository)?.[1];
  const repoURL = alias === undefined ? repository : urlOfNamed(alias, job.caller.access);
  if (repoURL === undefined)
    throw forLackOf(
      'credentials',
      new InputError(`the dependency ${name}: no repository Secret has the name ${alias}`),
    );
  requirePermitted(job, repoURL);
  const { pullChart, resolveChartVersion } = await import('../remote/charts.ts');
  const locks = listedIn(context, ['Chart.lock', 'requirements.lock']).filter((each) => each.name === name);
  const pinned = locks.map((lock) => lock.version);
  const locked = pinned.includes(version) ? version : highestIn(version || '*', pinned);
  if (locks.length > 0 && locked === undefined)
    throw new InputError(
      `Chart.lock is out of date: it has ${name} ${pinned[0]}, and the chart asks for ${version}`,
    );
  const chart = { repoURL, name, passCredentials: source.helm?.passCredentials };
  const release = locked ?? (await resolveChartVersion(job, chart, version));
  job.varies ||= locked === undefined && release !== version;
  const entry = await pullChart(job, chart, release);
  await copyInto(join(entry, 'archive.tgz'), join(charts, basename(`${name}-${release}.tgz`)));
  return join(entry, 'files');
}
