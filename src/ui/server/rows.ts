import { shortRevisions } from '../../messages/phrases.ts';
import type { Application } from '../../model/application.ts';
import { projectNameOf } from '../../model/names.ts';
import type { ObjectMeta } from '../../model/object.ts';
import { revisionsOf } from '../../model/target.ts';
import { shownName } from '../../operate/apps.ts';
import { clusterName, clusterOf, runningOperation, verdictOf } from '../../operate/inspect/describe.ts';
import type { Installation } from '../../operate/installation.ts';
import type { FleetRow, Headline, RolloutRow, RolloutView } from '../api.ts';

const LONGEST_DETAIL = 200;

export function idOf({ metadata }: { readonly metadata: ObjectMeta }): string {
  return `${metadata.namespace}/${metadata.name}`;
}

/** The detail beside a row's headline: the error message, or the warnings of an app that is otherwise fine. */
function evidenceOf({ status }: Application, { urgency, detail, pod }: Headline): string | undefined {
  if (urgency === 'fine') return [...new Set(status?.conditions?.map(({ type }) => type))].join(', ');
  return urgency === 'failing' && pod === undefined ? detail?.slice(0, LONGEST_DETAIL) : undefined;
}

export function fleetRow(installation: Installation, app: Application, headline: Headline): FleetRow {
  const { urgency, sentence, since } = headline;
  return {
    id: idOf(app),
    name: shownName(installation, app),
    project: projectNameOf(app.spec),
    cluster: clusterName(clusterOf(app)),
    namespace: app.spec.destination.namespace ?? '',
    labels: Object.entries(app.metadata.labels ?? {}).map((label) => label.join('=')),
    ...verdictOf(app),
    revision: shortRevisions(revisionsOf(app.status?.sync)),
    operation: runningOperation(app),
    urgency,
    sentence,
    detail: evidenceOf(app, headline),
    since,
  };
}

export function rolloutRow(installation: Installation, view: RolloutView): RolloutRow {
  const { phase, message, step, paused } = view;
  return {
    id: idOf({ metadata: view }),
    name: shownName(installation, { metadata: view }),
    phase,
    message,
    step,
    paused,
    revision: shortRevisions(view.revisions.slice(0, 3)),
    steps: view.steps.map(({ applications, phase: own }) => ({
      phase: own,
      healthy: applications.filter(({ status }) => status === 'Healthy').length,
      size: applications.length,
    })),
  };
}
