import type { Command } from 'commander';
import { customResourceDefinitions } from '../install/crds.ts';
import { defaultProject, namespaceManifest, workerAccess } from '../install/manifests.ts';
import { describeKey, keyOf } from '../model/object.ts';
import { writeYaml } from '../yaml/write.ts';
import { setting } from './options.ts';

interface InstallFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace: string;
  readonly print?: boolean;
}

async function run(flags: InstallFlags): Promise<void> {
  const { namespace } = flags;
  const objects = [
    ...customResourceDefinitions(),
    namespaceManifest(namespace),
    defaultProject(namespace),
    ...workerAccess(namespace),
  ];
  if (flags.print) {
    process.stdout.write(objects.map((object) => writeYaml(object)).join('---\n'));
    return;
  }
  const [{ clientFromKubeconfig }, { install }] = await Promise.all([
    import('../kube/connect.ts'),
    import('../install/install.ts'),
  ]);
  const client = clientFromKubeconfig(flags.kubeconfig, { context: flags.context });
  try {
    await install(client, objects, ({ object, action }) =>
      process.stdout.write(`${describeKey(keyOf(object))}: ${action}\n`),
    );
  } finally {
    await client.close();
  }
}

export function register(program: Command): void {
  program
    .command('install')
    .description('Put the CRDs, the namespace, the default project and RBAC in a cluster')
    .addOption(setting('--kubeconfig <file>', 'the cluster (default: $KUBECONFIG, then ~/.kube/config)'))
    .addOption(setting('--context <name>', 'a context of the kubeconfig (default: the current one)'))
    .addOption(
      setting('-n, --namespace <name>', 'the namespace of Applications and settings').default('argocd'),
    )
    .option('--print', 'print the manifests, and touch no cluster')
    .action(run);
}
