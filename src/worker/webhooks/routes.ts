import { createHash, timingSafeEqual } from 'node:crypto';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { Dependencies } from '../../engine/context.ts';
import { messageOf } from '../../messages/errors.ts';
import { sharedRead } from '../../state/shared-read.ts';
import type { RepositoryEvent } from './events.ts';
import { PROVIDERS, type Secret } from './providers.ts';
import { readWebhookSecrets } from './secrets.ts';

/** GitHub sends nothing larger. */
const LARGEST_BODY_MIB = 25;

function isSame(a: string, b: string): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hash(a), hash(b));
}

function parse(body: Buffer, contentType = ''): unknown {
  const text = body.toString();
  try {
    return JSON.parse(
      contentType.includes('x-www-form-urlencoded') ? (new URLSearchParams(text).get('payload') ?? '') : text,
    );
  } catch {
    return undefined;
  }
}

/**
 * Serves `POST /api/webhook`. `onEvent` returns the names of what it woke, or undefined while the worker is
 * not ready.
 */
export function webhookRoutes(
  dependencies: Pick<Dependencies, 'home' | 'namespace' | 'logger'>,
  onEvent: (event: RepositoryEvent, reason: string) => Promise<readonly string[]> | undefined,
): Hono {
  const secrets = sharedRead(() => readWebhookSecrets(dependencies));
  const limit = bodyLimit({
    maxSize: LARGEST_BODY_MIB * 1024 * 1024,
    onError: (context) => context.text(`the body is larger than ${LARGEST_BODY_MIB} MiB\n`, 413),
  });
  return new Hono()
    .post('/api/webhook', limit, async (context) => {
      const header = (name: string): string | undefined => context.req.header(name);
      const provider = PROVIDERS.find((each) => header(each.header) !== undefined);
      if (provider === undefined)
        return context.text(
          `not an event of ${PROVIDERS.map(({ name }) => name)
            .toSorted()
            .join(', ')}\n`,
          400,
        );
      const raw = Buffer.from(await context.req.arrayBuffer());
      const known = await secrets.fresh();
      const secret: Secret = (...keys) => known.get(keys.find((key) => known.has(key)) ?? '');
      const proof = provider.proofOf(secret, raw);
      // If any secret is set, every provider must authenticate. Otherwise a sender could pose as a provider
      // that has no secret.
      if (known.size > 0 && !(proof && isSame(header(provider.proofHeader) ?? '', proof)))
        return context.text(
          `${provider.proofHeader} does not match ${provider.secretKey} of argocd-secret\n`,
          401,
        );

      const body = parse(raw, header('content-type'));
      const type = (provider.eventOf ? provider.eventOf(header, body) : header(provider.header)) ?? '';
      const event = Object.hasOwn(provider.readers, type) ? provider.readers[type]?.(body) : 'irrelevant';
      if (event === 'irrelevant') return context.json({ woken: 0 });
      if (event === undefined) return context.text(`the body is not a ${type} event in JSON\n`, 400);
      const what = event.kind === 'push' ? `push to ${event.refs.join(', ').slice(0, 100)}` : 'pull request';
      const woken = await onEvent(event, `a ${provider.name} ${what}`);
      if (woken === undefined) return context.text('the worker is not ready\n', 503);
      dependencies.logger.info(
        { provider: provider.name, woken: woken.slice(0, 20), count: woken.length },
        'webhook',
      );
      return context.json({ woken: woken.length });
    })
    .onError((error, context) => {
      dependencies.logger.warn({ error: messageOf(error) }, 'a webhook failed');
      return context.text('the cluster cannot be reached\n', 503);
    });
}
