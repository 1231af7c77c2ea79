import { realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { OpenIDConnectAuth } from '@kubernetes/client-node/dist/oidc_auth.js';
import { readKubeconfig, readKubeconfigText } from './kubeconfig-file.ts';
import type { Settings, Tokens } from './oidc-refresh.ts';

/**
 * Writes the new tokens into the kubeconfig: many issuers accept a refresh token only once, so kubectl needs the new
 * one. Only the token text is replaced, which preserves the file's formatting.
 */
function save(file: string, before: Settings, after: Settings): void {
  try {
    const path = realpathSync(file);
    let text = readKubeconfigText(path);
    for (const key of ['id-token', 'refresh-token']) {
      const [old, now = ''] = [before[key], after[key]];
      if (old) text = text.replaceAll(old, () => now);
    }
    const draft = `${path}.${process.pid}`;
    try {
      writeFileSync(draft, text, { mode: statSync(path).mode });
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  } catch {
    // The kubeconfig may be read-only. The new tokens then last only as long as this process.
  }
}

/** Returns a function that gives the user's ID token, and refreshes the token if it has expired. */
export function oidcTokens(
  name: string,
  file: string,
  timeoutMs: number,
): () => Promise<{ token: string; expiresAt: number }> {
  let saved: Settings = {};
  let held: Settings = {};
  return async () => {
    const provider = readKubeconfig(file).config.getUser(name)?.authProvider as
      { config?: Settings } | undefined;
    const inFile = provider?.config ?? {};
    // kubectl or a new login may have replaced the tokens in the file.
    if (JSON.stringify(inFile) !== JSON.stringify(saved)) held = saved = inFile;
    // The library refreshes only if there is an ID token, so give it a placeholder.
    const config: Record<string, string | undefined> = { ...held, 'id-token': held['id-token'] || 'none' };
    const request: { headers: Record<string, string> } = { headers: {} };
    const client = {
      refresh: async (token: string): Promise<Tokens> =>
        (await import('./oidc-refresh.ts')).refresh(held, token, timeoutMs),
    };
    await new OpenIDConnectAuth().applyAuthentication({ name, authProvider: { config } }, request, client);
    const token = config['id-token'] ?? '';
    if (request.headers['Authorization'] === undefined)
      throw new Error(
        'the OIDC token has expired, and refresh-token, client-id or idp-issuer-url is missing',
      );
    if (token !== held['id-token']) save(file, inFile, (held = config));
    return { token, expiresAt: OpenIDConnectAuth.expirationFromToken(token) * 1000 };
  };
}
