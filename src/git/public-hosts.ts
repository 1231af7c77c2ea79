/**
 * The SSH host keys that GitHub, GitLab, Bitbucket and Azure DevOps publish. Argo CD's installation puts them in
 * `argocd-ssh-known-hosts-cm`; this list is used when that ConfigMap is missing or empty.
 */
export const PUBLIC_HOSTS: Readonly<Record<string, string>> = {
  github:
    '[ssh.github.com]:443,github.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl',
  bitbucket: 'bitbucket.org ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIazEu89wgQZ4bqs3d63QSMzYVa0MuJ2e2gKTKqu+UUO',
  gitlab: 'gitlab.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAfuCHKVTjquxvt6CM6tdG4SLp1Btn/nOeHHE5UOzRdf',
  azure:
    'ssh.dev.azure.com,vs-ssh.visualstudio.com ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQC7Hr1oTWqNqOlzGJOfGJ4NakVyIzf1rXYd4d7wo6jBlkLvCA4odBlL0mDUyZ0/QUfTTqeu+tm22gOsv+VrVTMk6vwRU75gY/y9ut5Mb3bR5BV58dKXyq9A9UeB5Cakehn5Zgm6x1mKoVyf+FFn26iYqXJRgzIZZcZ5V6hrE0Qg39kZm4az48o0AUbf6Sp4SLdvnuMa2sVNwHBboS7EJkm57XQPVU3/QpyNLHbWDdzwtrlS+ez30S3AdYhLKEOxAG8weOnyrtLJAUen9mTkol8oII1edf7mWWbWVf0nBmly21+nZcmCTISQBtdcyPaEno7fFQMDD26/s0lfKob4Kw8H',
};

/** The text of a known_hosts file, from the data of `argocd-ssh-known-hosts-cm`. */
export function knownHostsOf(data: Readonly<Record<string, string>> = {}): string {
  return Object.values(Object.keys(data).length > 0 ? data : PUBLIC_HOSTS).join('\n');
}
