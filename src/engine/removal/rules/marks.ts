import { Annotation } from '../../../model/names.ts';
import { annotationList, type KubeObject } from '../../../model/object.ts';
import { syncOption } from '../../sync/rules/sync-options.ts';
import { isRun } from './kinds.ts';
import { leavesApp, type Objection, type RemovalFacts } from './types.ts';

/** A protective annotation on an object, such as `Prune=false`. `text` is how messages quote it. */
export interface Mark {
  readonly kind: 'keep' | 'confirm';
  readonly text: string;
}

const HELM_KEEP = `${Annotation.helmResourcePolicy}: keep`;

/** Helm ignores the case of the annotation's value. */
function hasHelmKeep(object: Pick<KubeObject, 'metadata'>): boolean {
  return annotationList(object, Annotation.helmResourcePolicy).some((text) => text.toLowerCase() === 'keep');
}

/** The strongest protective annotation on an object, whichever kind of deletion it is meant for. */
export function markOn(object: Pick<KubeObject, 'metadata'>): Mark | undefined {
  if (hasHelmKeep(object)) return { kind: 'keep', text: HELM_KEEP };
  const marks = (['Prune', 'Delete'] as const).flatMap((name): Mark[] => {
    const value = syncOption(name, [], object) ?? 'true';
    return value === 'true' ? [] : [{ kind: value === 'confirm' ? value : 'keep', text: `${name}=${value}` }];
  });
  return marks.find(({ kind }) => kind === 'keep') ?? marks[0];
}

/** Honours `helm.sh/resource-policy: keep`. Helm keeps such a resource both on an upgrade and on an uninstall. */
export function keptByHelm({ cause, live, target }: RemovalFacts): Objection | undefined {
  return leavesApp(cause) && [live, target ?? live].some(hasHelmKeep)
    ? { kind: 'keep', reason: 'helm', message: `it has ${HELM_KEEP}` }
    : undefined;
}

/**
 * No sync option covers a recreate, a hook's delete policy or an ApplicationSet's deletion of an app. So any
 * protective annotation blocks these, or makes them wait for a confirmation.
 */
export function markedToStay({ cause, live, target, confirmed }: RemovalFacts): Objection | undefined {
  const mark = leavesApp(cause) ? undefined : (markOn(live) ?? (target && markOn(target)));
  // A hook such as a Job has to be deleted before it can run again.
  if (mark === undefined || (cause === 'hook' && isRun(live))) return undefined;
  const message = `it has ${mark.text}`;
  if (cause === 'hook' || (cause === 'retire' && mark.kind === 'keep'))
    return { kind: 'keep', reason: 'option', message };
  return confirmed(live) ? undefined : { kind: 'confirm', reason: 'option', message };
}
