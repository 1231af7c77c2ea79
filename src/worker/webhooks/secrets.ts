import type { Dependencies } from '../../engine/context.ts';
import { Kind } from '../../kube/kinds.ts';
import { secretText } from '../../model/object.ts';

const OWN_SECRET = 'argocd-secret';
const REFERENCE = /^\$(?:([a-z0-9.-]+):)?([\w.-]+)$/;

/**
 * Reads the `webhook.*` keys of `argocd-secret`. A value may refer to another key as `$KEY`, or to another
 * Secret as `$NAME:KEY`. References are often public in Git, so a dangling one becomes undefined and is never
 * used as the secret itself.
 */
export async function readWebhookSecrets({
  home,
  namespace,
  logger,
}: Pick<Dependencies, 'home' | 'namespace' | 'logger'>): Promise<ReadonlyMap<string, string | undefined>> {
  const own = await home.get({ ...Kind.secret, namespace, name: OWN_SECRET });

  async function resolve(key: string, value: string): Promise<string | undefined> {
    const [, name, field] = REFERENCE.exec(value) ?? [];
    if (field === undefined) return value;
    const holder = name === undefined ? own : await home.get({ ...Kind.secret, namespace, name });
    const found = holder && secretText(holder, field)?.trim();
    if (found && !REFERENCE.test(found)) return found;
    logger.warn(
      { key },
      `a key of ${OWN_SECRET} refers to a value that does not exist, so that provider's webhooks are refused`,
    );
    return undefined;
  }

  const secrets = new Map<string, string | undefined>();
  for (const key of Object.keys(own?.['data'] ?? {}).filter((name) => name.startsWith('webhook.'))) {
    const value = own && secretText(own, key)?.trim();
    if (value) secrets.set(key, await resolve(key, value));
  }
  return secrets;
}
