import { isIP } from 'node:net';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { timingSafeEqual } from 'hono/utils/buffer';
import { ProblemError } from './problem.ts';
import type { Person } from '../../operate/installation.ts';

/** Decides who may use the console. */
export interface Gatekeeper {
  /** Its own checks and routes, which come before all others. */
  readonly routes: Hono;
  /** Whom an API request acts for; undefined for the owner of the kubeconfig. It throws for anyone else. */
  readonly admit: (context: Context) => Promise<Person | undefined>;
  /** May give a response, such as a redirect, to send instead of the page. */
  readonly beforePage?: (context: Context) => Promise<Response | undefined>;
}

const SELF = ["'self'"];
const NONE = ["'none'"];

/** The page loads nothing from elsewhere, runs no inline code, and cannot be framed. */
export function ownContentOnly(): MiddlewareHandler {
  return secureHeaders({
    strictTransportSecurity: false,
    xFrameOptions: 'DENY',
    contentSecurityPolicy: {
      defaultSrc: NONE,
      scriptSrc: SELF,
      styleSrc: SELF,
      fontSrc: SELF,
      imgSrc: SELF,
      connectSrc: SELF,
      baseUri: NONE,
      formAction: NONE,
      frameAncestors: NONE,
    },
  });
}

/** Prevents DNS rebinding: only IP addresses and our own host names are served. Any port is allowed, for tunnels. */
function ownSiteOnly(listenHost: string): MiddlewareHandler {
  return (context, next) => {
    const [host = '', origin] = [context.req.header('host'), context.req.header('origin')];
    const name = host
      .toLowerCase()
      .replace(/:\d+$/, '')
      .replace(/^\[(.*)\]$/, '$1');
    if (isIP(name) === 0 && name !== 'localhost' && name !== listenHost.toLowerCase())
      throw new ProblemError('forbidden', 'the console does not answer to this host name');
    if (origin !== undefined && origin !== `http://${host}`)
      throw new ProblemError('forbidden', 'the console answers no other site');
    return next();
  };
}

/** The token goes in a header, because a browser would send a cookie to every port of the host, another user's too. */
export function tokenGatekeeper(token: string, listenHost: string): Gatekeeper {
  return {
    routes: new Hono().use(ownSiteOnly(listenHost)),
    async admit(context) {
      if (await timingSafeEqual(context.req.header('authorization') ?? '', `Bearer ${token}`))
        return undefined;
      throw new ProblemError('locked', 'the token is missing or wrong: open the address that was printed');
    },
  };
}
