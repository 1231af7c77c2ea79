import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { User } from '@kubernetes/client-node';
import { textAt } from '../formats/fields.ts';
import { InputError } from '../messages/errors.ts';
import { type Endpoint, withTokenFile } from './endpoint.ts';
import { execProviderOf } from './exec-credentials.ts';
import { type KubeconfigFile, readKubeconfig } from './kubeconfig-file.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

function loginOf(
  found: User,
  { path, fields }: KubeconfigFile,
): Pick<Endpoint, 'user' | 'impersonate' | 'file'> {
  const more = fields.users?.find(({ name }) => name === found.name)?.user ?? {};
  const { 'as-uid': uid, 'as-groups': groups, 'as-user-extra': extra, tokenFile } = more;
  const as = found.impersonateUser;
  if (!as && (uid || groups?.length || extra))
    throw new InputError(
      `${path}: the user "${found.name}" has as-uid, as-groups or as-user-extra without as`,
    );
  const provider = textAt(found.authProvider, 'name');
  // kubectl has removed the gcp and azure providers, and the library would run a shell command for them.
  if (provider !== '' && provider !== 'oidc')
    throw new InputError(`the kubeconfig's auth-provider ${provider} is not supported: use an exec plugin`);
  const exec =
    found.exec && !found.token && !found.username && !tokenFile
      ? execProviderOf(found.exec, path)
      : undefined;
  const user = { ...found, exec };
  return {
    user: tokenFile ? withTokenFile(user, resolve(dirname(path), tokenFile)) : user,
    impersonate: as ? { user: as, uid, groups, extra } : undefined,
    file: path,
  };
}

/** Merges kubeconfig files as kubectl does: the first to define a name wins. The library would reject a duplicate. */
function endpointOfFiles(paths: readonly string[], contextName: string | undefined): Endpoint {
  const files = paths.map(readKubeconfig);
  const named = <Entry>(
    what: string,
    name: string,
    find: (file: KubeconfigFile) => Entry | null,
  ): [Entry, KubeconfigFile] => {
    for (const file of files) {
      const entry = find(file);
      if (entry !== null) return [entry, file];
    }
    throw new InputError(`${paths.join(', ')}: the kubeconfig has no ${what} named "${name}"`);
  };
  const current = contextName || files.map(({ config }) => config.getCurrentContext()).find(Boolean);
  if (!current) throw new InputError(`${paths.join(', ')}: the kubeconfig has no current-context`);
  const [context] = named('context', current, ({ config }) => config.getContextObject(current));
  const [cluster, { fields }] = named('cluster', context.cluster, ({ config }) =>
    config.getCluster(context.cluster),
  );
  const more = fields.clusters?.find(({ name }) => name === cluster.name)?.cluster;
  const login = context.user
    ? loginOf(...named('user', context.user, ({ config }) => config.getUser(context.user)))
    : { user: { name: 'anonymous' } };
  return { cluster, disableCompression: more?.['disable-compression'], ...login };
}

/** The cluster that this process runs in, with the pod's service account. Undefined outside a pod. */
export function podEndpoint(
  env: NodeJS.ProcessEnv = process.env,
  account = env['TIPHYS_SERVICE_ACCOUNT_DIR'] || SERVICE_ACCOUNT,
): Endpoint | undefined {
  const host = env['KUBERNETES_SERVICE_HOST'];
  if (!host || !existsSync(join(account, 'token'))) return undefined;
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${env['KUBERNETES_SERVICE_PORT'] ?? '443'}`;
  return {
    cluster: { name: 'in-cluster', server, caFile: join(account, 'ca.crt'), skipTLSVerify: false },
    user: withTokenFile({ name: 'service-account' }, join(account, 'token')),
  };
}

function candidateFiles(env: NodeJS.ProcessEnv): { candidates: string[]; isDefault: boolean } {
  const listed = (env['KUBECONFIG'] ?? '').split(delimiter).filter((entry) => entry !== '');
  const isDefault = listed.length === 0;
  return { candidates: isDefault ? [join(homedir(), '.kube', 'config')] : listed, isDefault };
}

/** From `path`, else `$KUBECONFIG`, else `~/.kube/config`, else the pod's service account. */
export function endpointOfKubeconfig(
  path: string | undefined,
  context: string | undefined,
  env: NodeJS.ProcessEnv = process.env,
): Endpoint {
  if (path) return endpointOfFiles([path], context);
  const { candidates, isDefault } = candidateFiles(env);
  const present = candidates.filter((candidate) => existsSync(candidate));
  if (present.length > 0) return endpointOfFiles(present, context);
  const pod = isDefault ? podEndpoint(env) : undefined;
  if (pod !== undefined) return pod;
  throw new InputError(`there is no kubeconfig at ${candidates.join(', ')}: name one with --kubeconfig`);
}

/** The contexts in `path`, or else in the default kubeconfig files, each with its cluster's server. */
export function contextsOfKubeconfig(
  path: string | undefined,
): { name: string; server: string; namespace?: string }[] {
  const paths = path ? [path] : candidateFiles(process.env).candidates;
  const configs = paths.filter((candidate) => existsSync(candidate)).map((it) => readKubeconfig(it).config);
  const clusters = configs.flatMap((config) => config.getClusters());
  return configs
    .flatMap((config) => config.getContexts())
    .filter(({ name }, index, all) => all.findIndex((other) => other.name === name) === index)
    .map(({ name, cluster, namespace }) => ({
      name,
      namespace,
      server: clusters.find((it) => it.name === cluster)?.server ?? '',
    }));
}
