import { readFile } from 'node:fs/promises';
import { InputError } from '../../messages/errors.ts';
import { forLackOf } from '../../messages/needs.ts';
import type { Send } from '../client.ts';
import { parseUrl } from '../url.ts';
import { requestToken, type Token, tokenIn } from './oauth.ts';

/** Microsoft's application IDs for these services, which are the same in every tenant. */
export const AZURE_DEVOPS = '499b84ac-1321-427f-aa17-267ca6975798';
const AKS_SERVER = '6dae42f8-4368-4678-94ff-3960e28e3630';

export const AKS_METHODS: readonly string[] = ['workloadidentity', 'spn', 'msi'];

const AUTHORITIES: Readonly<Record<string, string>> = {
  azureusgovernmentcloud: 'https://login.microsoftonline.us',
  azurechinacloud: 'https://login.chinacloudapi.cn',
};

export interface Principal {
  readonly authority: string | undefined;
  readonly tenant: string;
  readonly client: string;
  /** The form fields that carry the client secret or the signed assertion. */
  readonly proof: Readonly<Record<string, string>>;
}

const ASSERTION_TYPE = 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer';

function variable(...names: string[]): string | undefined {
  return names.map((name) => process.env[name]).find(Boolean);
}

function required(...names: string[]): string {
  const value = variable(...names);
  if (value) return value;
  const advice = 'a pod gets it from the label azure.workload.identity/use and its service account';
  throw forLackOf(
    'credentials',
    new InputError(`${names.join(' or ')} is not set for the login to Azure: ${advice}`),
  );
}

function tokenUrl(authority: string | undefined, tenant: string): string {
  const host = (authority || 'https://login.microsoftonline.com').replace(/\/$/, '');
  return `${host}/${encodeURIComponent(tenant)}/oauth2/v2.0/token`;
}

/** Entra ID's client credentials grant. */
export function principalToken(
  send: Send,
  { authority, tenant, client, proof }: Principal,
  resource: string,
): Promise<Token> {
  return requestToken(send, tokenUrl(authority, tenant), {
    grant_type: 'client_credentials',
    client_id: client,
    scope: `${resource}/.default`,
    ...proof,
  });
}

function authorityOfEnvironment(): string | undefined {
  const { AZURE_AUTHORITY_HOST, AAD_ENVIRONMENT_NAME = '' } = process.env;
  return AZURE_AUTHORITY_HOST || AUTHORITIES[AAD_ENVIRONMENT_NAME.toLowerCase()];
}

/** Logs in with the federated token and variables that Azure's workload identity webhook injects into the pod. */
export async function workloadToken(send: Send, resource: string): Promise<Token> {
  const proof = {
    client_assertion_type: ASSERTION_TYPE,
    client_assertion: (await readFile(required('AZURE_FEDERATED_TOKEN_FILE'), 'utf8')).trim(),
  };
  const [tenant, client] = [required('AZURE_TENANT_ID'), required('AZURE_CLIENT_ID')];
  return principalToken(send, { authority: authorityOfEnvironment(), tenant, client, proof }, resource);
}

async function managedIdentityToken(send: Send, resource: string): Promise<Token> {
  const { AZURE_POD_IDENTITY_AUTHORITY_HOST: host, AZURE_CLIENT_ID: client } = process.env;
  const url = parseUrl('/metadata/identity/oauth2/token', parseUrl(host || 'http://169.254.169.254'));
  url.search = new URLSearchParams({
    'api-version': '2018-02-01',
    resource,
    ...(client && { client_id: client }),
  }).toString();
  return tokenIn(await send(url, { headers: { metadata: 'true' } }));
}

/** As in kubelogin, a certificate wins over a secret. */
async function principalProof(client: string, audience: string): Promise<Principal['proof']> {
  const file = variable('AZURE_CLIENT_CERTIFICATE_PATH', 'AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE');
  if (file === undefined)
    return { client_secret: required('AZURE_CLIENT_SECRET', 'AAD_SERVICE_PRINCIPAL_CLIENT_SECRET') };
  const password = variable(
    'AZURE_CLIENT_CERTIFICATE_PASSWORD',
    'AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE_PASSWORD',
  );
  const { certificateAssertion } = await import('./azure-certificate.ts');
  const assertion = await certificateAssertion(file, password ?? '', client, audience);
  return { client_assertion_type: ASSERTION_TYPE, client_assertion: assertion };
}

/** A token for AKS, configured by the same environment variables as kubelogin. */
export async function aksToken(send: Send): Promise<Token> {
  const method = process.env['AAD_LOGIN_METHOD'] || 'workloadidentity';
  const resource = process.env['AAD_SERVER_APPLICATION_ID'] || AKS_SERVER;
  if (method === 'workloadidentity') return workloadToken(send, resource);
  if (method === 'msi') return managedIdentityToken(send, resource);
  if (method !== 'spn')
    throw new InputError(`AAD_LOGIN_METHOD is ${method}, and must be one of ${AKS_METHODS.join(', ')}`);
  const [authority, tenant] = [authorityOfEnvironment(), required('AZURE_TENANT_ID')];
  const client = required('AZURE_CLIENT_ID', 'AAD_SERVICE_PRINCIPAL_CLIENT_ID');
  const proof = await principalProof(client, tokenUrl(authority, tenant));
  return principalToken(send, { authority, tenant, client, proof }, resource);
}
