import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import type { KubeObject } from '../../model/object.ts';
import { plainKubeVersion, substitute } from '../build-environment.ts';
import { readManifests } from '../manifests.ts';
import { nameIn } from '../../workspace/files/paths.ts';
import { GO_TUNING } from '../../workspace/processes/environment.ts';
import type { ProgramResult } from '../../workspace/processes/run.ts';
import { filesUnder } from '../../workspace/files/walk.ts';
import type { Context } from './context.ts';
import { withLookups } from './helm-lookups.ts';
import { noteCalls, noteChartCalls } from './helm-variation.ts';
import { requireKnownApis } from './helm-capabilities.ts';
import { describeHelmError } from './helm-error.ts';
import { dependenciesOf, withDependencies } from './helm-dependencies.ts';
import { findHelm } from './helm-program.ts';
import { writeSchemaChart } from './helm-schema-chart.ts';
import { filesAboutValues, mayValidateValues } from './helm-schemas.ts';
import { parameterFileOf, type ValuesFile, valuesFilesOf } from './helm-values.ts';

const OUTPUT = "helm's output";
const SKIP_VALIDATION = '--skip-schema-validation';

export async function renderHelm(context: Context): Promise<KubeObject[]> {
  const { job, root, dir, source } = context;
  const subject = `helm template ${source.chart || nameIn(root, dir)}`;
  // Helm follows symbolic links anywhere. Walking the chart first throws if one leads outside the repository.
  if (!filesUnder(root, dir).includes('Chart.yaml'))
    throw new InputError(`${nameIn(root, dir)} has no Chart.yaml`);
  const files = await valuesFilesOf(context);
  const parameters = await parameterFlags(context);
  const flags = [
    ...releaseFlags(context),
    ...files.map(({ path }) => `--values=${csv(path)}`),
    ...parameters.flags,
  ];
  const allFiles = [...files, ...parameters.files];
  const texts = allFiles.map(({ text }) => text());
  const helm = await findHelm(context);
  const run = (cwd: string, ...more: string[]): Promise<ProgramResult> =>
    withLookups(context, (kubeconfig) => {
      const server = kubeconfig ? ['--dry-run=server', `--kubeconfig=${kubeconfig}`] : [];
      return job.compute(helm, ['template', '.', ...flags, ...server, ...more], {
        cwd,
        subject,
        env: GO_TUNING,
      });
    });
  const template = async (cwd: string, within: string): Promise<ProgramResult> => {
    if (!source.helm?.apiVersions?.length) await requireKnownApis(context, { root: within, dir: cwd }, texts);
    if (source.helm?.skipSchemaValidation) return run(cwd, SKIP_VALIDATION);
    const aboutValues = await filesAboutValues(within, cwd);
    if (mayValidateValues(context, aboutValues, 'values are checked only against the rest of the schema'))
      return run(cwd);
    const schemaChart = job.scratch();
    await writeSchemaChart(aboutValues, schemaChart);
    const verdict = await run(schemaChart);
    return verdict.ok ? run(cwd, SKIP_VALIDATION) : verdict;
  };
  const surelyIncomplete = !existsSync(join(dir, 'charts')) && dependenciesOf(context).length > 0;
  let outcome = surelyIncomplete ? undefined : await template(dir, root);
  let unpacked: readonly string[] = [];
  if (outcome === undefined || (!outcome.ok && outcome.stderr.includes('missing in charts/ directory'))) {
    const built = await withDependencies(context);
    unpacked = built.unpacked;
    outcome = await template(built.copy, built.copy);
  }
  noteCalls(job, [...texts, ...parameters.flags]);
  noteChartCalls(job, root, dir);
  for (const folder of unpacked) noteChartCalls(job, folder, folder);
  if (outcome.ok) {
    const output = outcome.stdout.toString();
    context.request.onHelmOutput?.(output, source);
    return manifestsOfOutput(context, output);
  }
  const complaint = describeHelmError(context, outcome.stderr, { files: allFiles, unpacked });
  throw new InputError(`${subject}: ${complaint || outcome.ending}`);
}

function releaseFlags({ source, request }: Context): string[] {
  const helm = source.helm ?? {};
  const namespace = helm.namespace || request.app.destinationNamespace;
  const kubeVersion = plainKubeVersion(helm.kubeVersion || request.kubeVersion);
  const apiVersions = helm.apiVersions?.length ? helm.apiVersions : (request.apiVersions ?? []);
  return [
    `--name-template=${helm.releaseName || request.app.name}`,
    `--namespace=${namespace || 'default'}`,
    kubeVersion && `--kube-version=${kubeVersion}`,
    ...apiVersions.map((apiVersion) => `--api-versions=${apiVersion}`),
    !helm.skipCrds && '--include-crds',
    helm.skipTests && '--skip-tests',
  ].filter((flag): flag is string => typeof flag === 'string' && flag !== '');
}

async function parameterFlags(context: Context): Promise<{ flags: string[]; files: ValuesFile[] }> {
  const { parameters = [], fileParameters = [] } = context.source.helm ?? {};
  const flags = new Map<string, string>();
  for (const { name = '', value = '', forceString } of parameters)
    flags.set(
      `${forceString ? '--set-string' : '--set'}=${name}`,
      escapeCommas(substitute(value, context.env)),
    );
  const files: ValuesFile[] = [];
  for (const { name = '', path = '' } of fileParameters) {
    // Such a name could smuggle a second, unchecked path into `--set-file`.
    if (/[=,]|\\$/.test(name))
      throw new InputError(`helm.fileParameters: the name "${name}" may not contain = or ,`);
    const file = await parameterFileOf(context, path);
    files.push(file);
    flags.set(`--set-file=${name}`, file.path.replaceAll(/[\\,]/g, '\\$&'));
  }
  return { flags: Array.from(flags, ([flag, value]) => `${flag}=${value}`), files };
}

/** Escapes commas, which `--set` treats as separators. A `{a,b}` list is left as it is. */
function escapeCommas(value: string): string {
  return value.startsWith('{') && value.endsWith('}') ? value : value.replaceAll(/(?<!\\),/g, '\\,');
}

/** Quotes a path, because Helm parses `--values` as CSV and a comma would start another path. */
function csv(path: string): string {
  return `"${path.replaceAll('"', '""')}"`;
}

/** Parses Helm's output. An error names the template, from the `# Source:` comment above the bad manifest. */
async function manifestsOfOutput({ job }: Context, output: string): Promise<KubeObject[]> {
  try {
    return await readManifests(output, OUTPUT, job.budget);
  } catch (error) {
    const [, line, problem] =
      /^[^:]*:(\d+): (.*)$/s.exec(error instanceof InputError ? error.message : '') ?? [];
    const above = output.split('\n', Number(line ?? 0));
    const template = above.findLast((text) => text.startsWith('# Source: '))?.slice('# Source: '.length);
    throw template === undefined ? error : new InputError(`${template}: ${problem}`, { cause: error });
  }
}
