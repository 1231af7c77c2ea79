import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import {
  createSecureContext,
  rootCertificates,
  type SecureContext,
  type SecureContextOptions,
} from 'node:tls';
import { LRUCache } from 'lru-cache';
import { digestOf } from '../formats/digest.ts';
import { InputError } from '../messages/errors.ts';

export interface Trust extends Pick<SecureContextOptions, 'cert' | 'key'> {
  /** The CA certificates to trust instead of the machine's. */
  readonly ca?: SecureContextOptions['ca'];
  /** A CA certificate to trust in addition to the machine's. */
  readonly extraCa?: string;
}

/** The system CA bundles of Debian, Red Hat, and macOS or Alpine. They include any CA that a company has added. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/**
 * Cached, because parsing the machine's 150 CAs takes tens of milliseconds. A changed file is picked up after the
 * `ttl`.
 */
const contexts = new LRUCache<string, SecureContext>({ max: 20, ttl: 300_000 });

function variables(): (string | undefined)[] {
  return [process.env['SSL_CERT_FILE'], process.env['SSL_CERT_DIR'], process.env['NODE_EXTRA_CA_CERTS']];
}

/** Node's built-in CAs, plus those that kubectl and Helm would find. */
function machineAuthorities(): string[] {
  const [file, folders = '', extra] = variables();
  if (file && !existsSync(file)) throw new InputError(`SSL_CERT_FILE names ${file}, which does not exist`);
  const inFolders = folders
    .split(':')
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  const found = [file || SYSTEM_BUNDLES.find(existsSync), extra, ...inFolders].flatMap((path) =>
    path && statSync(path, { throwIfNoEntry: false })?.isFile()
      ? (readFileSync(path, 'latin1').match(CERTIFICATE) ?? [])
      : [],
  );
  const byContent = [...rootCertificates, ...found].map((pem) => [pem.replaceAll(/\s/g, ''), pem] as const);
  return [...new Map(byContent).values()];
}

/**
 * A TLS context in which, as in Go, any trusted certificate ends a chain: a root, an intermediate, or the server's own.
 */
export function secureContextOf({ ca, extraCa, cert, key }: Trust): SecureContext {
  const create = (authorities: Trust['ca']): SecureContext =>
    createSecureContext({ ca: authorities, cert, key, allowPartialTrustChain: true });
  if (ca) return create(ca);
  const name = digestOf([variables(), extraCa, cert, key]);
  const context = contexts.get(name) ?? create([...machineAuthorities(), ...(extraCa ? [extraCa] : [])]);
  if (!contexts.has(name)) contexts.set(name, context);
  return context;
}
