import { fieldAt, textAt } from '../formats/fields.ts';
import { type Answer, jsonOf } from './answer.ts';
import { signJwt } from './jwt.ts';

export interface GitHubApp {
  readonly id: string;
  readonly privateKey: string;
  /** Where the key came from, for error messages. */
  readonly keyName: string;
  /**
   * The installation's ID, or the API path of the repository or account that it is on, such as `['repos', owner,
   * name]`.
   */
  readonly installation: string | readonly string[];
}

/** Makes one request to GitHub's API, with the caller's proxy and certificates, and throws unless it succeeds. */
export type AskGitHub = (method: 'GET' | 'POST', segments: readonly string[], jwt: string) => Promise<Answer>;

/** Requests a new installation token for a GitHub App. */
export async function issueAppToken(
  { id, privateKey, keyName, installation }: GitHubApp,
  ask: AskGitHub,
): Promise<{ readonly token: string; readonly expiresAt: number }> {
  // GitHub accepts a JWT that expires within ten minutes, and advises backdating it by a minute for clock drift.
  const now = Math.floor(Date.now() / 1000);
  const jwt = await signJwt({ iat: now - 60, exp: now + 540, iss: id }, privateKey, keyName);
  const installationId =
    typeof installation === 'string'
      ? installation
      : String(fieldAt(jsonOf(await ask('GET', [...installation, 'installation'], jwt)), 'id'));
  const answer = await ask('POST', ['app', 'installations', installationId, 'access_tokens'], jwt);
  const issued = jsonOf(answer);
  const token = textAt(issued, 'token');
  if (token === '') throw new Error(`${answer.place} gave no token`);
  return { token, expiresAt: Date.parse(textAt(issued, 'expires_at')) || 0 };
}
