import { z } from 'zod';
import { InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import { type Answer, describeAnswer, isSuccess, jsonOf } from '../answer.ts';
import type { HttpRequest, Send } from '../client.ts';
import { parseUrl } from '../url.ts';

export interface Token {
  readonly token: string;
  readonly expiresAt: number;
}

const grantSchema = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number().catch(300) });

export function formOf(fields: Readonly<Record<string, string>>): HttpRequest {
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  return { method: 'POST', headers, body: new URLSearchParams(fields).toString() };
}

/** Parses a token endpoint's answer. For an error, only its codes are quoted, since its text might echo a secret. */
export function tokenIn(answer: Answer): Token {
  if (!isSuccess(answer)) {
    const codes =
      /"error"\s*:\s*"([a-z_]+)"(?:.*?(AADSTS\d+))?/s.exec(answer.body.toString())?.slice(1) ?? [];
    const message = [describeAnswer(answer), ...codes].filter(Boolean).join(': ');
    const isRefusal = [400, 401, 403].includes(answer.status);
    throw isRefusal
      ? forLackOf('credentials', new InputError(message))
      : forLackOf('network', new Error(message));
  }
  const grant = grantSchema.safeParse(jsonOf(answer)).data;
  if (grant === undefined) throw new Error(`${answer.place} gave no access token`);
  return { token: grant.access_token, expiresAt: Date.now() + grant.expires_in * 1000 };
}

export async function requestToken(
  send: Send,
  url: string,
  fields: Readonly<Record<string, string>>,
): Promise<Token> {
  return tokenIn(await send(parseUrl(url), formOf(fields)));
}
