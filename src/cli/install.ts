import { type Command, InvalidArgumentError, Option } from 'commander';
import { checkNamespaceName } from '../install/manifests.ts';
import { InputError } from '../messages/errors.ts';
import { type InstallRequest, manifestsOf, putInCluster } from '../operate/install.ts';
import { writeYaml } from '../yaml/write.ts';
import { operate, operatingCommand, type OperatingOptions } from './operating.ts';
import { setting } from './options.ts';
import { LOOPBACK_NAME, requireSignInAddresses, withSignInAddresses } from './sign-in-options.ts';
import { pairs, repeated, timeoutMs, wholeNumber } from './values.ts';

interface InstallFlags extends OperatingOptions, InstallRequest {
  readonly print?: boolean;
  readonly handBack?: boolean;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const POD_OPTIONS = [
  'imagePullSecret',
  'replicas',
  'serviceAccount',
  'temporalAddress',
  'temporalImage',
  'storageClass',
];

/** Catches a shell variable that was not set, as in `--image registry/tiphys:$TAG`. */
function imageName(value: string): string {
  if (/^\w(?:[\w.:/@-]*\w)?$/.test(value) && !value.includes('://')) return value;
  throw new InvalidArgumentError('It must name an image, such as registry.example.com/tiphys:1.');
}

/** Turns Ctrl-C into a signal, so that a change of hands can be undone and does not stop halfway. */
function interruption(): AbortSignal {
  const stop = new AbortController();
  for (const signal of STOP_SIGNALS) process.on(signal, () => stop.abort(new Error('interrupted')));
  return stop.signal;
}

async function run(flags: InstallFlags): Promise<void> {
  checkNamespaceName(flags.namespace);
  if (flags.console && flags.image !== undefined) requireSignInAddresses(flags);
  if (flags.ignore && !flags.takeOver) throw new InputError('--ignore needs --take-over');
  if (flags.takeOver && flags.replicas === 0)
    throw new InputError('--take-over needs a worker, but --replicas is 0');
  if (flags.print) {
    process.stdout.write(
      manifestsOf(flags)
        .map((object) => writeYaml(object))
        .join('---\n'),
    );
    return;
  }
  const interrupted = flags.takeOver || flags.handBack ? interruption() : new AbortController().signal;
  // `--timeout` limits the waiting, and must not cut off the requests that undo a failed attempt.
  await operate({ ...flags, timeout: 0 }, async (installation) => {
    if (!flags.handBack) return putInCluster(installation, flags, interrupted);
    const { handBack } = await import('../operate/hand-back.ts');
    return handBack(installation, flags.timeout, interrupted);
  });
}

function flagsOf(command: Command): InstallFlags {
  const { temporalAddress, ...others } = command.opts<InstallFlags>();
  const isFrom = (source: string, option: string): boolean => command.getOptionValueSource(option) === source;
  const podFlags = command.options
    .filter((option) => POD_OPTIONS.includes(option.attributeName()) && isFrom('cli', option.attributeName()))
    .map(({ long = '' }) => long);
  // A shell may point TIPHYS_TEMPORAL_ADDRESS at a port-forward. An upgrade must not send running workers there.
  const isForwarded =
    isFrom('env', 'temporalAddress') && LOOPBACK_NAME.test(temporalAddress?.replace(/:\d+$/, '') ?? '');
  return { ...others, podFlags, [isForwarded ? 'firstTemporalAddress' : 'temporalAddress']: temporalAddress };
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
      ).conflicts(['print', 'crdsOnly', 'takeOver', 'image', 'replicas', 'console']),
    )
    .option('--timeout <duration>', 'how long --take-over or --hand-back waits (default: 5m)', timeoutMs)
    .option(
      '--ignore <name>',
      'an app, set, cluster or sidecar to leave out of the trial; repeatable',
      repeated,
    )
    .option('--skip-crds', 'all but the CRDs')
    .option('--image <image>', 'also run workers in the cluster, from this image', imageName)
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
    .option('--replicas <count>', 'how many workers (default: as now, or 1)', wholeNumber)
    .addOption(
      setting(
        '--temporal-address <host:port>',
        "Temporal's address from inside the cluster (default: install one)",
      ),
    )
    .option(
      '--temporal-image <image>',
      'for the Temporal that it installs (default: temporalio/temporal)',
      imageName,
    )
    .option('--storage-class <name>', "for that Temporal's volume (default: the cluster's)")
    .addOption(
      new Option(
        '--console',
        'install RBAC for a shared console; with --image and the sign-in flags, its pods too',
      ).conflicts('crdsOnly'),
    );
  withSignInAddresses(command).action(() => run(flagsOf(command)));
}
