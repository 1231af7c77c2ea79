export const NETWORK_VARIABLES =
  /^(?:(?:https?|all|no)_proxy|SSL_CERT_(?:FILE|DIR)|GIT_SSL_CA(?:INFO|PATH))$/i;
/** Helm and Kustomize are short-lived Go programs, and run a fifth faster with less frequent garbage collection. */
export const GO_TUNING = { GOGC: '300' };
const PLUGIN_PREFIX = /^TIPHYS_PLUGIN_ENV_/;

/** The variables of this process's environment whose names match, for passing on to a subprocess. */
export function ourVariables(names: RegExp): Record<string, string> {
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value = '']) => (names.test(name) ? [[name, value]] : [])),
  );
}

/** The variables that the administrator has set for plugins: `TIPHYS_PLUGIN_ENV_VAULT_ADDR` arrives as `VAULT_ADDR`. */
export function variablesForPlugins(): Record<string, string> {
  const given = Object.entries(ourVariables(PLUGIN_PREFIX));
  return {
    ...ourVariables(NETWORK_VARIABLES),
    ...Object.fromEntries(given.map(([name, value]) => [name.replace(PLUGIN_PREFIX, ''), value])),
  };
}
