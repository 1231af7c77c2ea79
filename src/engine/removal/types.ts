import type { KubeObject, ResourceKey } from '../../model/object.ts';
import type { Objection, RemovalFacts } from './rules/types.ts';

/** What a deletion would destroy that cannot simply be applied again. */
export interface Loss {
  readonly data: readonly ResourceKey[];
  readonly stopsWorkload: boolean;
}

/** One prune, rollback, cascade, hook clean-up or recreate. */
export interface Removal extends Pick<RemovalFacts, 'cause' | 'options' | 'confirmed'> {
  /** The resources in the app's source, whether or not they exist yet. */
  readonly wanted?: readonly ResourceKey[];
  /** Whether the same removal also covers this resource of the app. */
  readonly includes: (key: ResourceKey) => boolean;
  /** In a cascade or a recreate: the source's manifests, by `keyText`. */
  readonly targets?: ReadonlyMap<string, KubeObject>;
  /** Returns a reason to suspect that deleting this object's data is a mistake. A person must then confirm it. */
  readonly doubt?: (live: KubeObject) => Promise<string | undefined>;
  /** Set by a refresh, which only reports kept resources. The gate then renders no other app and opens no child app. */
  readonly forReport?: boolean;
}

export interface Verdict {
  readonly objection?: Objection;
  /** What the deletion would destroy. Nothing, if the object is kept. */
  readonly loss: Loss;
}

/** Judges the objects of one removal. It never writes, and it caches its reads across those objects. */
export type Gate = (live: KubeObject) => Promise<Verdict>;
