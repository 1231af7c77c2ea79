import { type Context, Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { CookieOptions } from 'hono/utils/cookie';
import { InputError } from '../../../messages/errors.ts';
import type { Installation } from '../../../operate/installation.ts';
import type { Gatekeeper } from '../guard.ts';
import { ProblemError, problemOf } from '../problem.ts';
import { connectProvider, type ProviderOptions } from './provider.ts';
import { createSessions } from './sessions.ts';

const SESSION = 'tiphys-session';
const CALLBACK = '/auth/callback';
const SIGN_IN_WITHIN_S = 600;
/** A cookie holds 4 KB. */
const LONGEST_RETURN_PATH = 1500;

export interface SignInOptions extends ProviderOptions {
  /** The origin that browsers use. A proxy may end TLS and change the host name on the way here. */
  readonly publicUrl: string;
  readonly sessionLifetime: number;
}

/** Admits the users that the OpenID provider authenticates. */
export async function signInGatekeeper(
  installation: Installation,
  options: SignInOptions,
): Promise<Gatekeeper> {
  const { origin, protocol } = new URL(options.publicUrl);
  const provider = await connectProvider(options, origin + CALLBACK);
  const sessions = createSessions(installation, options.sessionLifetime);
  // With the prefix `__Host-`, a cookie is sent only over TLS, and no other host of the domain can set it.
  const prefix = protocol === 'https:' ? 'host' : undefined;
  const cookie: CookieOptions = {
    path: '/',
    httpOnly: true,
    sameSite: 'Lax',
    secure: prefix !== undefined,
    prefix,
  };

  async function begin(context: Context, path: string): Promise<Response> {
    const { url, challenge } = await provider.begin();
    const next = path.startsWith('/') && path.length <= LONGEST_RETURN_PATH ? path : '/';
    const pending = new URLSearchParams({
      nonce: challenge.nonce,
      verifier: challenge.verifier,
      next,
    }).toString();
    // One cookie for each sign-in, so that several tabs can sign in at once.
    setCookie(context, `tiphys-sign-in-${challenge.state}`, pending, { ...cookie, maxAge: SIGN_IN_WITHIN_S });
    return context.redirect(url.href);
  }

  async function finish(context: Context): Promise<Response> {
    const state = context.req.query('state') ?? '';
    const pending = /^[\w-]+$/.test(state) && deleteCookie(context, `tiphys-sign-in-${state}`, cookie);
    if (!pending)
      throw new InputError('this sign-in was not begun in this browser, or took more than 10 minutes');
    const { nonce = '', verifier = '', next = '/' } = Object.fromEntries(new URLSearchParams(pending));
    const callback = new URL(CALLBACK + new URL(context.req.url).search, origin);
    const token = await sessions.open(await provider.finish(callback, { state, nonce, verifier }));
    setCookie(context, SESSION, token, { ...cookie, maxAge: Math.ceil(options.sessionLifetime / 1000) });
    return context.redirect(new URL(origin + (next.startsWith('/') ? next : '/')).href);
  }

  const personOf: Gatekeeper['admit'] = async (context) => {
    const token = getCookie(context, SESSION, prefix);
    const person = token && (await sessions.find(token, context.req.method === 'GET' ? 'recent' : 'fresh'));
    if (person) return person;
    throw new ProblemError('signed-out', 'you are not signed in');
  };

  const routes = new Hono()
    .use((context, next) => {
      // Prevents CSRF: a browser sends the cookie with other sites' requests too, but sets Origin on every write.
      const from = context.req.header('origin');
      if (from !== origin && (from !== undefined || !['GET', 'HEAD'].includes(context.req.method)))
        throw new ProblemError('forbidden', `the console answers only its own page at ${origin}`);
      return next();
    })
    .get('/auth/sign-in', (context) => begin(context, context.req.query('next') ?? '/'))
    .get(CALLBACK, (context) =>
      finish(context).catch((error: unknown) =>
        context.text(
          `Signing in failed: ${problemOf(error).message}.\n\nOpen ${origin} to try again.\n`,
          403,
        ),
      ),
    )
    .post('/api/sign-out', async (context) => {
      const token = getCookie(context, SESSION, prefix);
      if (token) await sessions.close(token);
      deleteCookie(context, SESSION, cookie);
      return context.json({});
    });
  return {
    routes,
    admit: personOf,
    async beforePage(context) {
      const isOut = await personOf(context).then(
        () => false,
        (error: unknown) => problemOf(error).kind === 'signed-out',
      );
      const { pathname, search } = new URL(context.req.url);
      // Redirect to the public address first, so that the cookie is set for the host that the provider sends the browser back to.
      const query = new URLSearchParams({ next: pathname + search }).toString();
      return isOut ? context.redirect(`${origin}/auth/sign-in?${query}`) : undefined;
    },
  };
}
