import { ArrowRight, ScrollText, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Headline } from '../../api.ts';
import { ActionButton } from '../actions/button.tsx';
import { withQuery } from '../client.ts';
import { Notice } from '../parts/states.tsx';
import { lookOf, Mark, URGENCY_NAMES } from '../parts/status.tsx';
import { Age } from '../parts/time.tsx';
import { type AppProps, pathOf, type TreeProps, useRuns } from './data.ts';
import { useLog } from './log-stream.ts';
import { LogLines } from './logs.tsx';

const LAST_LINES = 5;
const BUTTONS = {
  sync: 'Sync…',
  rollback: 'Roll back…',
  terminate: 'Terminate…',
  'confirm-deletion': 'Confirm the deletion…',
};

function LastLines({ app, pod }: AppProps & { readonly pod: string }): ReactNode {
  const { lines } = useLog(app, { kind: 'Pod', name: pod, tail: String(LAST_LINES) });
  if (lines.length === 0) return null;
  return (
    <figure aria-label="The end of the log">
      <figcaption>
        The end of the log of <span className="mono">{pod}</span>
      </figcaption>
      <LogLines lines={lines.slice(-LAST_LINES)} />
    </figure>
  );
}

function Remedy({ app, remedy }: AppProps & Pick<Headline, 'remedy'>): ReactNode {
  if (remedy === undefined) return null;
  if (remedy === 'rollout')
    return (
      <Link className="button primary" href={`/rollouts/${app.rollout}`}>
        Open the rollout <ArrowRight aria-hidden />
      </Link>
    );
  return (
    <ActionButton
      primary
      subject={pathOf(app)}
      allowed={app.mayAct}
      request={{ action: remedy }}
      Icon={remedy === 'rollback' ? Undo2 : undefined}
    >
      {BUTTONS[remedy]}
    </ActionButton>
  );
}

/** The top of an app's page: the cause of its state, the evidence, and the actions that may help. */
export function Why({ app, tree }: TreeProps): ReactNode {
  const headline = tree.data?.refines === app.sentence ? tree.data.headline : app.headline;
  const { urgency, sentence, detail, since, pod, remedy } = headline;
  const idleQueue = useRuns(app).data?.idleQueue;
  const others = app.conditions.filter(({ message }) => !detail || !message.includes(detail));
  return (
    <section className={`card why ${lookOf(urgency).tone}`} aria-label="Why">
      <Mark of={urgency} label={URGENCY_NAMES[urgency]} />
      <div className="told">
        <h2 aria-live="polite">
          {sentence}{' '}
          {since && (
            <small>
              for <Age time={since} />
            </small>
          )}
        </h2>
        {detail && <p className="detail">{detail}</p>}
        {pod && <LastLines key={detail} app={app} pod={pod.name} />}
        {idleQueue && (
          <Notice tone="bad">
            No worker is running on task queue {idleQueue}, so this status may be old.
          </Notice>
        )}
        {others.map(({ type, message }) => (
          <Notice key={type + message} tone={type.endsWith('Error') ? 'bad' : 'warn'}>
            <b>{type}</b> {message}
          </Notice>
        ))}
      </div>
      <div className="buttons">
        {pod && (
          <Link className="button" replace href={withQuery(`${pathOf(app)}/logs`, { of: `Pod/${pod.name}` })}>
            <ScrollText aria-hidden /> Read the log
          </Link>
        )}
        <Remedy app={app} remedy={remedy} />
      </div>
    </section>
  );
}
