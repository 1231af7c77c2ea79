import { bufferFromFileOrString } from '@kubernetes/client-node';
import { type Command, Option } from 'commander';
import { trimServer } from '../../engine/destination/rules/choose-cluster.ts';
import { createClient } from '../../kube/client.ts';
import { clusterInfoOf } from '../../kube/cluster-secret.ts';
import type { Endpoint } from '../../kube/endpoint.ts';
import { endpointOfKubeconfig } from '../../kube/kubeconfig.ts';
import { InputError } from '../../messages/errors.ts';
import { createAccount, longLivedToken, MANAGER } from '../../operate/register/cluster-access.ts';
import { confirm } from '../../operate/terminal/confirm.ts';
import { type Installation, listSecrets } from '../../operate/installation.ts';
import {
  alreadyRegistered,
  requireInstallation,
  writeRegistration,
} from '../../operate/register/registration.ts';
import { print } from '../../operate/terminal/text.ts';
import { operate, operatingCommand, type OperatingOptions } from '../operating.ts';
import { pairs, repeated, wholeNumber } from '../values.ts';

type Pairs = Readonly<Record<string, string>>;

interface Options extends OperatingOptions {
  readonly clusterKubeconfig?: string;
  readonly name?: string;
  readonly project?: string;
  readonly shard?: number;
  readonly managedNamespace?: readonly string[];
  readonly clusterResources?: boolean;
  readonly serviceAccount?: string;
  readonly systemNamespace: string;
  readonly awsClusterName?: string;
  readonly awsRoleArn?: string;
  readonly awsProfile?: string;
  readonly execCommand?: string;
  readonly execCommandArgs?: readonly string[];
  readonly execCommandEnv?: Pairs;
  readonly execCommandApiVersion?: string;
  readonly label?: Pairs;
  readonly annotation?: Pairs;
  readonly upsert?: boolean;
  readonly yes?: boolean;
}

/**
 * The credentials to store for the cluster. The user's own are only used to create a ServiceAccount, and are
 * never stored.
 */
async function credentialsFor(endpoint: Endpoint, options: Options): Promise<object> {
  const { awsClusterName: clusterName, execCommand: command, managedNamespace = [] } = options;
  if (clusterName)
    return { awsAuthConfig: { clusterName, roleARN: options.awsRoleArn, profile: options.awsProfile } };
  if (command) {
    const { execCommandArgs: args, execCommandEnv: env, execCommandApiVersion: apiVersion } = options;
    return { execProviderConfig: { command, args, env, apiVersion } };
  }
  const account = { name: options.serviceAccount ?? MANAGER, namespace: options.systemNamespace };
  const client = createClient(endpoint);
  try {
    if (options.serviceAccount === undefined) {
      const scope = options.clusterResources ? [] : managedNamespace;
      const where = scope.length > 0 ? `in ${scope.join(', ')} of` : 'in the whole of';
      if (process.stdin.isTTY && !options.yes) {
        await confirm(
          `Give ServiceAccount ${account.namespace}/${account.name} all rights ${where} ${endpoint.cluster.server}?`,
        );
      }
      await createAccount(client, account, scope);
    }
    return { bearerToken: await longLivedToken(client, account) };
  } finally {
    await client.close();
  }
}

async function add(installation: Installation, context: string, options: Options): Promise<void> {
  const endpoint = endpointOfKubeconfig(options.clusterKubeconfig ?? options.kubeconfig, context);
  const [name, server] = [options.name ?? context, trimServer(endpoint.cluster.server)];
  await requireInstallation(installation);
  const secrets = await listSecrets(installation, 'cluster');
  const existing = secrets.find((secret) => clusterInfoOf(secret).server === server);
  const namesake = secrets.map(clusterInfoOf).find((other) => other.name === name && other.server !== server);
  if (namesake)
    throw new InputError(`the name ${name} is taken by ${namesake.server}: choose another with --name`);
  // Checked here too, so that the command fails before it grants any permissions.
  if (existing && !options.upsert) throw alreadyRegistered(server, existing);

  const { caFile, caData, skipTLSVerify, tlsServerName, proxyUrl } = endpoint.cluster;
  const tlsClientConfig = {
    insecure: skipTLSVerify,
    serverName: tlsServerName,
    caData: bufferFromFileOrString(caFile, caData)?.toString('base64'),
  };
  const config = JSON.stringify({ ...(await credentialsFor(endpoint, options)), tlsClientConfig, proxyUrl });
  const { project, shard, clusterResources, label: labels, annotation: annotations, upsert } = options;
  const fields = {
    name,
    server,
    config,
    project,
    shard,
    clusterResources,
    namespaces: options.managedNamespace?.join(),
  };
  const registration = { type: 'cluster', subject: server, fields, labels, annotations } as const;
  print([
    `cluster ${name} (${server}) ${await writeRegistration(installation, registration, { existing, upsert })}`,
  ]);
}

export function register(parent: Command): void {
  operatingCommand(parent, 'add', "Register a kubeconfig context's cluster as a destination")
    .argument('<context>')
    .option('--cluster-kubeconfig <file>', 'the kubeconfig that has the context (default: --kubeconfig)')
    .option('--name <name>', "the cluster's name (default: the context's)")
    .option('--project <name>', 'scope the cluster to a project')
    .option('--shard <number>', 'the shard that manages the cluster', wholeNumber)
    .option('--managed-namespace <name>', 'manage only this namespace (repeatable)', repeated)
    .option(
      '--cluster-resources',
      'with --managed-namespace: manage cluster-scoped resources too; the account then gets all rights everywhere',
    )
    .option('--service-account <name>', `use this ServiceAccount instead of creating ${MANAGER}`)
    .option('--system-namespace <name>', "the account's namespace", 'kube-system')
    .addOption(
      new Option('--aws-cluster-name <name>', 'get tokens from "aws eks get-token"').conflicts([
        'execCommand',
        'serviceAccount',
      ]),
    )
    .option('--aws-role-arn <arn>', 'with --aws-cluster-name: the role to assume')
    .option('--aws-profile <name>', 'with --aws-cluster-name: the profile to use')
    .addOption(
      new Option('--exec-command <program>', 'get tokens from this program').conflicts('serviceAccount'),
    )
    .option('--exec-command-args <argument>', 'an argument of --exec-command (repeatable)', repeated)
    .option('--exec-command-env <key=value>', 'an environment variable of --exec-command (repeatable)', pairs)
    .option('--exec-command-api-version <version>', 'the ExecCredential API version of --exec-command')
    .option('--label <key=value>', 'a label for cluster generators (repeatable)', pairs)
    .option('--annotation <key=value>', 'an annotation (repeatable)', pairs)
    .option('--upsert', 'replace the registration of the same server')
    .option('-y, --yes', 'do not ask for confirmation')
    .action((context: string, options: Options) =>
      operate(options, (installation) => add(installation, context, options)),
    );
}
