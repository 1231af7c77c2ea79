import type { User } from '@kubernetes/client-node';
import { z } from 'zod';
import { InputError } from '../messages/errors.ts';
import { IN_CLUSTER } from '../model/names.ts';
import { type KubeObject, secretText } from '../model/object.ts';
import { describeIssues, flag, text, textMap, texts } from '../model/schema.ts';
import { withoutNulls } from '../formats/without-nulls.ts';
import { clusterInfoOf } from './cluster-secret.ts';
import type { Endpoint } from './endpoint.ts';
import type { ExecProvider } from './exec-credentials.ts';

/** Go matches JSON field names case-insensitively, so real Secrets contain spellings like `roleArn` and `proxyURL`. */
function anyCase<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  const spelling = new Map(Object.keys(shape).map((key) => [key.toLowerCase(), key]));
  return z.preprocess((value) => {
    if (typeof value !== 'object' || value === null) return value;
    const fields = Object.entries(value);
    return Object.fromEntries(fields.map(([key, item]) => [spelling.get(key.toLowerCase()) ?? key, item]));
  }, z.object(shape));
}

const configSchema = anyCase({
  username: text,
  password: text,
  bearerToken: text,
  proxyUrl: text,
  disableCompression: flag,
  tlsClientConfig: anyCase({
    insecure: flag,
    serverName: text,
    caData: text,
    certData: text,
    keyData: text,
  }).optional(),
  awsAuthConfig: anyCase({ clusterName: z.string(), roleARN: text, profile: text }).optional(),
  execProviderConfig: anyCase({
    command: z.string(),
    args: texts,
    env: textMap,
    apiVersion: text,
    installHint: text,
  }).optional(),
});

type ClusterConfig = z.infer<typeof configSchema>;

function configOf(secret: KubeObject): ClusterConfig {
  const where = `cluster Secret ${secret.metadata.name}: config`;
  let value: unknown;
  try {
    value = JSON.parse(secretText(secret, 'config')?.trim() || '{}');
  } catch {
    // The parser's message is dropped, because it quotes the text, which holds credentials.
    throw new InputError(`${where} is not valid JSON`);
  }
  const parsed = configSchema.safeParse(withoutNulls(value ?? {}));
  if (!parsed.success) throw new InputError(`${where}: ${describeIssues(parsed.error)}`);
  return parsed.data;
}

function programOf(config: ClusterConfig): ExecProvider | undefined {
  const { awsAuthConfig: aws, execProviderConfig: exec } = config;
  if (aws !== undefined) {
    const flags = [
      `--cluster-name=${aws.clusterName}`,
      ...(aws.roleARN ? [`--role-arn=${aws.roleARN}`] : []),
      ...(aws.profile ? [`--profile=${aws.profile}`] : []),
    ];
    return {
      command: 'aws',
      args: ['eks', 'get-token', '--output=json', ...flags],
      ownArgs: ['aws', ...flags],
    };
  }
  return exec && { ...exec, env: Object.entries(exec.env ?? {}).map(([name, value]) => ({ name, value })) };
}

function loginOf({ bearerToken, username, password = '' }: ClusterConfig): User {
  return { name: 'secret', token: bearerToken, username, password };
}

/**
 * The endpoint that one of Argo CD's cluster Secrets describes. `home` is used for `https://kubernetes.default.svc`.
 */
export function endpointOfClusterSecret(secret: KubeObject, home: () => Endpoint): Endpoint {
  const { server } = clusterInfoOf(secret);
  const config = configOf(secret);
  if (server === IN_CLUSTER.server) {
    if (!config.bearerToken && !config.username) return home();
    // Use only the Secret's login. Our own client certificate would take precedence over it, and has wider rights.
    return { cluster: home().cluster, user: loginOf(config) };
  }
  const { caData, certData, keyData, insecure = false, serverName } = config.tlsClientConfig ?? {};
  const exec = programOf(config);
  return {
    cluster: {
      name: 'secret',
      server,
      caData,
      skipTLSVerify: insecure,
      tlsServerName: serverName,
      proxyUrl: config.proxyUrl,
    },
    user: { ...loginOf(exec ? {} : config), certData, keyData, exec },
    disableCompression: config.disableCompression,
  };
}
