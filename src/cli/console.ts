import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { clientFromKubeconfig } from '../kube/connect.ts';
import { createAuditCache } from '../operate/audit/cache.ts';
import type { Installation } from '../operate/installation.ts';
import { consoleRoutes } from '../ui/server/console.ts';
import { tokenGatekeeper } from '../ui/server/guard.ts';
import { type Address, serve } from '../worker/http/server.ts';
import type { StoryOptions } from './app/runs.ts';
import { consoleTools } from './console-tools.ts';
import type { OperatingOptions } from './operating.ts';
import { type SignInFlags, signInOptionsOf } from './sign-in-options.ts';

export interface ConsoleFlags extends OperatingOptions, StoryOptions, SignInFlags {
  readonly listen: Address;
  readonly pluginDir?: string;
}

/**
 * Serves the console until the signal aborts, and returns the URL to open. Without sign-in, the URL includes an
 * access token.
 */
export async function startConsole(flags: ConsoleFlags, signal: AbortSignal): Promise<string> {
  const { kubeconfig, context, namespace, appNamespace, listen } = flags;
  const signIn = signInOptionsOf(flags);
  const connection = clientFromKubeconfig(kubeconfig, { context });
  signal.addEventListener('abort', () => void connection.close());
  const installation: Installation = {
    client: connection.scoped({ signal }),
    namespace,
    appNamespace,
    home: { kubeconfig, context },
    destinations: new Map(),
    auditCache: createAuditCache(),
    signal,
  };
  const token = randomBytes(24).toString('base64url');
  const gatekeeper = signIn
    ? await (await import('../ui/server/sign-in/routes.ts')).signInGatekeeper(installation, signIn)
    : tokenGatekeeper(token, listen.host);
  const assets = fileURLToPath(new URL('console', import.meta.url));
  const routes = consoleRoutes({ toolsFor: consoleTools(installation, flags), gatekeeper, assets });
  const address = await serve(routes, listen, signal);
  return (
    signIn?.publicUrl ?? `http://${address.replace(/^(?:0\.0\.0\.0|\[::\]):/, 'localhost:')}/?token=${token}`
  );
}
