import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Application } from '../../../model/application.ts';
import type { Installation } from '../../../operate/installation.ts';
import type { HeadlineFacts } from '../../../operate/why/headline.ts';
import { someOf } from '../../../state/conditions.ts';
import type { FleetRow, FleetUpdate, Headline, RolloutView } from '../../api.ts';
import { fleetRow, idOf, rolloutRow } from '../rows.ts';
import { createCloserLooks } from './closer-looks.ts';
import type { MaySee, Visibility } from './visibility.ts';
import type { FleetWatch, Snapshot } from './watch.ts';

const MOST_REMEMBERED_DELETIONS = 10_000;
/** A page's cursor holds one position for each replica that has answered it, up to this many. */
const MOST_PLACES = 6;

/** The fleet as one person may see it. */
export interface Fleet {
  /** What has changed since the `version` of an earlier answer. */
  since(version: string): Promise<FleetUpdate>;
  /** The rollout of the set that owns an app. */
  rolloutOf(app: Application): RolloutView | undefined;
  /** Includes the cause that the app's pods last showed. */
  headlineOf(app: Application): Headline;
}

function leftOutOf({ feeds, apps }: Snapshot, visible: number): string | undefined {
  const { namespaces } = feeds.apps;
  if (namespaces)
    return `Only applications in ${someOf(namespaces, 5)} are shown. Name another namespace with -N.`;
  return visible < apps.size ? 'Applications that you may not read are left out.' : undefined;
}

export function fleetFor(installation: Installation, watch: FleetWatch, visibility: Visibility): Fleet {
  const name = randomBytes(6).toString('hex');
  const sent = new Map<string, { row: FleetRow; changed: number }>();
  const deletions = new Map<string, number>();
  let [version, oldestVersion] = [1, 1];
  const looks = createCloserLooks(installation);
  const factsOf = (app: Application): HeadlineFacts => ({
    app,
    rollout: watch.rolloutOf(app),
    nowMs: Date.now(),
  });

  /** Gives a new version to each row that was changed, added or removed. */
  function catchUp({ apps }: Snapshot, maySee: MaySee): void {
    const unwell: HeadlineFacts[] = [];
    for (const [id, { row: plain, app }] of apps) {
      if (!maySee(id)) continue;
      if (app) unwell.push(factsOf(app));
      const closer = app && looks.headlineOf(id, plain.sentence);
      const [row, before] = [closer ? fleetRow(installation, app, closer) : plain, sent.get(id)];
      const isSame = before !== undefined && (before.row === row || isDeepStrictEqual(before.row, row));
      if (before?.row !== row) sent.set(id, { row, changed: isSame ? before.changed : ++version });
      if (before === undefined) deletions.delete(id);
    }
    for (const id of sent.keys())
      if (!(apps.has(id) && maySee(id)) && sent.delete(id)) deletions.set(id, ++version);
    if (deletions.size > MOST_REMEMBERED_DELETIONS) {
      deletions.clear();
      oldestVersion = version;
    }
    looks.renew(unwell);
  }

  return {
    rolloutOf: (app) => watch.rolloutOf(app),
    headlineOf: (app) => looks.bestHeadline(factsOf(app)),
    async since(cursor) {
      const snapshot = watch.snapshot();
      const { apps, rollouts, feeds, problem, staleness } = snapshot;
      const maySee = await visibility({ applications: apps.keys(), applicationsets: rollouts.keys() });
      catchUp(snapshot, maySee.applications);
      const places = cursor.split(',').filter((place) => /^\w{12}-\d{1,15}$/.test(place));
      const known = Number(places.find((place) => place.startsWith(name))?.split('-')[1] ?? 0);
      const others = places.filter((place) => !place.startsWith(name)).slice(0, MOST_PLACES - 1);
      const whole = known < oldestVersion || known > version;
      const isShown = (view: RolloutView): boolean =>
        maySee.applicationsets(idOf({ metadata: view })) &&
        (view.namespace === installation.namespace ||
          view.steps.some((step) =>
            step.applications.some((it) => apps.has(`${view.namespace}/${it.application}`)),
          ));
      return {
        version: [`${name}-${version}`, ...others].join(),
        whole,
        apps: [...sent.values()].filter(({ changed }) => whole || changed > known).map(({ row }) => row),
        gone: whole ? [] : [...deletions].filter(([, at]) => at > known).map(([id]) => id),
        rollouts: [...rollouts.values()].filter(isShown).map((view) => rolloutRow(installation, view)),
        listed: feeds.apps.listed,
        problem,
        rolloutProblem: feeds.sets.problem,
        staleness,
        leftOut: leftOutOf(snapshot, sent.size),
      };
    },
  };
}
