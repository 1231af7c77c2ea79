/**
 * Stand-ins on loopback for AWS's STS, Google's token and metadata servers, and Entra ID, after their makers' API
 * references. `env` leads each SDK here and switches its search for a metadata server off. It also names the stand-in
 * as the proxy, so that a request for any other host ends here, refused.
 */
import { createHash, createHmac, createVerify, generateKeyPairSync, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { decodeProtectedHeader, jwtVerify } from 'jose';
import { writeFiles } from './git.ts';
import { temporaryFolder } from './servers.ts';

export const POD_TOKEN = 'token-of-the-pod';
const sha256 = (data: string) => createHash('sha256').update(data).digest('hex');

/** Checks an EKS token as the cluster would, by Signature Version 4, and gives the key that signed it. */
export function signerOfEksToken(token: string, cluster: string) {
  const url = new URL(Buffer.from(token.replace(/^k8s-aws-v1\./, ''), 'base64url').toString());
  const field = (name: string) => url.searchParams.get(name) ?? '';
  const [key, ...scope] = field('X-Amz-Credential').split('/');
  const query = [...url.searchParams]
    .filter(([name]) => name !== 'X-Amz-Signature')
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  const headers = `host:${url.host}\nx-k8s-aws-id:${cluster}\n`;
  const request = ['GET', '/', query.toSorted().join('&'), headers, 'host;x-k8s-aws-id', sha256('')].join(
    '\n',
  );
  const signed = ['AWS4-HMAC-SHA256', field('X-Amz-Date'), scope.join('/'), sha256(request)].join('\n');
  const signature = [...scope, signed].reduce(
    (secret, part) => createHmac('sha256', secret).update(part).digest(),
    Buffer.from(`AWS4secret-of-${key}`),
  );
  const isValid =
    signature.toString('hex') === field('X-Amz-Signature') && field('Action') === 'GetCallerIdentity';
  return isValid ? `${key} in ${scope[1]}` : undefined;
}

export async function startClouds() {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const requests: string[] = [];
  const grant = (token: string) =>
    JSON.stringify({ access_token: token, token_type: 'Bearer', expires_in: 3599 });

  function sts(form: Record<string, string>, authorization = '') {
    const { Action, RoleArn = '', WebIdentityToken } = form;
    if (Action === 'AssumeRole' ? !authorization.includes('Credential=pod/') : WebIdentityToken !== POD_TOKEN)
      return undefined;
    const key = RoleArn.split('/').at(-1);
    const expiry = new Date(Date.now() + 3_600_000).toISOString();
    const credentials = `<AccessKeyId>${key}</AccessKeyId><SecretAccessKey>secret-of-${key}</SecretAccessKey><SessionToken>a+b/c=</SessionToken><Expiration>${expiry}</Expiration>`;
    return `<${Action}Response><${Action}Result><Credentials>${credentials}</Credentials></${Action}Result></${Action}Response>`;
  }

  /** The certificates that are registered for the service principal `sp`. */
  const registered: string[] = [];
  async function isSignedByPrincipal(assertion = '') {
    const thumbprint = decodeProtectedHeader(assertion)['x5t#S256'];
    const certificate = registered
      .map((pem) => new X509Certificate(pem))
      .find(({ raw }) => createHash('sha256').update(raw).digest('base64url') === thumbprint);
    await jwtVerify(assertion, certificate!.publicKey, {
      algorithms: ['PS256'],
      issuer: 'sp',
      subject: 'sp',
      audience: `${url}/tenant/oauth2/v2.0/token`,
      requiredClaims: ['jti', 'nbf', 'exp'],
    });
    return true;
  }

  async function answer(
    { pathname, searchParams }: URL,
    form: Record<string, string>,
    headers: Record<string, any>,
  ) {
    if (pathname === '/') return sts(form, headers['authorization']);
    if (pathname.endsWith('/service-accounts/default/token') && headers['metadata-flavor'] === 'Google')
      return grant('google-pod');
    if (pathname === '/metadata/identity/oauth2/token' && headers['metadata'] === 'true')
      return grant(`node-${searchParams.get('resource')}`);
    if (
      pathname === '/google/token' &&
      form['grant_type'] === 'urn:ietf:params:oauth:grant-type:jwt-bearer'
    ) {
      const [head, claims, signature] = form['assertion']!.split('.') as [string, string, string];
      const isSigned = createVerify('RSA-SHA256')
        .update(`${head}.${claims}`)
        .verify(publicKey, signature, 'base64url');
      return isSigned
        ? grant(`google-${JSON.parse(Buffer.from(claims, 'base64url').toString()).iss}`)
        : undefined;
    }
    if (pathname !== '/tenant/oauth2/v2.0/token' || form['grant_type'] !== 'client_credentials')
      return undefined;
    const isProven =
      form['client_assertion'] === POD_TOKEN ||
      form['client_secret'] === 'right&secret' ||
      (await isSignedByPrincipal(form['client_assertion']).catch(() => false));
    return isProven ? grant(`${form['client_id']}-${form['scope']}`) : undefined;
  }

  const server = createServer((request, response) => {
    void text(request).then(async (body) => {
      requests.push(request.url!);
      const found = await answer(
        new URL(request.url!, url),
        Object.fromEntries(new URLSearchParams(body)),
        request.headers,
      );
      response.writeHead(found ? 200 : 401, {
        'metadata-flavor': 'Google',
        'content-type': 'application/json',
      });
      response.end(
        found ?? JSON.stringify({ error: 'invalid_client', error_description: `AADSTS7000215: ${body}` }),
      );
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as any).port}`;
  const url = `http://${host}`;
  const dir = temporaryFolder('cloud');
  const googleKey = JSON.stringify({
    type: 'service_account',
    client_email: 'deploy@example.com',
    private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    token_uri: `${url}/google/token`,
  });
  writeFiles(dir, { token: POD_TOKEN, 'google.json': googleKey });
  const env = {
    HOME: dir,
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    NO_PROXY: '127.0.0.1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ENDPOINT_URL_STS: url,
    AWS_REGION: 'eu-west-1',
    AWS_ROLE_ARN: 'arn:aws:iam::111122223333:role/pod',
    AWS_WEB_IDENTITY_TOKEN_FILE: join(dir, 'token'),
    GCE_METADATA_HOST: host,
    METADATA_SERVER_DETECTION: 'assume-present',
    AZURE_POD_IDENTITY_AUTHORITY_HOST: url,
    AZURE_AUTHORITY_HOST: `${url}/`,
    AZURE_TENANT_ID: 'tenant',
    AZURE_CLIENT_ID: 'pod',
    AZURE_FEDERATED_TOKEN_FILE: join(dir, 'token'),
  };
  return {
    url,
    env,
    requests,
    registered,
    googleKey,
    googleKeyFile: join(dir, 'google.json'),
    close: () => server.close().closeAllConnections(),
  };
}
