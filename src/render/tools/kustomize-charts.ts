import { join, resolve } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import { isRecord } from '../../formats/fields.ts';
import { copyFolder } from '../../workspace/files/copy.ts';
import { requirePermitted } from '../../workspace/access/permissions.ts';
import type { RenderJob } from '../job.ts';
import { confined, nameIn, realPath, statsOf } from '../../workspace/files/paths.ts';
import { noteChartCalls } from './helm-variation.ts';
import { type Fields, textLike, valuesLike } from './kustomization.ts';

interface Place {
  readonly root: string;
  readonly dir: string;
  /** The folder of the staged copy of `root`. */
  readonly staged: string;
  readonly file: string;
}

interface ListedChart {
  readonly name: string;
  readonly releaseName: string;
  readonly repoURL: string;
  readonly version: string;
  /** The folder in which Kustomize looks for the chart. */
  readonly path: string;
}

function isGenerator(fields: Fields): boolean {
  return textLike(fields, 'kind') === 'HelmChartInflationGenerator';
}

function globalsOf(fields: Fields): Fields {
  return isGenerator(fields) ? fields : (valuesLike(fields, 'helmGlobals').findLast(isRecord) ?? {});
}

/** The charts of the kustomization in `dir`, or of a HelmChartInflationGenerator config. */
export function chartsIn(fields: Fields, dir: string): ListedChart[] {
  const home = resolve(dir, textLike(globalsOf(fields), 'chartHome') || 'charts');
  return (isGenerator(fields) ? [fields] : valuesLike(fields, 'helmCharts').filter(isRecord)).map((chart) => {
    const [name, repoURL, version] = [
      textLike(chart, 'name'),
      textLike(chart, 'repo'),
      textLike(chart, 'version'),
    ];
    const path = join(home, repoURL && version ? `${name}-${version}` : '', name);
    return { name, releaseName: textLike(chart, 'releaseName'), repoURL, version, path };
  });
}

/** Throws if charts are used without `--enable-helm`. Kustomize's own error would print each chart's inline values. */
export function refuseCharts(fields: Fields, { dir, file }: Place): void {
  if (chartsIn(fields, dir).length + valuesLike(fields, 'helmChartInflationGenerator').length === 0) return;
  const message = `${file}: helmCharts needs --enable-helm in kustomize.buildOptions of argocd-cm`;
  throw forLackOf('settings', new InputError(message));
}

/** Copies the charts of `helmCharts` to where Kustomize looks first, so that it does not pull them itself. */
export async function stageCharts(job: RenderJob, fields: Fields, place: Place): Promise<void> {
  const { root, dir, staged, file } = place;
  if (valuesLike(fields, 'helmChartInflationGenerator').length > 0)
    throw new InputError(`${file}: helmChartInflationGenerator is not supported: use helmCharts`);
  const globals = globalsOf(fields);
  // Helm would load plugins from that folder, and a repository must not be able to supply plugins.
  if (textLike(globals, 'configHome') !== '') throw new InputError(`${file}: configHome is not supported`);
  for (const { name, releaseName, repoURL, version, path } of chartsIn(fields, dir)) {
    for (const [field, text] of Object.entries({ name, releaseName }))
      if (text.startsWith('-')) throw new InputError(`${file}: a chart's ${field} may not start with "-"`);
    if (textLike(globals, 'chartHome').startsWith('/'))
      throw new InputError(`${file}: chartHome is outside the repository`);
    job.varies = true;
    const target = join(staged, nameIn(root, path));
    if (statsOf(confined(root, path, `${file}: the chart ${name}`))?.isDirectory()) {
      await copyFolder(root, path, target);
    } else if (repoURL !== '') {
      requirePermitted(job, repoURL);
      const { pullChart, resolveChartVersion } = await import('../remote/charts.ts');
      const wanted = { repoURL, name };
      const files = join(
        await pullChart(job, wanted, await resolveChartVersion(job, wanted, version)),
        'files',
      );
      await copyFolder(files, files, target);
    }
    if (statsOf(target)?.isDirectory()) noteChartCalls(job, realPath(target) ?? target, target);
  }
}
