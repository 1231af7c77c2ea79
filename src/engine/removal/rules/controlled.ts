import { leavesApp, type Objection, type RemovalFacts } from './types.ts';

/**
 * Keeps an object that another controller has adopted. An owner reference without `controller: true` does not count.
 */
export function controlledByAnother({ cause, live }: RemovalFacts): Objection | undefined {
  const owner = live.metadata.ownerReferences?.find(({ controller }) => controller);
  return owner && leavesApp(cause)
    ? { kind: 'keep', reason: 'controlled', message: `${owner.kind} ${owner.name} controls it now` }
    : undefined;
}
