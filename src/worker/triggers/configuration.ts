import type { Dependencies } from '../../engine/context.ts';
import { ConfigMapName } from '../../state/configuration.ts';
import { namesCluster } from '../../engine/destination/rules/choose-cluster.ts';
import { clusterInfoOf } from '../../kube/cluster-secret.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KindRef, KubeClient, ListOptions } from '../../kube/types.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { digestOf } from '../../formats/digest.ts';
import { messageOf } from '../../messages/errors.ts';
import { IN_CLUSTER, Label, projectNameOf } from '../../model/names.ts';
import { type KubeObject, secretText } from '../../model/object.ts';
import { parseSettings } from '../../state/settings/parse.ts';
import { type Project, projectSchema } from '../../model/project.ts';
import { normalizeRepoUrl } from '../../formats/repo-url.ts';
import type { Settings } from '../../model/settings.ts';
import { sourcesOf } from '../../model/target.ts';
import type { Fleet } from './fleet.ts';
import { mirror } from '../../kube/mirror.ts';

/** The controller's configuration as the triggers' watches last saw it. It holds no credentials. */
export interface KnownConfiguration {
  clusters: ReadonlyMap<string, ClusterInfo>;
  readonly projects: Map<string, Project>;
  settings: Settings;
}

export interface ConfigurationTriggers {
  readonly home: KubeClient;
  readonly dependencies: Dependencies;
  readonly fleet: Fleet;
  readonly known: KnownConfiguration;
  /**
   * Reassigns apps to shards and restarts the resource watches of these servers, or of all if no list is
   * given.
   */
  readonly rewatch: (servers?: readonly string[]) => void;
  readonly onProjectChanged: (project: Project) => void;
  readonly onBroken: (kind: string, error: Error | undefined) => void;
}

interface Entry<Value> {
  readonly name: string;
  readonly digest: string;
  readonly value: Value;
}

/**
 * Watches projects, cluster and repository Secrets and Argo CD's ConfigMaps, and wakes the apps that a change
 * affects.
 */
export async function watchConfiguration({
  home,
  dependencies,
  fleet,
  known,
  rewatch,
  onBroken,
  onProjectChanged,
}: ConfigurationTriggers): Promise<void> {
  const { configuration, namespace, logger, clusters } = dependencies;

  function follow<Value>(
    kind: KindRef,
    options: ListOptions,
    valueOf: (object: KubeObject) => Value,
    onChange: (name: string, both: readonly Value[], now: Value | undefined) => void,
  ): Promise<void> {
    return mirror<Entry<Value>>(home, kind, {
      ...options,
      namespace,
      keep(object) {
        const { name, labels, annotations, deletionTimestamp } = object.metadata;
        return {
          name,
          digest: digestOf([object['data'], object['spec'], labels, annotations, deletionTimestamp]),
          value: valueOf(object),
        };
      },
      onChange(before, after) {
        const both = [before, after].filter((entry) => entry !== undefined);
        if (before?.digest !== after?.digest)
          onChange(
            both[0]?.name ?? '',
            both.map(({ value }) => value),
            after?.value,
          );
      },
      onBroken: (error) => onBroken(kind.kind, error),
    }).listed;
  }

  function wakeWhere(reason: string, isAffected: (app: Application) => boolean): void {
    for (const app of fleet.apps().filter(isAffected))
      fleet.wake(app, { reason, checkSource: true, checkLive: true });
  }

  function onProject(name: string, _: unknown, project: Project | undefined): void {
    configuration.projects.invalidate();
    if (project) known.projects.set(name, project);
    else known.projects.delete(name);
    if (project) onProjectChanged(project);
    const isGlobal = known.settings.globalProjects.some(({ projectName }) => projectName === name);
    wakeWhere(`project ${name} changed`, (app) => isGlobal || projectNameOf(app.spec) === name);
  }

  function onCluster(name: string, both: readonly ClusterInfo[], now: ClusterInfo | undefined): void {
    configuration.clusterSecrets.invalidate();
    const others = [...known.clusters].filter(([other]) => other !== name);
    known.clusters = new Map(now ? [...others, [name, now]] : others);
    if (!now || !fleet.ownsCluster(now)) clusters.forget(name);
    rewatch(both.map(({ server }) => server));
    // A Secret for the local cluster replaces the built-in entry, so apps that use the name `in-cluster` are
    // affected too.
    const named = both.flatMap((cluster) =>
      cluster.server === IN_CLUSTER.server ? [cluster, { ...cluster, ...IN_CLUSTER }] : [cluster],
    );
    wakeWhere(`cluster Secret ${name} changed`, (app) =>
      named.some((cluster) => namesCluster(app.spec.destination, cluster)),
    );
  }

  function onRepository(name: string, urls: readonly string[]): void {
    configuration.repositories.invalidate();
    // Apps with Unknown status are woken too: they may need the Secret for a chart dependency or a submodule.
    const uses = (app: Application): boolean =>
      sourcesOf(app.spec).some(({ repoURL }) =>
        urls.some((url) => normalizeRepoUrl(repoURL).startsWith(url)),
      );
    wakeWhere(
      `repository Secret ${name} changed`,
      (app) => uses(app) || app.status?.sync?.status === 'Unknown',
    );
  }

  function onSettings(name: string, _: unknown, data: unknown): void {
    configuration.settings.invalidate();
    const watched = ({ tracking, exclusions, inclusions, inClusterEnabled }: Settings): string =>
      digestOf([tracking, exclusions, inclusions, inClusterEnabled]);
    const before = watched(known.settings);
    try {
      known.settings = parseSettings((data ?? {}) as Record<string, string>);
    } catch (error) {
      logger.error({ error: messageOf(error) }, 'argocd-cm is not valid; no app is synced until it is fixed');
    }
    for (const { key, reason } of known.settings.unsupported)
      logger.warn({ key, reason }, 'a key of argocd-cm has no effect');
    if (watched(known.settings) !== before) rewatch();
    wakeWhere(`${name} changed`, () => true);
  }

  function onTrust(name: string): void {
    configuration.repositories.invalidate();
    wakeWhere(
      `${name} changed`,
      (app) => name === ConfigMapName.gpgKeys || app.status?.sync?.status === 'Unknown',
    );
  }

  const ofType = (types: string): ListOptions => ({ labelSelector: `${Label.secretType} in (${types})` });
  await Promise.all([
    follow<Project | undefined>(
      Kind.project,
      {},
      (object) => projectSchema.safeParse(object).data,
      onProject,
    ),
    follow(Kind.secret, ofType('cluster'), clusterInfoOf, onCluster),
    follow(
      Kind.secret,
      ofType('repository,repo-creds'),
      (secret) => normalizeRepoUrl(secretText(secret, 'url') ?? ''),
      onRepository,
    ),
    ...Object.values(ConfigMapName).map((name) =>
      follow(
        Kind.configMap,
        { fieldSelector: `metadata.name=${name}` },
        (object) => object['data'],
        name === ConfigMapName.settings ? onSettings : onTrust,
      ),
    ),
  ]);
}
