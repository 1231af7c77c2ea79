import {
  CircleArrowUp,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CirclePause,
  CircleX,
  Clock,
  Hand,
  LoaderCircle,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Urgency } from '../../api.ts';

export type Tone = 'bad' | 'ask' | 'warn' | 'busy' | 'good' | 'idle';

export interface Look {
  readonly tone: Tone;
  readonly Icon: LucideIcon;
}

/** Each status has its own icon, so that colour never carries a meaning alone. */
const LOOKS: readonly (Look & { readonly words: readonly string[] })[] = [
  {
    tone: 'bad',
    Icon: CircleX,
    words: ['failing', 'Degraded', 'Failed', 'failed', 'Error', 'SyncFailed', 'Aborted'],
  },
  { tone: 'ask', Icon: Hand, words: ['waiting', 'AwaitingApproval'] },
  { tone: 'warn', Icon: CircleArrowUp, words: ['drifted', 'OutOfSync', 'PruneSkipped'] },
  { tone: 'warn', Icon: CircleDashed, words: ['Missing'] },
  { tone: 'warn', Icon: CirclePause, words: ['Suspended', 'Paused', 'Held', 'Undone'] },
  {
    tone: 'busy',
    Icon: LoaderCircle,
    words: ['busy', 'Progressing', 'Running', 'Terminating', 'applying', 'applied'],
  },
  { tone: 'busy', Icon: Clock, words: ['Soaking', 'Requested'] },
  {
    tone: 'good',
    Icon: CircleCheck,
    words: ['fine', 'Healthy', 'Synced', 'Succeeded', 'Pruned', 'Complete', 'Completed', 'done'],
  },
  { tone: 'idle', Icon: CircleDashed, words: ['Waiting', 'Pending', 'pending'] },
];

export const URGENCY_NAMES: Readonly<Record<Urgency, string>> = {
  failing: 'Failing',
  waiting: 'Needs you',
  drifted: 'Out of sync',
  busy: 'In progress',
  fine: 'OK',
};

export function lookOf(word: string): Look {
  return LOOKS.find(({ words }) => words.includes(word)) ?? { tone: 'idle', Icon: CircleHelp };
}

export function Mark({ of, label }: { readonly of: string; readonly label?: string }): ReactNode {
  const { tone, Icon } = lookOf(of);
  return <Icon className={`mark ${tone}`} aria-label={label} aria-hidden={label === undefined} />;
}

export function Status({ of, pill }: { readonly of: string; readonly pill?: boolean }): ReactNode {
  if (of === '') return null;
  return (
    <span className={`status ${lookOf(of).tone} ${pill ? 'pill' : ''}`}>
      <Mark of={of} />
      {of === 'AwaitingApproval' ? 'Awaiting approval' : of}
    </span>
  );
}
