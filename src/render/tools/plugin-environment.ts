import { canonicalJson } from '../../model/json.ts';
import { type BuildEnvironment, plainKubeVersion, substitute } from '../build-environment.ts';
import type { Context } from './context.ts';

/** The operator's variables for plugins: `TIPHYS_PLUGIN_ENV_VAULT_ADDR` arrives as `VAULT_ADDR`. */
const OPERATOR_PREFIX = 'TIPHYS_PLUGIN_ENV_';

/** What an app sets always has a prefix, so it cannot replace `PATH` or the like. */
export function pluginEnvironment({ env, request, source }: Context): BuildEnvironment {
  const base = {
    ...env,
    KUBE_VERSION: plainKubeVersion(request.kubeVersion),
    KUBE_API_VERSIONS: (request.apiVersions ?? []).join(','),
  };
  const { env: variables = [], parameters = [] } = source.plugin ?? {};
  const entries: [string, string][] = [];
  for (const [name, value = ''] of Object.entries(process.env))
    if (name.startsWith(OPERATOR_PREFIX)) entries.push([name.slice(OPERATOR_PREFIX.length), value]);
  for (const { name, value } of variables) entries.push([`ARGOCD_ENV_${name}`, substitute(value, base)]);
  for (const { name = '', string, map = {}, array = [] } of parameters) {
    const prefix = `PARAM_${shouted(name)}`;
    if (string !== undefined) entries.push([prefix, string]);
    for (const [key, value] of [...Object.entries(map), ...Object.entries(array)])
      entries.push([`${prefix}_${shouted(key)}`, value]);
  }
  const asJson = canonicalJson(parameters.length === 0 ? null : parameters);
  return { ...Object.fromEntries(entries), ...base, ARGOCD_APP_PARAMETERS: asJson };
}

function shouted(name: string): string {
  return name.toUpperCase().replaceAll(/[^A-Z0-9_]/g, '_');
}
