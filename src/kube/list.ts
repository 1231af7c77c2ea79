import { joinApiVersion, type KubeObject } from '../model/object.ts';
import { fieldAt } from '../formats/fields.ts';
import { type Call, read } from './caller.ts';
import { UnreachableError } from './errors.ts';
import { collectionPath, withQuery } from './paths.ts';
import type { ApiResource, ListOptions } from './types.ts';

const PAGE_SIZE = '500';

export interface Page {
  readonly items: KubeObject[];
  readonly resourceVersion: string;
  /** The continue token. Empty on the last page. */
  readonly next: string;
}

export function metadataAccept(as: 'PartialObjectMetadata' | 'PartialObjectMetadataList'): string {
  return `application/json;as=${as};g=meta.k8s.io;v=v1,application/json`;
}

/** Sets `apiVersion` and `kind`: list items have none, and metadata-only items have `PartialObjectMetadata`. */
export function withType(item: KubeObject, resource: ApiResource, options: ListOptions): KubeObject {
  const type = { apiVersion: joinApiVersion(resource.group, resource.version), kind: resource.kind };
  return options.metadataOnly ? { ...type, metadata: item.metadata } : Object.assign(item, type);
}

export async function listPage(
  call: (call: Call) => Promise<unknown>,
  resource: ApiResource,
  options: ListOptions,
  token: string,
  limit = PAGE_SIZE,
): Promise<Page> {
  const { namespace, labelSelector, fieldSelector, metadataOnly } = options;
  const query = { limit, continue: token, labelSelector, fieldSelector };
  const path = withQuery(collectionPath(resource, namespace), query);
  const answer = await call(
    read(path, metadataOnly ? metadataAccept('PartialObjectMetadataList') : undefined),
  );
  const items = fieldAt(answer, 'items');
  // A malformed answer must not be taken for an empty list.
  if (items !== null && !Array.isArray(items))
    throw new UnreachableError(`the answer to a list of ${resource.plural} is not a list`, 'NOT_A_LIST');
  const { metadata } = answer as { metadata?: { resourceVersion?: string; continue?: string } };
  return {
    items: ((items ?? []) as KubeObject[]).map((item) => withType(item, resource, options)),
    resourceVersion: metadata?.resourceVersion ?? '',
    next: metadata?.continue ?? '',
  };
}
