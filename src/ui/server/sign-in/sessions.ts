import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { digestOf } from '../../../formats/digest.ts';
import { Kind } from '../../../kube/kinds.ts';
import type { ObjectRef } from '../../../kube/types.ts';
import { type KubeObject, secretText } from '../../../model/object.ts';
import { BY_CLI, type Installation, type Person } from '../../../operate/installation.ts';
import { ProblemError } from '../problem.ts';
import { isUsableName } from './identity.ts';

const SESSION_LABEL = 'tiphys.io/console-session';
/** Sessions are cached for reads, so a sign-out at another replica takes this long to end them. */
const REMEMBER_MS = 2000;
const PATIENCE_MS = 4000;

const name = z.string().refine(isUsableName);
const sessionSchema = z.object({ username: name, groups: z.array(name), expiresAtMs: z.number() });
type StoredSession = z.infer<typeof sessionSchema>;

export interface Sessions {
  /** Gives the value of the cookie. */
  open(person: Person): Promise<string>;
  find(token: string, freshness: 'fresh' | 'recent'): Promise<Person | undefined>;
  close(token: string): Promise<void>;
}

function sessionIn(secret: KubeObject | undefined): StoredSession | undefined {
  try {
    const session = sessionSchema.parse(JSON.parse((secret && secretText(secret, 'session')) ?? ''));
    return session.expiresAtMs > Date.now() ? session : undefined;
  } catch {
    return undefined;
  }
}

/** A session is a Secret, so that all replicas know it and a sign-out ends it. It holds only a digest of its cookie. */
export function createSessions({ client, namespace }: Installation, lifetimeMs: number): Sessions {
  const refOf = (token: string): ObjectRef => ({
    ...Kind.secret,
    namespace,
    name: `tiphys-session-${digestOf(token)}`,
  });
  const remembered = new LRUCache<string, { session: StoredSession | undefined }>({
    max: 10_000,
    ttl: REMEMBER_MS,
    async fetchMethod(token) {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const secret = await client
        .scoped({ signal })
        .get(refOf(token))
        .catch((error: unknown) => {
          throw signal.aborted ? new ProblemError('unreachable', 'the API server does not answer') : error;
        });
      return { session: sessionIn(secret) };
    },
    ignoreFetchAbort: true,
  });

  async function removeExpired(): Promise<void> {
    for (const secret of await client.list(Kind.secret, { namespace, labelSelector: SESSION_LABEL }))
      if (sessionIn(secret) === undefined)
        await client.delete({ ...Kind.secret, namespace, name: secret.metadata.name });
  }

  return {
    async open(person) {
      const token = randomBytes(32).toString('base64url');
      const metadata = { namespace, name: refOf(token).name, labels: { [SESSION_LABEL]: 'true' } };
      const stringData = { session: JSON.stringify({ ...person, expiresAtMs: Date.now() + lifetimeMs }) };
      await client.create(
        { apiVersion: 'v1', kind: 'Secret', metadata, immutable: true, stringData },
        BY_CLI,
      );
      // An expired session grants nothing, so a failed clean-up can wait for the next sign-in.
      removeExpired().catch(() => undefined);
      return token;
    },
    async find(token, freshness) {
      const { session } = (await remembered.fetch(token, { forceRefresh: freshness === 'fresh' })) ?? {};
      if (session === undefined || session.expiresAtMs <= Date.now()) return undefined;
      return { username: session.username, groups: session.groups };
    },
    async close(token) {
      await client.delete(refOf(token));
      remembered.delete(token);
    },
  };
}
