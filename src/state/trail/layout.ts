import type { Action, AuditEntry } from '../../model/event.ts';

// The trail is ConfigMaps with fixed names, so that a Role can name them. New entries go to the head. When that is full,
// they move to the parts of their tiers. A tier's parts are a ring: its newest part replaces its oldest.

export const HEAD = 'tiphys-audit';
export const TRAIL_LABEL = 'tiphys.io/audit';
export const KEPT_MS = 90 * 86_400_000;
export const HEAD_CHARACTERS = 64 * 1024;
/** A part is closed at this gzipped size, which leaves room for one more head within a ConfigMap's 1 MiB. */
export const PART_BYTES = 512 * 1024;
/** A part is deleted whole, so an entry may be stored this much longer than it is shown. */
export const PART_SPAN_MS = 7 * 86_400_000;

/** How many parts each tier has. No tier can take another's room. */
export const TIERS = { decisions: 32, deployments: 48, routine: 16 } as const;
export type Tier = keyof typeof TIERS;

const TIER_OF: Readonly<Record<Action, Tier>> = {
  approve: 'decisions',
  'break-glass': 'decisions',
  rollback: 'decisions',
  terminate: 'decisions',
  confirm: 'decisions',
  delete: 'decisions',
  prune: 'decisions',
  keep: 'decisions',
  hold: 'decisions',
  unhold: 'decisions',
  pause: 'decisions',
  resume: 'decisions',
  abort: 'decisions',
  undo: 'decisions',
  create: 'deployments',
  sync: 'deployments',
  rollout: 'deployments',
  generate: 'routine',
  start: 'routine',
  status: 'routine',
  health: 'routine',
  'self-heal': 'routine',
  'dry-run': 'routine',
  notify: 'routine',
};

/** Automated prunes must not crowd out decisions: they repeat for as long as something recreates the resource. */
export function tierOf({ action, actor }: AuditEntry): Tier {
  return action === 'prune' && actor === 'tiphys' ? 'deployments' : TIER_OF[action];
}

export interface Part {
  readonly tier: Tier;
  /** The part's position in its tier. It only grows; the ConfigMap's name has it modulo the tier's size. */
  readonly number: number;
  readonly oldest: string;
  readonly newest: string;
  readonly bytes: number;
}

export interface Index {
  /** How many times the head has been emptied. */
  readonly moves: number;
  readonly parts: readonly Part[];
  /** By tier: the time of the newest entry that was dropped for lack of room. */
  readonly dropped?: Partial<Record<Tier, string>>;
}

export function partName({ tier, number }: Pick<Part, 'tier' | 'number'>): string {
  return `${HEAD}-${tier}-${number % TIERS[tier]}`;
}

export const TRAIL_MAPS: readonly string[] = [
  HEAD,
  ...Object.entries(TIERS).flatMap(([tier, count]) =>
    Array.from({ length: count }, (_, number) => partName({ tier: tier as Tier, number })),
  ),
];
