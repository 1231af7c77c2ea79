import { type Command, Option } from 'commander';
import { clientFromKubeconfig } from '../kube/connect.ts';
import { formatDuration } from '../formats/duration.ts';
import { messageOf } from '../messages/errors.ts';
import { printable } from '../messages/printable.ts';
import { CommandFailure, ExitCode } from '../operate/failure.ts';
import type { Installation } from '../operate/installation.ts';
import { setting } from './options.ts';
import { timeoutMs } from './values.ts';

export interface OperatingOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace: string;
  readonly appNamespace?: string;
  readonly destinationContext?: string;
  readonly timeout?: number;
}

/** Adds a command that talks to the cluster where the controller runs. */
export function operatingCommand(parent: Command, name: string, description: string): Command {
  return parent
    .command(name)
    .description(description)
    .addOption(setting('--kubeconfig <file>', 'the kubeconfig (default: $KUBECONFIG, then ~/.kube/config)'))
    .addOption(setting('--kube-context, --context <name>', 'a context other than the current one'))
    .addOption(setting('-n, --namespace <name>', "the controller's namespace").default('argocd'));
}

export function appCommand(app: Command, name: string, description: string): Command {
  return operatingCommand(app, name, description)
    .option(
      '-N, --app-namespace <name>',
      "the Application's namespace, if it is not the controller's (or write NAMESPACE/NAME)",
    )
    .option(
      '--destination-context <name>',
      "your kubeconfig's context for the app's destination, if that is another cluster",
    );
}

export function outputOption(...formats: readonly [string, ...string[]]): Option {
  return new Option('-o, --output <format>', 'the output format').choices(formats).default(formats[0]);
}

export function timeoutOption(): Option {
  return new Option('--timeout <seconds>', 'give up after this long, such as 90 or 5m').argParser(timeoutMs);
}

export function selectorOption(): Option {
  return new Option('-l, --selector <labels>', 'choose apps by label, as kubectl does');
}

/** Runs a command's body against the cluster, within `--timeout`. */
export async function operate<Result>(
  options: OperatingOptions,
  body: (installation: Installation) => Promise<Result>,
  errorCode: number = ExitCode.error,
): Promise<Result> {
  const { kubeconfig, context, namespace, appNamespace, timeout = 0 } = options;
  const limit = new AbortController();
  const expire = (): void => limit.abort(new Error(`timed out after ${formatDuration(timeout)}`));
  const timer = timeout > 0 ? setTimeout(expire, timeout) : undefined;
  try {
    const connection = clientFromKubeconfig(kubeconfig, { context });
    const client = connection.scoped({ signal: limit.signal });
    const home = { kubeconfig, context, destinationContext: options.destinationContext };
    return await body({ client, namespace, appNamespace, home, signal: limit.signal }).finally(() =>
      connection.close(),
    );
  } catch (error) {
    const exitCode = error instanceof CommandFailure ? error.exitCode : errorCode;
    throw new CommandFailure(printable(messageOf(error)), exitCode);
  } finally {
    clearTimeout(timer);
  }
}
