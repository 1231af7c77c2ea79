import { createHash, createPrivateKey, randomUUID, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { SignJWT } from 'jose';
import { InputError } from '../../messages/errors.ts';

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Node can hand a PKCS #12 file to TLS, but cannot read the key in it. */
async function pemOfPfx(pfx: Buffer, password: string): Promise<string> {
  const { asn1, pkcs12, pki } = (await import('node-forge')).default;
  return pkcs12
    .pkcs12FromAsn1(asn1.fromDer(pfx.toString('binary')), password)
    .safeContents.flatMap(({ safeBags }) => safeBags)
    .map(({ key, cert }) => (key ? pki.privateKeyToPem(key) : cert ? pki.certificateToPem(cert) : ''))
    .join('');
}

/**
 * Proves a service principal's identity to the token endpoint `audience`, as Entra ID's page "Certificate credentials"
 * describes. As for kubelogin, a file that ends in `.pfx` is PKCS #12, and any other is PEM with the key and certificate.
 */
export async function certificateAssertion(
  file: string,
  password: string,
  client: string,
  audience: string,
): Promise<string> {
  const content = await readFile(file);
  try {
    const pem = file.endsWith('.pfx') ? await pemOfPfx(content, password) : content.toString();
    const key = createPrivateKey(pem);
    const chain = (pem.match(CERTIFICATE) ?? []).map((text) => new X509Certificate(text));
    const { raw } = chain.find((certificate) => certificate.checkPrivateKey(key)) as X509Certificate;
    const thumbprint = createHash('sha256').update(raw).digest('base64url');
    return await new SignJWT({ iss: client, sub: client, aud: audience, jti: randomUUID() })
      .setProtectedHeader({ alg: 'PS256', typ: 'JWT', 'x5t#S256': thumbprint, x5c: [raw.toString('base64')] })
      .setIssuedAt()
      .setNotBefore('0s')
      .setExpirationTime('10m')
      .sign(key);
  } catch {
    throw new InputError(
      `${file} must hold an RSA key and its certificate, as PEM or as a .pfx file that AZURE_CLIENT_CERTIFICATE_PASSWORD opens`,
    );
  }
}
