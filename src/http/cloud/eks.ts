import {
  AssumeRoleCommand,
  GetCallerIdentityCommand,
  STSClient,
  type STSClientConfig,
} from '@aws-sdk/client-sts';
import type { Send } from '../client.ts';
import type { Token } from './oauth.ts';

export interface EksLogin {
  readonly clusterName: string;
  readonly roleArn?: string;
  readonly profile?: string;
}

type SdkRequest = Parameters<Awaited<ReturnType<STSClient['config']['signer']>>['sign']>[0];

/** STS accepts a signature for 15 minutes. */
const TOKEN_LIFE_MS = 14 * 60_000;

function urlOf({ protocol, hostname, port, path, query = {} }: SdkRequest): URL {
  const fields = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
  return new URL(`${protocol}//${hostname}${port ? `:${port}` : ''}${path}?${fields.toSorted().join('&')}`);
}

/** Sends the SDK's requests through our client, because its own ignores `HTTPS_PROXY` and `SSL_CERT_FILE`. */
function handlerOver(send: Send): STSClientConfig['requestHandler'] {
  return {
    async handle(request: SdkRequest) {
      const { method, headers } = request;
      const { status, body } = await send(urlOf(request), { method, headers, body: request.body as string });
      return { response: { statusCode: status, headers: {}, body } };
    },
  };
}

async function assume(client: STSClient, roleArn: string): Promise<STSClientConfig['credentials']> {
  const { Credentials } = await client.send(
    new AssumeRoleCommand({ RoleArn: roleArn, RoleSessionName: 'tiphys' }),
  );
  const { AccessKeyId = '', SecretAccessKey = '', SessionToken } = Credentials ?? {};
  return { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: SessionToken };
}

/**
 * Captures the request that the SDK would send, to learn the STS host for the region, partition and endpoint settings.
 */
function unsentRequest(client: STSClient): Promise<SdkRequest> {
  return new Promise((resolve, reject) => {
    const command = new GetCallerIdentityCommand({});
    command.middlewareStack.add(
      () => (args) => {
        resolve(args.request as SdkRequest);
        return Promise.resolve({ response: {}, output: { $metadata: {} } });
      },
      { step: 'build', priority: 'low' },
    );
    client.send(command).catch(reject);
  });
}

/** An EKS token is a presigned STS `GetCallerIdentity` URL, which the cluster calls to learn who we are. */
export async function eksToken(send: Send, { clusterName, roleArn, profile }: EksLogin): Promise<Token> {
  const region = await new STSClient({ profile }).config
    .region()
    .catch(() => process.env['AWS_DEFAULT_REGION'] || 'us-east-1');
  const config = { profile, region, requestHandler: handlerOver(send) };
  const own = new STSClient(config);
  const client = roleArn ? new STSClient({ ...config, credentials: await assume(own, roleArn) }) : own;
  const { protocol, hostname, port, path } = await unsentRequest(client);
  const request = {
    method: 'GET',
    protocol,
    hostname,
    port,
    path,
    query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
    headers: { host: port ? `${hostname}:${port}` : hostname, 'x-k8s-aws-id': clusterName },
  };
  // The SDK's type does not declare that its signer can also presign a URL.
  const signer = (await client.config.signer()) as unknown as {
    presign(request: SdkRequest, options: { expiresIn: number }): Promise<SdkRequest>;
  };
  const { href } = urlOf(await signer.presign(request, { expiresIn: 60 }));
  const { expiration } = await client.config.credentials();
  const expiresAt = Math.min(Date.now() + TOKEN_LIFE_MS, expiration?.getTime() ?? Infinity);
  return { token: `k8s-aws-v1.${Buffer.from(href).toString('base64url')}`, expiresAt };
}
