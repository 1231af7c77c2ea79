import { InputError } from '../messages/errors.ts';
import type { ApiResource } from './types.ts';

/** Kubernetes' rule for any name in a URL. Even escaped, another text would address another path, such as the collection. */
export function isPathSegment(text: string): boolean {
  return !/^\.{0,2}$|[/%]/.test(text);
}

function segment(text: string, what: string): string {
  if (!isPathSegment(text)) throw new InputError(`"${text}" is not a valid ${what}`);
  return encodeURIComponent(text);
}

export function groupVersionPath(group: string, version: string): string {
  const root = group === '' ? '/api' : `/apis/${segment(group, 'API group')}`;
  return `${root}/${segment(version, 'API version')}`;
}

/** Without a namespace, the path covers all namespaces. */
export function collectionPath(resource: ApiResource, namespace: string | undefined): string {
  const within = resource.namespaced && namespace ? `/namespaces/${segment(namespace, 'namespace')}` : '';
  return `${groupVersionPath(resource.group, resource.version)}${within}/${resource.plural}`;
}

export function objectPath(
  resource: ApiResource,
  namespace: string,
  name: string,
  subresource?: string,
): string {
  if (resource.namespaced && namespace === '')
    throw new InputError(`${resource.kind} ${name} is of a namespaced kind and has no namespace`);
  const path = `${collectionPath(resource, namespace)}/${segment(name, `name of a ${resource.kind}`)}`;
  return subresource ? `${path}/${segment(subresource, 'subresource')}` : path;
}

export function withQuery(path: string, query: Readonly<Record<string, string | undefined>>): string {
  let result = path;
  for (const [key, value] of Object.entries(query))
    if (value) result += `${result === path ? '?' : '&'}${key}=${encodeURIComponent(value)}`;
  return result;
}
