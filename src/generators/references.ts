import type { SecretRef } from '../model/applicationset-providers.ts';
import { InputError } from '../messages/errors.ts';
import { forLackOf } from '../messages/needs.ts';
import { Label } from '../model/names.ts';
import { type KubeObject, secretText } from '../model/object.ts';
import { fieldAt } from '../formats/fields.ts';
import type { Context } from './context.ts';

interface ConfigData {
  get(key: string): string | undefined;
  need(key: string): string;
}

export interface Login {
  readonly basicAuth?: { readonly username: string; readonly passwordRef: SecretRef };
  readonly bearerToken?: { readonly tokenRef: SecretRef };
}

function dataOf(subject: string, read: (key: string) => unknown): ConfigData {
  // Values are trimmed, because one from `--from-file` or a YAML block ends in a newline.
  const get = (key: string): string | undefined => {
    const value = read(key);
    return typeof value === 'string' ? value.trim() : undefined;
  };
  const need = (key: string): string => {
    const value = get(key);
    if (!value) throw new InputError(`${subject} has no ${key}`);
    return value;
  };
  return { get, need };
}

/** Reads a ConfigMap in `namespace`, which defaults to the controller's. */
export async function readConfigMap(
  { once, sources }: Context,
  name: string,
  namespace?: string,
): Promise<ConfigData> {
  const found = await once(['ConfigMap', name, namespace], () => sources.readConfigMap(name, namespace));
  if (found === undefined) throw forLackOf('cluster', new InputError(`ConfigMap ${name} does not exist`));
  return dataOf(`ConfigMap ${name}`, (key) => fieldAt(found, 'data', key));
}

/** Reads a Secret in `namespace`, which defaults to the controller's. */
export async function readSecret(
  { once, sources }: Context,
  name: string,
  namespace?: string,
): Promise<ConfigData & Pick<KubeObject, 'metadata'>> {
  const found = await once(['Secret', name, namespace], () => sources.readSecret(name, namespace));
  if (found === undefined) throw forLackOf('credentials', new InputError(`Secret ${name} does not exist`));
  return { ...dataOf(`Secret ${name}`, (key) => secretText(found, key)), metadata: found.metadata };
}

/**
 * Reads the token that a `tokenRef` names, in the set's namespace. Without a reference, it falls back to the
 * worker's environment variable `variable`, as Argo CD does.
 */
export async function readToken(
  context: Context,
  ref: SecretRef | undefined,
  variable?: string,
): Promise<string | undefined> {
  if (ref === undefined) return (variable && process.env[variable]?.trim()) || undefined;
  const secret = await readSecret(context, ref.secretName, context.set.metadata.namespace);
  if (context.sources.tokenRefStrictMode && secret.metadata.labels?.[Label.secretType] !== 'scm-creds') {
    throw new InputError(`Secret ${ref.secretName} needs the label ${Label.secretType}: scm-creds`);
  }
  return secret.need(ref.key);
}

/** The certificates that a `caRef` names, in the set's namespace. */
export async function readAuthority(
  context: Context,
  ref: { readonly configMapName: string; readonly key: string } | undefined,
): Promise<string | undefined> {
  return (
    ref && (await readConfigMap(context, ref.configMapName, context.set.metadata.namespace)).need(ref.key)
  );
}

/** The `Authorization` header for either of Bitbucket's ways to log in. Undefined if neither is given. */
export async function readLogin(
  context: Context,
  { basicAuth, bearerToken }: Login,
): Promise<string | undefined> {
  if (bearerToken) return `Bearer ${await readToken(context, bearerToken.tokenRef)}`;
  return basicAuth && basicLogin(basicAuth.username, await readToken(context, basicAuth.passwordRef));
}

export function basicLogin(user: string, password = ''): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}
