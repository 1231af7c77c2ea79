import type { Command } from 'commander';
import { allClusters, namesCluster } from '../../engine/destination/rules/choose-cluster.ts';
import { clusterInfoOf } from '../../kube/cluster-secret.ts';
import { hideUrlCredentials } from '../../messages/errors.ts';
import { listApps } from '../../operate/apps.ts';
import { listSecrets } from '../../operate/installation.ts';
import { readSettings } from '../../operate/settings.ts';
import { isDataFormat, print, printData, table } from '../../operate/terminal/text.ts';
import { operate, operatingCommand, type OperatingOptions, outputOption } from '../operating.ts';

export function register(parent: Command): void {
  operatingCommand(parent, 'list', 'List destination clusters, without their credentials')
    .addOption(outputOption('wide', 'server', 'json', 'yaml'))
    .action((options: OperatingOptions & { readonly output: string }) =>
      operate(options, async (installation) => {
        const [secrets, settings, apps] = await Promise.all([
          listSecrets(installation, 'cluster'),
          readSettings(installation),
          listApps(installation),
        ]);
        const clusters = allClusters(secrets.map(clusterInfoOf), settings.inClusterEnabled).map(
          (cluster) => ({
            ...cluster,
            server: hideUrlCredentials(cluster.server),
            secret: cluster.secret?.name,
            apps: apps.filter(({ spec }) => namesCluster(spec.destination, cluster)).length,
          }),
        );
        if (isDataFormat(options.output)) return printData(clusters, options.output);
        if (options.output === 'server') return print(clusters.map(({ server }) => server));
        const rows = clusters.map((each) => [
          each.server,
          each.name,
          String(each.apps),
          each.namespaces.join() || '*',
          each.project,
          each.secret,
        ]);
        print(table([['SERVER', 'NAME', 'APPS', 'NAMESPACES', 'PROJECT', 'SECRET'], ...rows]));
      }),
    );
}
