import { readFile } from 'node:fs/promises';
import { GoogleAuth } from 'google-auth-library';
import type { Send } from '../client.ts';
import { GOOGLE_SCOPES, googleKeyIn, googleKeyToken } from './google-key.ts';
import type { Token } from './oauth.ts';

/** A token for GKE, from Google's default credentials: a key, workload identity federation, or the metadata server. */
export async function gkeToken(send: Send): Promise<Token> {
  const file = process.env['GOOGLE_APPLICATION_CREDENTIALS'];
  const key = file ? googleKeyIn(await readFile(file, 'utf8')) : undefined;
  if (key !== undefined) return googleKeyToken(send, key);
  // Without a project ID, the library would look one up, with a call that needs more permissions.
  const client = await new GoogleAuth({ scopes: GOOGLE_SCOPES, projectId: 'unused' }).getClient();
  const { token } = await client.getAccessToken();
  if (!token) throw new Error('Google gave no access token');
  return { token, expiresAt: client.credentials.expiry_date ?? Date.now() + 300_000 };
}
