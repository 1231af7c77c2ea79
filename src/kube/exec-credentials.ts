import { basename, dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bufferFromFileOrString, type Cluster } from '@kubernetes/client-node';
import { z } from 'zod';
import { formatDuration } from '../formats/duration.ts';
import { InputError, messageOf } from '../messages/errors.ts';
import { describeIssues, flag, listOf, text } from '../model/schema.ts';
import { NotStartedError, ProgramTimeoutError, runProgram } from '../programs/run.ts';
import { UnreachableError } from './errors.ts';

const word = z.coerce.string();

const providerSchema = z.object({
  command: z.string(),
  args: listOf(word),
  env: listOf(z.object({ name: word, value: word })),
  apiVersion: text,
  installHint: text,
  provideClusterInfo: flag,
});

export type ExecProvider = z.infer<typeof providerSchema> & {
  /** The arguments for our built-in `argocd-k8s-auth`, which is used if `command` is not installed. */
  readonly ownArgs?: readonly string[];
};

export const CLOUD_PROGRAM = 'argocd-k8s-auth';
/** The build puts this script beside the worker's. */
const OWN_PROGRAM = fileURLToPath(new URL(`${CLOUD_PROGRAM}.js`, import.meta.url));

function isMissing(error: unknown): boolean {
  return error instanceof NotStartedError && error.code === 'ENOENT';
}

const answerSchema = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine((status) => Boolean(status.token || (status.clientCertificateData && status.clientKeyData))),
});

/** Parses a kubeconfig's `exec` block. A command that contains a slash is relative to the kubeconfig's folder. */
export function execProviderOf(fields: unknown, file: string): ExecProvider {
  const parsed = providerSchema.safeParse(fields);
  if (!parsed.success) throw new InputError(`${file}: exec: ${describeIssues(parsed.error)}`);
  const { command } = parsed.data;
  return { ...parsed.data, command: command.includes('/') ? resolve(dirname(file), command) : command };
}

function environmentOf(provider: ExecProvider, cluster: Cluster): NodeJS.ProcessEnv {
  const clusterInfo = {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'certificate-authority-data': bufferFromFileOrString(cluster.caFile, cluster.caData)?.toString('base64'),
    'proxy-url': cluster.proxyUrl,
  };
  return {
    ...process.env,
    ...Object.fromEntries((provider.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({
      apiVersion: provider.apiVersion || 'client.authentication.k8s.io/v1beta1',
      kind: 'ExecCredential',
      spec: { interactive: false, cluster: provider.provideClusterInfo ? clusterInfo : undefined },
    }),
  };
}

/**
 * Runs an exec credential plugin. The client library's version is not used: it has no timeout, does not set
 * `KUBERNETES_EXEC_INFO`, and puts the plugin's output, which may hold a credential, in its errors.
 */
export async function askProgram(
  provider: ExecProvider,
  cluster: Cluster,
  timeoutMs: number,
): Promise<z.infer<typeof answerSchema>['status']> {
  const failure = (what: string): UnreachableError =>
    new UnreachableError(`the credential program ${provider.command} ${what}`, 'CREDENTIALS');
  const options = { env: environmentOf(provider, cluster), timeoutMs, largestOutputMib: 1 };
  const { command, args = [], ownArgs = basename(command) === CLOUD_PROGRAM ? args : undefined } = provider;
  const running = runProgram(command, args, options).catch(async (error: unknown) => {
    if (!isMissing(error) || ownArgs === undefined) throw error;
    const own = await runProgram(process.execPath, [OWN_PROGRAM, ...ownArgs], options);
    if (own.ok) return own;
    // Our own program never prints a credential to stderr, so its error can be shown, unlike a third party's.
    const complaint = own.stderr.trim().split('\n').at(-1) || own.ending;
    throw new UnreachableError(
      `the cloud login (${CLOUD_PROGRAM} ${ownArgs[0]}) failed: ${complaint}`,
      'CREDENTIALS',
    );
  });
  const outcome = await running.catch((error: unknown) => {
    if (error instanceof UnreachableError) throw error;
    if (error instanceof ProgramTimeoutError) throw failure(`gave no answer in ${formatDuration(timeoutMs)}`);
    if (isMissing(error)) throw failure(`is not installed. ${provider.installHint ?? ''}`.trim());
    throw failure(`failed: ${messageOf(error)}`);
  });
  if (!outcome.ok) throw failure(`failed (${outcome.exitCode ?? outcome.ending}): run it by hand to see why`);
  try {
    return answerSchema.parse(JSON.parse(outcome.stdout.toString())).status;
  } catch {
    throw failure('did not print an ExecCredential with a token or a client certificate');
  }
}
