import { InputError } from '../messages/errors.ts';

export type Transport = 'http' | 'https' | 'ssh' | 'git' | 'file';

const SCP_STYLE = /^(?:\w[\w.+-]*@)?\w[\w.-]*:(?!\/\/|:|-)/;

/** The transport of a Git URL. Any other kind of URL is refused, because Git's remote helpers can run programs. */
export function transportOf(url: string): Transport {
  if (url.startsWith('/') || url.startsWith('file://')) return 'file';
  const scheme = /^(https?|ssh|git):\/\/(?!-|[^/]*@-)[^/]/.exec(url)?.[1];
  if (scheme !== undefined) return scheme as Transport;
  if (SCP_STYLE.test(url)) return 'ssh';
  throw new InputError(
    `${url} is not a Git URL: use https://, http://, ssh://, git://, file:// or user@host:path, or name a chart`,
  );
}

/** The scheme, host and port, or the `user@host` of `user@host:path`. */
export function hostOf(url: string): string {
  return (/^\w+:\/\/[^/?#]*|^[^:/]*/.exec(url)?.[0] ?? '').toLowerCase();
}
