import type { Cluster, User } from '@kubernetes/client-node';
import type { Commons } from './commons.ts';

export interface Impersonation {
  readonly user: string;
  readonly uid?: string;
  readonly groups?: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

/** Everything needed to reach one API server. */
export interface Endpoint {
  readonly cluster: Cluster;
  readonly user: User;
  readonly disableCompression?: boolean;
  readonly impersonate?: Impersonation;
  /** The path of the kubeconfig that defines the user. */
  readonly file?: string;
  /** Set when this is one of many clusters that the process connects to. */
  readonly commons?: Commons;
}

/** A user whose token is read from a file that is rotated on disk, for example by the kubelet. */
export function withTokenFile(user: User, tokenFile: string): User {
  return { ...user, token: undefined, authProvider: { name: 'tokenFile', config: { tokenFile } } };
}

export function impersonationHeaders({ user, uid, groups = [], extra = {} }: Impersonation): string[] {
  return (
    [
      ['impersonate-user', user],
      uid ? ['impersonate-uid', uid] : [],
      ...groups.map((group) => ['impersonate-group', group]),
      ...Object.entries(extra).flatMap(([key, values]) =>
        values.map((value) => [`impersonate-extra-${encodeURIComponent(key)}`, value]),
      ),
    ]
      .flat()
      // The API server reads a header as UTF-8, and Node writes one byte for each character.
      .map((text) => Buffer.from(text).toString('latin1'))
  );
}
