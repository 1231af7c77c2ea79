import { canonicalJson } from '../../formats/json.ts';
import { type BuildEnvironment, plainKubeVersion, substitute } from '../build-environment.ts';
import { variablesForPlugins } from '../../workspace/processes/environment.ts';
import type { Context } from './context.ts';

/** A plugin's environment. Variables from the app always get a prefix, so an app cannot replace `PATH` or the like. */
export function pluginEnvironment({ env, request, source }: Context): BuildEnvironment {
  const base = {
    ...env,
    KUBE_VERSION: plainKubeVersion(request.kubeVersion),
    KUBE_API_VERSIONS: (request.apiVersions ?? []).join(','),
  };
  const { env: variables = [], parameters = [] } = source.plugin ?? {};
  const entries = Object.entries(variablesForPlugins());
  for (const { name, value } of variables) entries.push([`ARGOCD_ENV_${name}`, substitute(value, base)]);
  for (const { name = '', string, map = {}, array = [] } of parameters) {
    const prefix = `PARAM_${toVariableName(name)}`;
    if (string !== undefined) entries.push([prefix, string]);
    for (const [key, value] of [...Object.entries(map), ...Object.entries(array)])
      entries.push([`${prefix}_${toVariableName(key)}`, value]);
  }
  const asJson = canonicalJson(parameters.length === 0 ? null : parameters);
  return { ...Object.fromEntries(entries), ...base, ARGOCD_APP_PARAMETERS: asJson };
}

function toVariableName(name: string): string {
  return name.toUpperCase().replaceAll(/[^A-Z0-9_]/g, '_');
}
