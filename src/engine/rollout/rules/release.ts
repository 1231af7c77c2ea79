import { digestOf } from '../../../formats/digest.ts';
import { shortRevisions } from '../../../messages/phrases.ts';
import type { Application } from '../../../model/application.ts';
import type { Source } from '../../../model/source.ts';
import { publicSource, sourcesOf } from '../../../model/target.ts';
import type { Changes, Release } from './state.ts';

/** An app of a set that has a rollout. */
export interface Member {
  readonly app: Application;
  /** 0 if no step selects it. */
  readonly step: number;
}

/** An app's current revisions and inputs according to its repositories, or the error from reading them. */
export type Reading =
  { readonly revisions: readonly string[]; readonly inputs: string } | { readonly error: string };

/** One app's part of a release: the sources and revisions that its sync is pinned to. */
export interface Pin {
  readonly step: number;
  readonly sources: readonly Source[];
  readonly revisions: readonly string[];
  readonly inputs: string;
  /** `destination` is a digest of the app's destination. `spec` is a digest of its UID and whole spec. */
  readonly destination: string;
  readonly spec: string;
  /**
   * Why the app's sources could not be read when the release was created. The app cannot be synced to this
   * release.
   */
  readonly error?: string;
}

/** A release's pins by app name. Only apps that a step selects have one. */
export type Pins = ReadonlyMap<string, Pin>;

/** An app, and the release that it is assessed against. */
export interface MemberFacts extends Member {
  readonly release: Release;
  readonly pin: Pin;
  /** The app's pin in the newest release. */
  readonly newest: Pin | undefined;
  /** The error, if the app's repositories cannot be read now. */
  readonly outage?: string | undefined;
  readonly nowMs: number;
}

export const mark = (value: unknown): string => digestOf(value).slice(0, 12);

export function pinsOf(
  members: readonly Member[],
  readings: ReadonlyMap<string, Reading>,
  before?: Pins,
): Pins {
  const pins = new Map<string, Pin>();
  for (const { app, step } of members) {
    const { name, uid } = app.metadata;
    const reading = readings.get(name);
    if (reading === undefined) continue;
    const sources = sourcesOf(app.spec).map(publicSource);
    const own = { step, sources, destination: mark(app.spec.destination), spec: mark([uid, app.spec]) };
    // An outage must not look like a change, so an app that cannot be read keeps its previous inputs.
    const earlier = before?.get(name);
    const { revisions = [], inputs = '' } = earlier?.spec === own.spec ? earlier : {};
    pins.set(name, { ...own, revisions, inputs, ...reading });
  }
  return pins;
}

export function releaseId(pins: Pins, { withErrors = true } = {}): string {
  return mark(
    [...pins].map(([name, pin]) => [
      name,
      pin.step,
      pin.spec,
      pin.inputs,
      withErrors && pin.error !== undefined,
    ]),
  );
}

/**
 * Whether an app in both releases has new inputs or a new destination, as opposed to apps only being added or
 * removed. Releases with no app in common count as a change too.
 */
export function isAnotherChange(before: Pins, after: Pins): boolean {
  const common = [...after].flatMap(([name, pin]) => {
    const earlier = before.get(name);
    if (earlier === undefined) return [];
    // If the inputs could not be read before, reading them now does not mean that they changed.
    const wereUnknown = earlier.inputs === '' && earlier.spec === pin.spec;
    return [(wereUnknown || earlier.inputs === pin.inputs) && earlier.destination === pin.destination];
  });
  return common.length === 0 || common.includes(false);
}

/**
 * Whether the app still has the step and destination of its pin. A sync can be pinned to old sources, but not to
 * an old destination or step.
 */
export function stillFits(pin: Pin, { app, step }: Member): boolean {
  return pin.step === step && pin.destination === mark(app.spec.destination);
}

/** The release for the current repositories and spec. An undo does not count. */
export function newestOf(releases: readonly Release[]): Release | undefined {
  return releases.findLast(({ undoes }) => undoes === undefined);
}

/** The undo that replaces the newest release. It stays active until the apps' inputs change. */
export function activeUndo(releases: readonly Release[]): Release | undefined {
  const change = newestOf(releases)?.change;
  return releases.find(({ undoes }) => undoes !== undefined && undoes.change === change);
}

export function isComplete({ completedAt, dropped, undoes }: Release): boolean {
  return completedAt !== undefined && dropped !== 'undone' && undoes === undefined;
}

/**
 * The last complete release before `release`: the base for listing its commits, and the target of an undo. If
 * `release` is itself complete, the result is from an earlier change, because returning to the same inputs would
 * do nothing.
 */
export function completeBefore(releases: readonly Release[], release: Release): Release | undefined {
  return releases.findLast(
    (other) =>
      isComplete(other) &&
      other.number < release.number &&
      (release.completedAt === undefined || other.change !== release.change),
  );
}

/** The commits after the release `back`, up to the newest release. The newest commit comes first. */
export function commitsSince(
  releases: readonly Release[],
  back: Pick<Release, 'number'>,
): Pick<Changes, 'commits' | 'count'> {
  const newest = newestOf(releases);
  const all = releases
    .filter((it) => it.number > back.number && !it.undoes && (it === newest || it.completedAt !== undefined))
    .flatMap(({ changes }) => changes ?? [])
    .toReversed();
  const commits = [...new Map(all.flatMap((it) => it.commits).map((it) => [it.commit, it])).values()];
  return { commits, count: all.reduce((sum, it) => sum + it.count - it.commits.length, commits.length) };
}

/** For example, `release 7 (9f2c1ab)`. */
export function releaseName({ number, revisions }: Pick<Release, 'number' | 'revisions'>): string {
  const shown = shortRevisions(revisions.slice(0, 3));
  return shown ? `release ${number} (${shown})` : `release ${number}`;
}
