import { type Command, InvalidArgumentError } from 'commander';
import { InputError } from '../messages/errors.ts';
import type { SignInOptions } from '../ui/server/sign-in/routes.ts';
import { setting } from './options.ts';
import { timeoutMs } from './values.ts';

const HOUR_MS = 3_600_000;
const LONGEST_SESSION_MS = 30 * 24 * HOUR_MS;

export const LOOPBACK_NAME = /^(?:localhost|127(?:\.\d+){3}|\[?::1\]?)$/i;

export type SignInFlags = Partial<SignInOptions>;

function secureUrl(value: string): string {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (url?.protocol === 'https:' || (url?.protocol === 'http:' && LOOPBACK_NAME.test(url.hostname)))
    return value;
  throw new InvalidArgumentError('It must be an https:// URL, or http:// on loopback.');
}

function publicOrigin(value: string): string {
  const { href, origin } = new URL(secureUrl(value));
  if (href === `${origin}/`) return origin;
  throw new InvalidArgumentError('It must have no path: the console needs a host name of its own.');
}

function lifetime(value: string): number {
  const ms = timeoutMs(value);
  if (ms >= 1000 && ms <= LONGEST_SESSION_MS) return ms;
  throw new InvalidArgumentError('It must be from 1s to 720h.');
}

/** Accepts an empty value, because Docker Compose passes an unset variable as an empty one. */
const orNone = (parse: (value: string) => string) => (value: string) => (value === '' ? '' : parse(value));

/** Adds the three flags that turn sign-in on. */
export function withSignInAddresses(command: Command): Command {
  return command
    .addOption(
      setting('--oidc-issuer <url>', 'let people sign in at this OpenID provider').argParser(
        orNone(secureUrl),
      ),
    )
    .addOption(setting('--oidc-client-id <id>', "the console's client ID at that provider"))
    .addOption(
      setting('--public-url <url>', 'the address that browsers use').argParser(orNone(publicOrigin)),
    );
}

export function withSignInOptions(command: Command): Command {
  return withSignInAddresses(command)
    .addOption(
      setting('--oidc-client-secret <secret>', 'for a confidential client; prefer the environment variable'),
    )
    .addOption(
      setting(
        '--oidc-scopes <scopes>',
        'the scopes to request (default: openid email profile, and groups if it is offered)',
      ),
    )
    .addOption(
      setting('--oidc-username-claim <claim>', 'the claim to use as the Kubernetes user name').default(
        'email',
      ),
    )
    .addOption(
      setting('--oidc-groups-claim <claim>', 'the claim to use as the Kubernetes groups').default('groups'),
    )
    .addOption(setting('--oidc-prefix <text>', 'a prefix for the user name and each group, such as oidc:'))
    .addOption(
      setting('--session-lifetime <duration>', 'how long a sign-in lasts')
        .argParser(lifetime)
        .default(8 * HOUR_MS, '8h'),
    );
}

export function requireSignInAddresses({ oidcIssuer, oidcClientId, publicUrl }: SignInFlags): void {
  const flags = { '--oidc-issuer': oidcIssuer, '--oidc-client-id': oidcClientId, '--public-url': publicUrl };
  const missing = Object.entries(flags).flatMap(([flag, value]) => (value ? [] : [flag]));
  if (missing.length > 0) throw new InputError(`sign-in needs ${missing.join(' and ')}`);
}

/** Undefined if sign-in is off. */
export function signInOptionsOf(flags: SignInFlags): SignInOptions | undefined {
  if (!flags.oidcIssuer && !flags.oidcClientId && !flags.publicUrl) return undefined;
  requireSignInAddresses(flags);
  return flags as SignInOptions;
}
