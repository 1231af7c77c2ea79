import { createPrivateKey } from 'node:crypto';
import { type JWTPayload, SignJWT } from 'jose';
import { InputError } from '../messages/errors.ts';

/** Signs a JSON Web Token with RS256. `keyName` identifies the key in the error message. */
export async function signJwt(claims: JWTPayload, privateKey: string, keyName: string): Promise<string> {
  try {
    return await new SignJWT(claims)
      .setProtectedHeader({ alg: 'RS256', typ: 'JWT' })
      .sign(createPrivateKey(privateKey));
  } catch {
    throw new InputError(`${keyName} is not a private key in PEM form, of RSA with 2048 bits or more`);
  }
}
