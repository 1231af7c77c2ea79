import { join, relative } from 'node:path';
import { checkNamespaceName } from '../install/manifests.ts';
import type { ProgramName } from '../programs/names.ts';
import { createProgramFinder } from '../programs/find.ts';
import { LOOPBACK } from './sandbox/ports.ts';
import { startTemporal } from './sandbox/temporal.ts';
import { throwawayCluster, usersCluster } from './cluster.ts';
import { claimDataFolder } from './data-folder.ts';
import { stageDemo, STEPS_IN_CONSOLE, STEPS_IN_TERMINAL } from './demo.ts';
import { followApplications } from './progress.ts';
import { quote, writeShellSetUp } from './shell.ts';
import { startWorker } from './worker.ts';

interface ConsoleSettings {
  readonly kubeconfig: string;
  readonly namespace: string;
  readonly temporalAddress: string;
  readonly temporalNamespace: string;
  readonly temporalUi: string | undefined;
  readonly listen: { readonly host: string; readonly port: number };
}

export interface DevOptions {
  readonly dataDir: string;
  readonly namespace: string;
  /** The kubeconfig of the user's cluster. If absent, a throwaway cluster is started. */
  readonly kubeconfig?: string;
  readonly demo?: boolean;
  /** The path of the built CLI, and the folder of example apps. */
  readonly cli: string;
  readonly examples: string;
  readonly say: (line: string) => void;
  /** Starts the console, which runs until the signal aborts, and returns its URL. */
  readonly startConsole: (settings: ConsoleSettings, signal: AbortSignal) => Promise<string>;
  /** Registers a clean-up to run when the session ends. */
  readonly defer: (cleanup: () => unknown) => void;
}

function programsNeeded({ kubeconfig, demo }: DevOptions): ProgramName[] {
  const sandbox = ['etcd', 'kube-apiserver', 'kube-controller-manager'] as const;
  const tools = ['helm', 'kustomize'] as const;
  return ['git', 'temporal', 'kubectl', ...(kubeconfig === undefined ? sandbox : []), ...(demo ? tools : [])];
}

function shown(path: string): string {
  const near = relative('.', path);
  return quote(near.startsWith('..') ? path : `./${near}`);
}

/**
 * Starts a cluster, Temporal, a worker and the console. Returns the greeting to print, and a promise that resolves with
 * a message if the worker or Temporal exits.
 */
export async function startDev(options: DevOptions): Promise<{ greeting: string; broken: Promise<string> }> {
  const { dataDir, namespace, cli, examples, say, defer } = options;
  checkNamespaceName(namespace);
  defer(await claimDataFolder(dataDir));
  const findProgram = createProgramFinder({ onProgress: say });
  for (const name of programsNeeded(options)) await findProgram(name);

  say(
    options.kubeconfig === undefined
      ? 'Starting a throwaway cluster'
      : `Preparing the cluster of ${options.kubeconfig}`,
  );
  const cluster = await (options.kubeconfig === undefined
    ? throwawayCluster(dataDir, namespace, findProgram)
    : usersCluster(options.kubeconfig, namespace));
  defer(() => cluster.stop());

  say('Starting Temporal');
  const databaseFile = join(dataDir, `temporal-${cluster.id}.db`);
  const temporal = await startTemporal({ findProgram, databaseFile, ui: true, usualPorts: true });
  defer(() => temporal.stop());

  say('Starting a worker');
  const variables = {
    KUBECONFIG: cluster.kubeconfig,
    TIPHYS_KUBECONFIG: cluster.kubeconfig,
    TIPHYS_NAMESPACE: namespace,
    TIPHYS_TEMPORAL_ADDRESS: temporal.address,
    TIPHYS_TEMPORAL_UI: temporal.uiUrl ?? '',
  };
  const logFile = join(dataDir, 'worker.log');
  const defaults = { TIPHYS_LISTEN: '127.0.0.1:0', ...(options.demo && { TIPHYS_POLL_INTERVAL: '3s' }) };
  const worker = startWorker({ cli, variables, defaults, logFile, say });
  defer(() => worker.stop());
  await worker.ready();
  const broken = Promise.race([worker.ended, temporal.exited().then((how) => `Temporal ended (${how})`)]);

  const halt = new AbortController();
  defer(() => halt.abort());
  const progress = followApplications(cluster.client, namespace, say, halt.signal);
  const consoleUrl = await options.startConsole(
    {
      kubeconfig: cluster.kubeconfig,
      namespace,
      temporalAddress: temporal.address,
      temporalNamespace: 'default',
      temporalUi: temporal.uiUrl,
      listen: { host: LOOPBACK, port: 0 },
    },
    halt.signal,
  );
  const repository = join(dataDir, 'demo');
  let headline = 'Tiphys is running.';
  if (options.demo) {
    say(`Deploying the demo apps; watch them at ${consoleUrl}`);
    const stage = { git: await findProgram('git'), client: cluster.client, progress, repository };
    const staged = await Promise.race([stageDemo({ ...stage, examples, namespace }), broken]);
    if (typeof staged === 'string') throw new Error(staged);
    headline = staged
      ? 'The demo is running: one app is broken, and a rollout needs your approval.'
      : 'Some demo apps are not deployed yet: the console says why.';
  }

  const commands = { tiphys: [process.execPath, cli], kubectl: [await findProgram('kubectl')] };
  const shellFile = await writeShellSetUp(
    dataDir,
    { ...variables, ...(options.demo && { DEMO: repository }) },
    commands,
  );
  const terminal = `In another terminal, run \`. ${shown(shellFile)}\`, then`;
  const greeting = `
${headline}

  Console       ${consoleUrl}
  Temporal UI   ${temporal.uiUrl}
  Cluster       ${cluster.server}${options.kubeconfig === undefined ? ' (throwaway; its pods only pretend to run)' : ''}
  Worker log    ${shown(logFile)}

${options.demo ? `In the console:\n\n${STEPS_IN_CONSOLE}\n${terminal}:\n\n${STEPS_IN_TERMINAL}` : `${terminal} \`kubectl -n ${namespace} apply -f YOUR-APPLICATION.yaml\`.\n`}
Ctrl-C stops everything.
`;
  return { greeting, broken };
}
