import { ChevronRight, CircleStop, Pause, Play, Undo2 } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { Link } from 'wouter';
import { shortRevisions } from '../../../messages/phrases.ts';
import type { RolloutPage } from '../../api.ts';
import { ActionButton } from '../actions/button.tsx';
import { useApi } from '../client.ts';
import type { FleetState } from '../fleet/data.ts';
import { Loaded, Notice } from '../parts/states.tsx';
import { lookOf, Mark, Status } from '../parts/status.tsx';
import { Step } from './step.tsx';

interface Props {
  readonly id: string;
  readonly fleet: FleetState | undefined;
}

function Commits({
  label,
  changes,
}: {
  readonly label: string;
  readonly changes: RolloutPage['changes'];
}): ReactNode {
  if (!changes?.count) return null;
  return (
    <details className="commits">
      <summary>
        {label} ({changes.count})
      </summary>
      <ul>
        {changes.commits.map(({ commit, author, subject }) => (
          <li key={commit}>
            <span className="mono">{shortRevisions([commit])}</span> {subject}{' '}
            <span className="dim">{author}</span>
          </li>
        ))}
      </ul>
    </details>
  );
}

function Rollout({ id, fleet, rollout }: Props & { readonly rollout: RolloutPage }): ReactNode {
  const { name, phase, message, problems, steps, unselected, paused } = rollout;
  const common = { subject: `/rollouts/${id}`, allowed: rollout.mayAct };
  const soak = steps.find(({ step }) => step === rollout.step)?.soak;
  const failures = steps.flatMap(({ failure }) => failure ?? []);
  const rows = fleet?.rows;
  const apps = useMemo(() => new Map(rows?.map((row) => [row.id, row])), [rows]);
  return (
    <div className="page">
      <title>{`${name} · Tiphys`}</title>
      <header className="heading">
        <div className="title">
          <Link href="/rollouts">Rollouts</Link>
          <ChevronRight aria-hidden />
          <h1>{name}</h1>
          <Status pill of={phase} />
        </div>
        <div className="buttons">
          {paused || phase === 'Aborted' ? (
            <ActionButton {...common} request={{ action: 'resume' }} Icon={Play}>
              Resume
            </ActionButton>
          ) : (
            <ActionButton {...common} request={{ action: 'pause' }} Icon={Pause}>
              Pause
            </ActionButton>
          )}
          {phase !== 'Complete' && phase !== 'Aborted' && !rollout.toRevert && phase !== 'Undone' && (
            <ActionButton {...common} request={{ action: 'abort' }} Icon={CircleStop}>
              Abort
            </ActionButton>
          )}
          {rollout.undoesTo && (
            <ActionButton {...common} request={{ action: 'undo' }} Icon={Undo2}>
              Undo
            </ActionButton>
          )}
        </div>
      </header>
      <section className={`card why ${lookOf(phase).tone}`} aria-label="Why">
        <Mark of={phase} />
        <div className="told">
          <h2 aria-live="polite">
            {phase === 'Soaking' && soak ? `Step ${rollout.step} must stay Healthy for ${soak}` : message}.
          </h2>
          <p className="dim">
            {rollout.release !== undefined && (
              <>
                Release {rollout.release} at{' '}
                <span className="mono">
                  {shortRevisions(rollout.revisions.slice(0, 3)) || 'an unknown revision'}
                </span>
                .{' '}
              </>
            )}
            A step gets a release once it has passed all the steps before.
          </p>
          {failures.map((failure) => (
            <Notice key={failure} tone="bad">
              {failure}
            </Notice>
          ))}
          <Commits
            label={rollout.toRevert ? 'Commits to revert' : 'Commits'}
            changes={rollout.toRevert ?? rollout.changes}
          />
          {paused && phase !== 'Paused' && (
            <Notice>It is paused: a new release will not be rolled out.</Notice>
          )}
          {problems.map((problem) => (
            <Notice key={problem} tone="bad">
              {problem}
            </Notice>
          ))}
        </div>
        {phase === 'AwaitingApproval' && (
          <div className="buttons">
            <ActionButton primary {...common} request={{ action: 'approve', step: rollout.step }}>
              Approve…
            </ActionButton>
          </div>
        )}
      </section>
      <ol className="steps" aria-label="Steps">
        {steps.map((step) => (
          <Step key={step.step} subject={common.subject} rollout={rollout} step={step} apps={apps} />
        ))}
      </ol>
      {unselected.length > 0 && <p className="dim">In no step, and left alone: {unselected.join(', ')}</p>}
    </div>
  );
}

export function RolloutPicture({ id, fleet }: Props): ReactNode {
  const query = useApi<RolloutPage>(`/rollouts/${id}`, 1000, { gcTime: 0 });
  return (
    <Loaded query={query} what={`Reading ${id}`}>
      {(rollout) => <Rollout id={id} fleet={fleet} rollout={rollout} />}
    </Loaded>
  );
}
