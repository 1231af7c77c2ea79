import { type Command, Option } from 'commander';
import { assertHonoured } from '../argocd/parameters/inherit.ts';
import { keep, KEPT_MAP } from '../argocd/parameters/kept.ts';
import { learnParameters } from '../argocd/parameters/learn.ts';
import { assertNoArgoController, stopControllers } from '../install/argocd-controllers.ts';
import { customResourceDefinitions } from '../install/crds.ts';
import { install, type Installed } from '../install/install.ts';
import { checkNamespaceName } from '../install/manifests.ts';
import {
  findSettings,
  type Found,
  type InstallOptions,
  podSettings,
  workerObjects,
} from '../install/plan.ts';
import { redisAccess } from '../install/redis-access.ts';
import { syncerAccess, viewerAccess } from '../install/roles.ts';
import { POLICY_KIND } from '../install/syncer-policy.ts';
import { installOnTrial } from '../install/take-over.ts';
import { printable } from '../messages/printable.ts';
import { describeKey, keyOf, type KubeObject } from '../model/object.ts';
import type { Installation } from '../operate/installation.ts';
import { note, print } from '../operate/text.ts';
import { writeYaml } from '../yaml/write.ts';
import { operate, operatingCommand, type OperatingOptions } from './operating.ts';
import { setting } from './options.ts';
import { pairs, repeated, timeoutMs, wholeNumber } from './values.ts';
import { consoleAccess, consoleDeployment } from '../install/console.ts';
import {
  LOOPBACK_NAME,
  requireSignInAddresses,
  type SignInFlags,
  withSignInAddresses,
} from './sign-in-options.ts';

interface InstallFlags extends OperatingOptions, InstallOptions, SignInFlags {
  readonly console?: boolean;
  readonly print?: boolean;
  readonly takeOver?: boolean;
  readonly handBack?: boolean;
  readonly crdsOnly?: boolean;
  readonly ignore?: readonly string[];
}

const TRIAL_TIMEOUT_MS = 300_000;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function report({ object, action }: Installed): void {
  print([`${describeKey(keyOf(object))}: ${action}`]);
}

/** The console's RBAC objects, and with `--image` its Deployment too. */
function consoleObjects(flags: InstallFlags, found: Found = {}): KubeObject[] {
  const { namespace, image } = flags;
  const pods =
    image === undefined ? [] : consoleDeployment({ ...flags, image, ...podSettings(flags, found) });
  return [...consoleAccess(namespace), ...pods];
}

async function putWorkers({ client, namespace }: Installation, flags: InstallFlags): Promise<void> {
  const objects = workerObjects(flags, await findSettings(client, flags));
  if (!flags.takeOver) {
    if (flags.image !== undefined && flags.replicas !== 0) await assertNoArgoController(client, namespace);
    return install(client, objects, report);
  }
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  const proof = {
    namespace,
    timeoutMs: flags.timeout || TRIAL_TIMEOUT_MS,
    ignore: flags.ignore ?? [],
    signal: stop.signal,
    onProgress: (text: string): void => note(printable(text)),
  };
  await installOnTrial(client, objects, proof, report);
  // There is nothing to roll back from here on, so Ctrl-C ends the command as usual.
  for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
}

async function putInCluster(installation: Installation, flags: InstallFlags): Promise<void> {
  const { client, namespace } = installation;
  if (flags.crdsOnly) return install(client, customResourceDefinitions(), report);
  // Read Argo CD's parameters now, because its workloads may be gone by the time a worker first starts.
  const learned = await learnParameters(client, namespace);
  if (flags.takeOver) assertHonoured(learned);
  await putWorkers(installation, flags);

  const hasPolicies = (await client.resourceOf(POLICY_KIND)) !== undefined;
  if (!hasPolicies)
    note('warning: the syncer role is left out: its admission policy needs Kubernetes 1.30 or later');
  const roles = [...viewerAccess(), ...(hasPolicies ? syncerAccess() : [])];
  await install(client, [...roles, ...(await redisAccess(client, namespace))], report);
  if (flags.console) await install(client, consoleObjects(flags, await findSettings(client, flags)), report);
  if (await keep(client, namespace, learned))
    print([`ConfigMap ${namespace}/${KEPT_MAP}: holds Argo CD's parameters`]);
  // Last, so that a failure above leaves Argo CD in charge. Workers wait until its pods are gone.
  if (flags.takeOver)
    await stopControllers(client, namespace, (workload, replicas) =>
      print([`${workload}: scaled from ${String(replicas)} to 0`]),
    );
}

async function run(flags: InstallFlags): Promise<void> {
  checkNamespaceName(flags.namespace);
  if (flags.console && flags.image !== undefined) requireSignInAddresses(flags);
  if (flags.handBack) {
    const { handBack } = await import('../operate/hand-back.ts');
    return operate({ ...flags, timeout: 0 }, (installation) => handBack(installation, flags.timeout));
  }
  // `--timeout` limits only the trial. It must not abort the requests that roll the installation back.
  if (!flags.print)
    return operate({ ...flags, timeout: 0 }, (installation) => putInCluster(installation, flags));
  const objects = flags.crdsOnly
    ? customResourceDefinitions()
    : [
        ...workerObjects(flags),
        ...viewerAccess(),
        ...syncerAccess(),
        ...(flags.console ? consoleObjects(flags) : []),
      ];
  process.stdout.write(objects.map((object) => writeYaml(object)).join('---\n'));
}

/**
 * Ignores a loopback TIPHYS_TEMPORAL_ADDRESS in an upgrade. It usually points this shell at a forwarded port,
 * which running workers cannot reach.
 */
function withoutForwardedTemporal(flags: InstallFlags, command: Command): InstallFlags {
  const { temporalAddress = '', ...others } = flags;
  const isForwarded =
    command.getOptionValueSource('temporalAddress') === 'env' &&
    LOOPBACK_NAME.test(temporalAddress.replace(/:\d+$/, ''));
  return isForwarded ? { ...others, firstTemporalAddress: temporalAddress } : flags;
}

export function register(program: Command): void {
  const command = operatingCommand(
    program,
    'install',
    'Put the CRDs, the namespace, the default project and RBAC in a cluster',
  )
    .option('--print', 'print the manifests, and touch no cluster')
    .addOption(new Option('--crds-only', 'only the CRDs').conflicts(['skipCrds', 'image']))
    .addOption(
      new Option(
        '--take-over',
        "try a worker on Argo CD's apps, then scale Argo CD's two controllers to 0",
      ).conflicts(['print', 'crdsOnly']),
    )
    .addOption(
      new Option(
        '--hand-back',
        "let syncs end, stop the workers, and start Argo CD's controllers again",
      ).conflicts(['print', 'crdsOnly', 'takeOver', 'image']),
    )
    .option('--timeout <duration>', 'how long --take-over or --hand-back waits (default: 5m)', timeoutMs)
    .option('--ignore <name>', 'an app, cluster or sidecar that may fail the trial; repeatable', repeated)
    .option('--skip-crds', 'all but the CRDs')
    .option('--image <image>', 'also run workers in the cluster, from this image')
    .option('--image-pull-secret <name>', 'a Secret with the registry credentials; repeatable', repeated)
    .option(
      '--service-account <name>',
      "the workers' ServiceAccount (default: Argo CD's if it has a cloud identity, else tiphys-worker)",
    )
    .option(
      '--service-account-annotation <key=value>',
      'an annotation for that ServiceAccount, such as a cloud role; repeatable',
      pairs,
    )
    .option('--replicas <count>', 'how many workers, with --image (default: as now, or 1)', wholeNumber)
    .addOption(
      setting(
        '--temporal-address <host:port>',
        "Temporal's address from inside the cluster (default: install one)",
      ),
    )
    .option('--temporal-image <image>', 'for the Temporal that it installs (default: temporalio/temporal)')
    .option('--storage-class <name>', "for that Temporal's volume (default: the cluster's)")
    .addOption(
      new Option(
        '--console',
        'install RBAC for a shared console; with --image and the sign-in flags, its pods too',
      ).conflicts('crdsOnly'),
    );
  withSignInAddresses(command).action((flags: InstallFlags) => run(withoutForwardedTemporal(flags, command)));
}
