import type { GeneratorSources } from '../../generators/types.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KubeObject } from '../../model/object.ts';
import { fieldAt } from '../../formats/fields.ts';
import type { Project } from '../../model/project.ts';
import type { StepContext } from '../context.ts';

/**
 * The cluster Secrets and projects that one generation uses. They are read uncached, because a stale list could
 * cause apps to be deleted.
 */
export interface GeneratorInputs {
  readonly clusterSecrets: readonly KubeObject[];
  readonly projects: readonly KubeObject[];
}

export function generatorSources(
  context: StepContext,
  { clusterSecrets, projects }: GeneratorInputs,
): GeneratorSources {
  const { home, namespace: own, configuration, sets } = context;
  return {
    clusterSecrets: () => clusterSecrets,
    readSecret: (name, namespace = own) => home.get({ ...Kind.secret, namespace, name }),
    readConfigMap: (name, namespace = own) => home.get({ ...Kind.configMap, namespace, name }),
    readProject: (name) => projects.find(({ metadata }) => metadata.name === name) as Project | undefined,
    async listResources(apiVersion, plural, { name }) {
      const parts = [
        apiVersion.includes('/') ? 'apis' : 'api',
        ...apiVersion.split('/'),
        'namespaces',
        own,
        plural,
      ];
      if (!parts.every((part) => /^[a-z0-9][a-z0-9.-]*$/.test(part)))
        throw new Error(`${apiVersion} ${plural} is not a valid API version and resource name`);
      const items = fieldAt(await home.request('GET', `/${parts.join('/')}`), 'items');
      if (!Array.isArray(items)) throw new Error(`the API server gave no list of ${plural}`);
      return (items as KubeObject[]).filter(({ metadata }) => !name || metadata.name === name);
    },
    renderer: context.renderer,
    access: async (project) => ({
      ...(await configuration.repositories.recent()),
      project,
      skipSubmodules: sets.skipSubmodules,
    }),
    signal: context.scope.signal,
    scmProviders: sets.scmProviders,
    hiddenDirectories: sets.hiddenDirectories,
    requeueAfterMs: sets.requeueAfterMs,
    allowedScmProviders: sets.allowedScmProviders,
    tokenRefStrictMode: sets.tokenRefStrictMode,
    newGitFileGlobbing: sets.newGitFileGlobbing,
  };
}
