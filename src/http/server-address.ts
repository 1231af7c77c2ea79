import { isIP } from 'node:net';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';

export interface AddressCheck {
  readonly checkServerIdentity: (host: string, certificate: PeerCertificate) => Error | undefined;
}

/**
 * Options that check a server's certificate against `name`, if that is an IP address. TLS does not allow an address as
 * the server name, and Node 26 refuses to send one.
 */
export function checkForAddress(name: string | undefined): AddressCheck | undefined {
  if (name === undefined || isIP(name) === 0) return undefined;
  return { checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate) };
}
