import type { UseQueryResult } from '@tanstack/react-query';
import { KeyRound, Lock, type LucideIcon, SearchX, TriangleAlert, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { isOutage, type Trouble, withQuery } from '../client.ts';
import { Ago } from './time.tsx';
import type { Tone } from './status.tsx';

interface EmptyProps {
  readonly Icon: LucideIcon;
  readonly title: string;
  readonly children?: ReactNode;
}

export function Empty({ Icon, title, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ what }: { readonly what: string }): ReactNode {
  return (
    <output className="loading">
      <span>{what}…</span>
      <i />
      <i />
      <i />
    </output>
  );
}

const FAILURES: Readonly<
  Record<Trouble['kind'], Omit<EmptyProps, 'children'> & { readonly advice?: string }>
> = {
  locked: {
    Icon: KeyRound,
    title: 'This console is locked',
    advice: 'Open the address that tiphys printed. It holds a token, which is new on each start.',
  },
  'signed-out': { Icon: KeyRound, title: 'You are signed out' },
  forbidden: {
    Icon: Lock,
    title: 'You may not see this',
    advice: 'The console has your rights in Kubernetes, and no others.',
  },
  stopped: {
    Icon: Unplug,
    title: 'The console does not answer',
    advice: 'If you started it yourself, run tiphys ui again and open the new address.',
  },
  unreachable: { Icon: Unplug, title: 'The cluster does not answer' },
  missing: { Icon: SearchX, title: 'Not found' },
  invalid: { Icon: TriangleAlert, title: 'This address is not valid' },
  refused: { Icon: TriangleAlert, title: 'This cannot be shown' },
  failed: { Icon: TriangleAlert, title: 'This cannot be shown' },
};

export function Failure({ trouble }: { readonly trouble: Trouble }): ReactNode {
  const { advice, ...look } = FAILURES[trouble.kind];
  return (
    <Empty {...look}>
      {advice && <p>{advice}</p>}
      {trouble.kind === 'signed-out' ? (
        <a
          className="button primary"
          href={withQuery('/auth/sign-in', { next: location.pathname + location.search })}
        >
          Sign in
        </a>
      ) : (
        trouble.kind !== 'locked' && <pre>{trouble.message}</pre>
      )}
    </Empty>
  );
}

export function Notice({
  tone = 'warn',
  children,
}: {
  readonly tone?: Tone;
  readonly children: ReactNode;
}): ReactNode {
  return (
    <p className={`notice ${tone}`}>
      <TriangleAlert aria-hidden />
      <span>{children}</span>
    </p>
  );
}

interface LoadedProps<Answer> {
  readonly query: UseQueryResult<Answer>;
  readonly what: string;
  readonly children: (answer: Answer) => ReactNode;
}

/** The last answer stays through an outage, and is marked as old. */
export function Loaded<Answer>({ query, what, children }: LoadedProps<Answer>): ReactNode {
  const { data, error, dataUpdatedAt } = query;
  if (error && (data === undefined || !isOutage(error))) return <Failure trouble={error} />;
  if (data === undefined) return <Loading what={what} />;
  return (
    <>
      {error && (
        <div className="old">
          <Notice>
            This was read <Ago time={new Date(dataUpdatedAt).toISOString()} />. {error.message}
          </Notice>
        </div>
      )}
      {children(data)}
    </>
  );
}
