import type { Application } from '../../../model/application.ts';
import type { KubeObject, ResourceKey } from '../../../model/object.ts';

/** Why the controller would delete an object. `retire` is an ApplicationSet's deletion of an app that it no longer generates. */
export type Cause = 'prune' | 'rollback' | 'cascade' | 'hook' | 'recreate' | 'retire';

/**
 * A resource that would be deleted along with another object: it is in that Namespace, is of that CRD's kind, or is a
 * claim that the object owns.
 */
export interface Content {
  /** The app that needs the resource. Undefined if an annotation on the resource protects it instead. */
  readonly app?: string;
  /** The resource, as text for a message. */
  readonly resource: string;
  /** `stays`: it must not be deleted. `unconfirmed`: a person must confirm. `leaving`: another app is deleting it. */
  readonly fate: 'stays' | 'unconfirmed' | 'leaving';
}

/** The app to which an object is handed over, because its source has that object. */
export interface Heir {
  /** The app's name as it appears in tracking annotations. */
  readonly instance: string;
  readonly destinationNamespace: string;
}

/** The facts by which the deletion of one live object is judged. A rule whose facts are absent does not object. */
export interface RemovalFacts {
  readonly cause: Cause;
  readonly app: Application;
  readonly live: KubeObject;
  /** The app's or the operation's sync options. */
  readonly options: readonly string[];
  /** In a cascade or a recreate: the object as the source has it now, which may not be synced yet. */
  readonly target?: KubeObject;
  /** For a cascade with no `target`: the last comparison set `requiresDeletionConfirmation` on this resource. */
  readonly flagged?: boolean;
  /** Whether a person has confirmed that this sync or deletion may delete an object. */
  readonly confirmed: (live: KubeObject) => boolean;
  readonly contents?: readonly Content[];
  /** Another app that wants the object. */
  readonly heir?: Heir;
  /** The claims and volumes that would be lost: the object itself, or those that are deleted along with it. */
  readonly data?: readonly ResourceKey[];
  /** The app's own source has the object now, although the revision that is being synced does not. */
  readonly stillWanted?: boolean;
  /** Why the loss of `data` may be a mistake. */
  readonly doubt?: string;
}

/** A reason not to delete: permanently (`keep`), until a person confirms (`confirm`), or for now (`wait`). */
export interface Objection {
  readonly kind: 'keep' | 'confirm' | 'wait';
  readonly reason:
    | 'option'
    | 'helm'
    | 'controlled'
    | 'needed'
    | 'wanted'
    | 'data'
    | 'successor'
    | 'wipe-out'
    | 'definition'
    | 'itself';
  readonly message: string;
  /** For the reason `wanted`: the app that gets the object. */
  readonly heir?: Heir;
}

export type RemovalRule = (facts: RemovalFacts) => Objection | undefined;

/**
 * Whether the deletion removes the object from its app. The `Prune` and `Delete` options apply only to these causes.
 */
export function leavesApp(cause: Cause): boolean {
  return cause === 'prune' || cause === 'rollback' || cause === 'cascade';
}
