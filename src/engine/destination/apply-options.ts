import type { ApplyRequest } from '../../apply/types.ts';
import { syncOption, type SyncOption } from '../sync/rules/sync-options.ts';
import { Annotation } from '../../model/names.ts';
import type { KubeObject } from '../../model/object.ts';
import type { AppDestination } from './open.ts';
import { withControllerStopped } from './rules/stopped-controllers.ts';

const KUBECTL_MANAGER = 'kubectl-client-side-apply';

export interface ApplySettings {
  readonly options: readonly string[];
  readonly force?: boolean;
  /** The waves of the sync's plan. */
  readonly waves?: readonly { readonly apply: readonly KubeObject[] }[];
  /** Defaults to the app's `spec.ignoreDifferences`. */
  readonly ignoreDifferences?: ApplyRequest['ignoreDifferences'];
}

/**
 * Builds the apply request for one resource, from the app's or operation's sync options and the resource's
 * own.
 */
export function applyRequest<Live extends KubeObject | undefined>(
  { app, client, finishingClient, cluster, settings }: AppDestination,
  { options, waves = [], force = false, ignoreDifferences = app.spec.ignoreDifferences ?? [] }: ApplySettings,
  wanted: KubeObject,
  live: Live,
): ApplyRequest & { readonly live: Live } {
  const option = (name: SyncOption): string | undefined => syncOption(name, options, wanted);
  const manager = app.metadata.annotations?.[Annotation.migrationManager] || KUBECTL_MANAGER;
  return {
    client,
    finishingClient,
    wanted: withControllerStopped(wanted, live, {
      cluster,
      controllerNamespace: settings.inherited.namespace,
    }),
    live,
    settings,
    ignoreDifferences,
    alongside: () => waves.flatMap((wave) => wave.apply),
    options: {
      serverSide: option('ServerSideApply') === 'true',
      migrateFrom: option('ClientSideApplyMigration') === 'false' ? undefined : manager,
      replace: option('Replace') === 'true',
      force: force || option('Force') === 'true',
      validate: option('Validate') !== 'false',
      respectIgnored: option('RespectIgnoreDifferences') === 'true',
    },
  };
}
