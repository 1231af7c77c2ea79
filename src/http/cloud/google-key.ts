import { z } from 'zod';
import type { Send } from '../client.ts';
import { signJwt } from '../jwt.ts';
import { requestToken, type Token } from './oauth.ts';

/**
 * With `userinfo.email`, GKE identifies the account by its email address, which RBAC bindings use, and not by a number.
 */
export const GOOGLE_SCOPES = ['cloud-platform', 'userinfo.email'].map(
  (name) => `https://www.googleapis.com/auth/${name}`,
);

const keySchema = z.object({
  type: z.literal('service_account').optional(),
  client_email: z.string(),
  private_key: z.string(),
  token_uri: z.string().default('https://oauth2.googleapis.com/token'),
});

export type GoogleKey = z.infer<typeof keySchema>;

/** Undefined unless the text is the JSON key of a service account. */
export function googleKeyIn(text: string): GoogleKey | undefined {
  try {
    return keySchema.parse(JSON.parse(text.trim()));
  } catch {
    return undefined;
  }
}

/**
 * Exchanges a service account key for a token. Google's Node library is not used because it ignores the key's
 * `token_uri`, which private endpoints need and Google's Go library honours.
 */
export async function googleKeyToken(send: Send, key: GoogleKey): Promise<Token> {
  const now = Math.floor(Date.now() / 1000);
  const claims = {
    iss: key.client_email,
    scope: GOOGLE_SCOPES.join(' '),
    aud: key.token_uri,
    iat: now - 10,
    exp: now + 3000,
  };
  return requestToken(send, key.token_uri, {
    grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
    assertion: await signJwt(claims, key.private_key, `the private_key of ${key.client_email}`),
  });
}
