import { keyOf, keyText, type KubeObject, type ResourceKey } from '../../../model/object.ts';
import { someOf } from '../../../state/conditions.ts';
import { kindDefinedBy } from '../../plan/rules/waves.ts';
import { isNamespace } from './kinds.ts';
import type { Objection, RemovalFacts } from './types.ts';

const OBJECTIONS = [
  ['stays', 'keep'],
  ['unconfirmed', 'confirm'],
  ['leaving', 'wait'],
] as const;

/**
 * For a Namespace or a CRD, returns a test of whether a resource would be deleted along with it. Otherwise undefined.
 */
export function takesAlong(live: KubeObject): ((key: ResourceKey) => boolean) | undefined {
  if (isNamespace(keyOf(live))) return ({ namespace }) => namespace === live.metadata.name;
  const defined = kindDefinedBy(live);
  return defined === undefined ? undefined : ({ group, kind }) => keyText({ group, kind }) === defined;
}

/** Objects to a deletion that would also delete a resource that an app needs or an annotation protects. */
export function stillNeeded({ contents = [], live, confirmed }: RemovalFacts): Objection | undefined {
  for (const [fate, kind] of OBJECTIONS) {
    const needs = contents.filter((content) => content.fate === fate);
    if (needs.length === 0 || (kind === 'confirm' && confirmed(live))) continue;
    const apps = needs.flatMap(({ app, resource }) => (app ? `Application ${app} (${resource})` : []));
    const message =
      apps.length > 0
        ? `it is needed by ${someOf([...new Set(apps)])}`
        : `deleting it would also delete ${someOf([...new Set(needs.map(({ resource }) => resource))])}`;
    return { kind, reason: 'needed', message };
  }
  return undefined;
}
