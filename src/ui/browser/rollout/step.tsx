import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'wouter';
import { shortRevisions } from '../../../messages/phrases.ts';
import type { FleetRow, RolloutPage, StepView } from '../../api.ts';
import { lookOf, Mark } from '../parts/status.tsx';
import { Gate, Soak } from './gate.tsx';

/** A step with more apps than this names only the failing ones, and draws the others as squares. */
const MOST_NAMED = 8;

interface Props {
  readonly subject: string;
  readonly rollout: RolloutPage;
  readonly step: StepView;
  readonly apps: ReadonlyMap<string, FleetRow>;
}

function Members({ rollout, step, apps }: Omit<Props, 'subject'>): ReactNode {
  const members = step.applications.map(({ application: name, status, message }) => {
    const id = `${rollout.namespace}/${name}`;
    const row = apps.get(id);
    return row?.urgency === 'failing'
      ? { id, name, status: 'Failed', message: [row.sentence, row.detail].filter(Boolean).join(' ') }
      : { id, name, status, message };
  });
  const isMany = members.length > MOST_NAMED;
  const named = members.filter(({ status }) => !isMany || status === 'Failed').slice(0, MOST_NAMED);
  return (
    <>
      {isMany && (
        <div className="squares">
          {members.map(({ id, name, status }) => (
            <Link
              key={id}
              href={`/apps/${id}`}
              className={lookOf(status).tone}
              title={`${name}: ${status}`}
            />
          ))}
        </div>
      )}
      <ul>
        {named.map(({ id, name, status, message }) => (
          <li key={id}>
            <Link href={`/apps/${id}`}>
              <Mark of={status} label={status} />
              <span>
                <b>{name}</b> {status !== 'Healthy' && <small>{message}</small>}
              </span>
            </Link>
          </li>
        ))}
        {members.length === 0 && <li className="dim">Selects no application</li>}
      </ul>
    </>
  );
}

function Release({
  label,
  release,
}: {
  readonly label: string;
  readonly release: StepView['has'];
}): ReactNode {
  if (release === undefined) return null;
  return (
    <>
      {label} release {release.number}{' '}
      <span className="mono dim">{shortRevisions(release.revisions.slice(0, 3))}</span>
    </>
  );
}

export function Step(props: Props): ReactNode {
  const { rollout, step } = props;
  const state = step.phase;
  const item = useRef<HTMLLIElement>(null);
  const isCurrent = step.step === rollout.step;
  useEffect(() => {
    if (isCurrent) item.current?.scrollIntoView({ block: 'nearest', inline: 'center' });
  }, [isCurrent]);
  const healthy = step.applications.filter(({ status }) => status === 'Healthy').length;
  return (
    <li
      ref={item}
      className={lookOf(state).tone}
      aria-label={`Step ${step.step}`}
      aria-current={isCurrent && 'step'}
    >
      <div className="station">
        <Mark of={state} label={state} />
      </div>
      <div className="card">
        <header>
          <h3>Step {step.step}</h3>
          <span className="dim">
            {healthy} of {step.applications.length} Healthy
          </span>
          <p className="mono dim">
            {step.selects}
            {step.maxUpdate !== undefined && ` · ${step.maxUpdate} at a time`}
          </p>
          <p>
            <Release label="Has" release={step.has} /> <Release label="Next:" release={step.next} />
          </p>
        </header>
        {step.gate && <Gate {...props} />}
        <Members {...props} />
        {step.soak && <Soak step={step} />}
      </div>
    </li>
  );
}
