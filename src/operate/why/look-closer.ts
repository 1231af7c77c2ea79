import type { Application } from '../../model/application.ts';
import { lookAtTree } from '../destination.ts';
import type { Installation } from '../installation.ts';
import { type ResourceView, resourceViews } from '../inspect/resources.ts';
import { type Headline, type HeadlineFacts, headlineOf } from './headline.ts';
import { mayBeTroubled } from './trouble.ts';
import type { AppTree } from '../inspect/tree.ts';

/** A list reads the pods of at most this many apps, so that it adds little load during an outage. */
const MOST_APPS = 50;
const MOST_RESOURCES = 5;

/** The resources whose pods may show what the status does not, such as a crash loop in an app that is Progressing. */
function suspectsOf(app: Application): ResourceView[] {
  const suspects = resourceViews(app).filter(mayBeTroubled);
  const isDegraded = ({ health }: ResourceView): number => Number(health === 'Degraded');
  return suspects.sort((a, b) => isDegraded(b) - isDegraded(a)).slice(0, MOST_RESOURCES);
}

/** The first `MOST_APPS` apps whose pods are worth reading. */
export function firstSuspects(apps: readonly HeadlineFacts[]): HeadlineFacts[] {
  const found: HeadlineFacts[] = [];
  for (const facts of apps) {
    const { health, operationState } = facts.app.status ?? {};
    const isCalm = health?.status === 'Healthy' && operationState?.phase !== 'Running';
    if (!isCalm && suspectsOf(facts.app).length > 0 && found.push(facts) === MOST_APPS) break;
  }
  return found;
}

/**
 * The headline, using the app's resource tree. If the pods could not be read, the `last` headline about a pod is
 * kept, so that a failed read does not look like a recovery.
 */
export function headlineWithTree(
  facts: HeadlineFacts,
  { roots, hidden, unreachable }: AppTree & { readonly unreachable?: string },
  last?: Headline,
): Headline {
  const headline = headlineOf({ ...facts, tree: roots });
  const isPartial = unreachable !== undefined || hidden.length > 0;
  return isPartial && last?.pod !== undefined && headline.pod === undefined ? last : headline;
}

export async function lookCloser(
  installation: Installation,
  facts: HeadlineFacts,
  last?: Headline,
): Promise<Headline> {
  return headlineWithTree(
    facts,
    await lookAtTree(installation, facts.app, suspectsOf(facts.app), true),
    last,
  );
}
