import { sourcesOf } from '../../model/target.ts';
import { openRepository } from '../../workspace/access/credentials.ts';
import { knownHostsOf } from '../../git/public-hosts.ts';
import { someOf } from '../../state/conditions.ts';
import { createConfiguration } from '../../state/configuration.ts';
import { listApps } from '../apps.ts';
import type { Installation } from '../installation.ts';
import { type Finding, finding } from './finding.ts';

export const HOST_KEYS = 'SSH host keys';

/** The host of an SSH URL, in the form that known_hosts uses. Undefined for any other URL. */
function sshHostOf(url: string): string | undefined {
  const [, host, port = '22'] =
    /^ssh:\/\/(?:[^/@]*@)?([\w.-]+)(?::(\d+))?\//.exec(url) ?? /^[\w.+-]+@([\w.-]+):/.exec(url) ?? [];
  return host && (port === '22' ? host : `[${host}]:${port}`).toLowerCase();
}

/** Finds SSH servers with no known host key. It skips apps that a controller has compared, which proves their key. */
export async function checkHostKeys(installation: Installation): Promise<Finding[]> {
  const overSsh = (await listApps(installation))
    .filter(({ status }) => (status?.sync?.status ?? 'Unknown') === 'Unknown')
    .flatMap(({ spec }) =>
      sourcesOf(spec).map(({ repoURL }) => ({
        repoURL,
        project: spec.project,
        host: sshHostOf(repoURL) ?? '',
      })),
    )
    .filter(({ host }) => host !== '');
  if (overSsh.length === 0) return [];
  const access = await createConfiguration(installation.client, installation.namespace).repositories.fresh();
  const known =
    knownHostsOf(access.knownHosts)
      .toLowerCase()
      .match(/^\s*[^#\s]\S*/gm)
      ?.flatMap((names) => names.trim().split(',')) ?? [];
  // Only ssh can tell whether a hashed name, a pattern or an authority covers a host.
  if (known.some((name) => /[|*?@]/.test(name))) return [];
  const unknown = overSsh.filter(({ repoURL, project, host }) => {
    const { credentials } = openRepository(repoURL, { ...access, project });
    return !known.includes(host) && !credentials.insecure && !credentials.insecureIgnoreHostKey;
  });
  const hosts = someOf([...new Set(unknown.map(({ host }) => host))]);
  return unknown.length > 0
    ? [
        finding(
          'fail',
          HOST_KEYS,
          `none is known for ${hosts}: add what ssh-keyscan prints to argocd-ssh-known-hosts-cm`,
        ),
      ]
    : [];
}
