/** How often each happens in a run of full length. */
const FAULTS = {
  kill: 4,
  freeze: 3,
  'Temporal restart': 1,
  'Temporal wipe': 1,
  'API server restart': 1,
  '429': 6,
  '500': 8,
  '410': 4,
  'silent watches': 4,
  'Git outage': 3,
  'aggregated API outage': 3,
  'slow webhook': 3,
  'failing webhook': 3,
};
const ACTIONS = {
  commit: 4,
  'commit that no app reads': 6,
  release: 2,
  'hand-over': 3,
  'manual sync': 6,
  drift: 6,
  'new namespace': 3,
  'new cluster': 2,
  deletion: 1,
  're-creation': 4,
};
const MISTAKES = {
  rename: 3,
  'move of a claim': 3,
  'typo in a path': 2,
  'typo in a namespace': 2,
  'typo in a label': 1,
  force: 2,
  rollback: 1,
  'damaged cache': 2,
  'removal of a claim': 2,
};

export type Mistake = keyof typeof MISTAKES;
export type Fault = keyof typeof FAULTS;
export type Action = keyof typeof ACTIONS;

/** Gives a whole number below its argument. */
export type Random = (below: number) => number;

export interface Event {
  readonly kind: Fault | Action | Mistake;
  /** For the event's own choices, so that they do not depend on timing. */
  readonly random: Random;
}

export const isFault = (kind: string): kind is Fault => kind in FAULTS;
export const isMistake = (kind: string): kind is Mistake => kind in MISTAKES;

/** Mulberry32. */
export function seeded(seed: number): Random {
  let state = seed;
  return (below) => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), 1 | state);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), 61 | bits);
    return ((bits ^ (bits >>> 14)) >>> 0) % below;
  };
}

/** Every kind of event, in an order that the seed decides. A short plan has a third of each, and at least one. */
export function planOf(seed: number, short: boolean): Event[] {
  const random = seeded(seed);
  return Object.entries({ ...FAULTS, ...ACTIONS, ...MISTAKES })
    .flatMap(([kind, count]) => Array<string>(short ? Math.ceil(count / 3) : count).fill(kind))
    .map((kind) => ({ kind: kind as Event['kind'], place: random(2 ** 30) }))
    .toSorted((a, b) => a.place - b.place)
    .map(({ kind, place }) => ({ kind, random: seeded(place) }));
}
