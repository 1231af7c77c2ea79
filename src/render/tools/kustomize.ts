import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { forLackOf, type Need } from '../../messages/needs.ts';
import type { KubeObject } from '../../model/object.ts';
import { plainKubeVersion } from '../build-environment.ts';
import { openRepository } from '../../workspace/access/credentials.ts';
import { requirePlugins } from './require-plugins.ts';
import { readManifests } from '../manifests.ts';
import { nameIn } from '../../workspace/files/paths.ts';
import { GO_TUNING, variablesForPlugins } from '../../workspace/processes/environment.ts';
import type { Context } from './context.ts';
import { requireKnownApis } from './helm-capabilities.ts';
import { findHelm } from './helm-program.ts';
import { filesAboutValues, mayValidateValues } from './helm-schemas.ts';
import { describeKustomizeError } from './kustomize-error.ts';
import { editCommands, setFields } from './kustomize-edits.ts';
import { withLookups } from './helm-lookups.ts';
import { Stage } from './kustomize-stage.ts';

/**
 * A wrapper script that Kustomize runs in place of Helm. Kustomize passes a kustomization's values to Helm as
 * arguments, and options such as `--post-renderer` run programs. The wrapper only lets Helm render templates from the
 * staged files. It also clears the environment, because `--name-template` could read the plugins' variables.
 */
const HELM_GUARD = `#!/bin/sh
refuse() { echo "Error: helm may not be given $1 here" >&2; exit 1; }
case "$1" in version|template) ;; *) refuse "$1" ;; esac
for word; do
  case "$word" in
    ..|../*|*/..|*/../*|*://*|*,/*) refuse "that path" ;;
    "$TMPDIR"/*|-c|-f|--short|--namespace|--name-template|--generate-name|--api-versions|--kube-version) ;;
    --include-crds|--skip-tests|--no-hooks|--debug|--devel) ;;
    -*) refuse "\${word%%=*}" ;;
    /*) refuse "that path" ;;
  esac
done
if [ "$1" = template ] && [ -n "$TIPHYS_SKIP_SCHEMAS" ]; then set -- "$@" --skip-schema-validation; fi
if [ "$1" = template ] && [ -n "$TIPHYS_LOOKUPS" ]; then set -- "$@" --dry-run=server --kubeconfig="$TIPHYS_LOOKUPS"; fi
exec /usr/bin/env -i PATH="$PATH" TMPDIR="$TMPDIR" HOME=/nonexistent HELM_PLUGINS=/nonexistent "$TIPHYS_HELM" "$@"
`;

/** The build options that let Kustomize run plugins. Kustomize 3 spells them with underscores. */
const PLUGIN_OPTION = /^--enable[-_](?:alpha[-_]plugins|exec)/;

export async function renderKustomize(context: Context): Promise<KubeObject[]> {
  const { job, root, dir, source } = context;
  const subject = `kustomize build ${nameIn(root, dir)}`;
  const { program, buildOptions } = await chooseKustomize(context);
  const inflatesCharts = buildOptions.some((option) => /^--enable-helm(?:=true)?$/.test(option));
  job.varies ||= buildOptions.some((option) => PLUGIN_OPTION.test(option));
  const stage = new Stage(job, inflatesCharts);
  const repository = openRepository(source.repoURL, job.caller.access);
  const tree = { repository, root, staged: join(stage.folder, 'repository'), depth: 0 };
  const cwd = await stage.add(tree, dir, (fields) => setFields(context, fields));
  const helm = inflatesCharts ? await helmSettings(context, stage, buildOptions) : undefined;
  const env = {
    ...GO_TUNING,
    ...variablesForPlugins(),
    ...context.env,
    TMPDIR: stage.folder,
    GIT_ALLOW_PROTOCOL: 'none',
    TIPHYS_HELM: helm?.program,
    TIPHYS_SKIP_SCHEMAS: helm?.validates ? '' : 'true',
  };
  const kustomize = async (args: readonly string[]): Promise<string> => {
    const options = { cwd, subject, repeatable: args[0] === 'build' };
    const outcome = await withLookups(context, (kubeconfig) =>
      job.compute(program, args, { ...options, env: { ...env, TIPHYS_LOOKUPS: kubeconfig ?? '' } }),
    );
    if (outcome.ok) return outcome.stdout.toString();
    if (outcome.stderr.includes('external plugins disabled')) {
      requirePlugins(job, `${subject}: a Kustomize plugin`);
      const message = `${subject}: a Kustomize plugin needs --enable-alpha-plugins in kustomize.buildOptions of argocd-cm`;
      throw forLackOf('plugin', new InputError(message));
    }
    throw forLackOf(
      needBehind(outcome.stderr),
      new InputError(
        `${subject}: ${describeKustomizeError(context, stage, outcome.stderr) || outcome.ending}`,
      ),
    );
  };
  for (const command of editCommands(context)) await kustomize(command);
  return readManifests(
    await kustomize(['build', '.', ...buildOptions, ...(helm?.flags ?? [])]),
    subject,
    job.budget,
  );
}

function needBehind(complaint: string): Need | undefined {
  if (/unable to find plugin root|executable file not found|fork\/exec /.test(complaint)) return 'plugin';
  // This error goes away with `--load-restrictor` in the settings' build options.
  return /security; file '.*' is not in or below/.test(complaint) ? 'settings' : undefined;
}

async function chooseKustomize(context: Context): Promise<{ program: string; buildOptions: string[] }> {
  const { kustomizeVersions, kustomizeBuildOptions } = context.request.settings;
  const version = context.source.kustomize?.version;
  if (version && !Object.hasOwn(kustomizeVersions, version))
    throw forLackOf(
      'settings',
      new InputError(
        `kustomize version ${version} is not registered: argocd-cm has no kustomize.path.${version}`,
      ),
    );
  const chosen = version ? kustomizeVersions[version] : undefined;
  if (chosen?.path) requirePlugins(context.job, `the program of kustomize.path.${version}`);
  const isAllowed = (option: string): boolean =>
    option !== '' && !(context.job.options.withoutPlugins && PLUGIN_OPTION.test(option));
  return {
    program: chosen?.path || (await context.job.options.findProgram('kustomize')),
    buildOptions: (chosen?.buildOptions ?? kustomizeBuildOptions).split(/\s+/).filter(isAllowed),
  };
}

async function helmSettings(
  context: Context,
  stage: Stage,
  buildOptions: readonly string[],
): Promise<{ program: string; flags: string[]; validates: boolean }> {
  const { job, source, request } = context;
  const staged = { root: stage.folder, dir: stage.folder };
  if (!source.kustomize?.apiVersions?.length) await requireKnownApis(context, staged);
  const aboutValues = await filesAboutValues(staged.root, staged.dir);
  const validates = mayValidateValues(context, aboutValues, 'the values are not validated');
  const guard = join(stage.folder, 'helm');
  writeFileSync(guard, HELM_GUARD, { mode: 0o700 });
  const kubeVersion = plainKubeVersion(source.kustomize?.kubeVersion || request.kubeVersion);
  const own = source.kustomize?.apiVersions;
  const flags = [
    `--helm-command=${guard}`,
    ...(kubeVersion ? [`--helm-kube-version=${kubeVersion}`] : []),
    ...(own?.length ? own : (request.apiVersions ?? [])).map((version) => `--helm-api-versions=${version}`),
  ];
  const configuredHelm = /--helm-command[= ](\S+)/.exec(buildOptions.join(' '))?.[1];
  if (configuredHelm !== undefined) requirePlugins(job, 'the program of --helm-command');
  return { program: configuredHelm ?? (await findHelm(context)), flags, validates };
}
