import { posix } from 'node:path';
import { fn, type Functions } from '../go/signature.ts';
import type { Dict } from '../go/values.ts';
import { TemplateError } from '../limits.ts';
import { percentEncode } from './encodings.ts';

/** Splits a URL as in RFC 3986. The `URL` class would also normalize the parts, which Go does not. */
const URL_PARTS =
  /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/(?:([^/?#]*)@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;

function clean(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/s, '');
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new TemplateError('the URL has a bad % escape');
  }
}

function parseUrl(text: string): Dict {
  const [, scheme = '', userinfo = '', host, path = '', query = '', fragment = ''] =
    URL_PARTS.exec(text) ?? [];
  const relative = host === undefined && !path.startsWith('/');
  if (scheme === '' && relative && path.split('/', 1)[0]?.includes(':'))
    throw new TemplateError('the URL has no scheme');
  const opaque = scheme !== '' && relative ? path : '';
  const hostname = (host ?? '').replace(/:\d*$/, '').replace(/^\[(.*)\]$/, '$1');
  const parts = { scheme: scheme.toLowerCase(), host: host ?? '', hostname, query, opaque, userinfo };
  return new Map(Object.entries({ ...parts, path: opaque ? '' : decode(path), fragment: decode(fragment) }));
}

function joinUrl(parts: Dict): string {
  const part = (key: string, before = '', after = '', unsafe?: RegExp): string => {
    const value = parts.get(key) ?? '';
    if (typeof value !== 'string') throw new TemplateError(`${key} must be a string`);
    return value === '' ? '' : before + (unsafe ? percentEncode(value, unsafe) : value) + after;
  };
  const authority = part('userinfo', '', '@') + part('host');
  const path = part('path', '', '', /[^\w.~$&+,/:;=@-]/gu);
  const slashes = authority !== '' || (part('scheme') !== '' && path !== '') ? '//' : '';
  const gap = part('host') !== '' && path !== '' && !path.startsWith('/') ? '/' : '';
  const rest = part('opaque') || slashes + authority + gap + path;
  return (
    part('scheme', '', ':') +
    rest +
    part('query', '?') +
    part('fragment', '#', '', /[^\w.~$&+,/:;=?@!()*-]/gu)
  );
}

const base = fn(['text'], (path) => (path === '' ? '.' : posix.basename(path) || '/'));
const dir = fn(['text'], (path) => clean(path.slice(0, path.lastIndexOf('/') + 1)));
const ext = fn(['text'], (path) =>
  path.lastIndexOf('.') > path.lastIndexOf('/') ? path.slice(path.lastIndexOf('.')) : '',
);
const isAbs = fn(['text'], (path) => path.startsWith('/'));

export const paths: Functions = {
  base,
  dir,
  ext,
  isAbs,
  clean: fn(['text'], clean),
  osBase: base,
  osDir: dir,
  osExt: ext,
  osIsAbs: isAbs,
  osClean: fn(['text'], clean),
  urlParse: fn(['text'], parseUrl),
  urlJoin: fn(['dict'], joinUrl),
};
