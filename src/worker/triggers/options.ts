import type { Dependencies } from '../../engine/context.ts';
import { matchesNamespacePattern } from '../../engine/project/rules/permissions.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import type { Readiness } from '../readiness.ts';
import type { AppListener } from './applications.ts';
import type { Shard } from './fleet.ts';
import type { Waker } from './waker.ts';

export const DEFAULT_POLL_MS = 120_000;

export interface TriggerOptions {
  readonly dependencies: Dependencies;
  readonly waker: Waker;
  readonly readiness: Readiness;
  readonly shard: Shard;
  /** Patterns for the namespaces whose Applications are served, in addition to the controller's own. */
  readonly applicationNamespaces: readonly string[];
  /** Overrides `timeout.reconciliation` in `argocd-cm`. 0 turns polling off. */
  readonly pollIntervalMs?: number;
  /** An extra listener for changes to the Applications of this shard. */
  readonly onApp?: AppListener;
  /** An extra listener for changes to ApplicationSets. */
  readonly onSet?: (set: ApplicationSet) => void;
  readonly signal: AbortSignal;
}

export function servesNamespace(
  options: Pick<TriggerOptions, 'applicationNamespaces'>,
  own: string,
  namespace = '',
): boolean {
  return (
    namespace === own ||
    options.applicationNamespaces.some((pattern) => matchesNamespacePattern(pattern, namespace))
  );
}
