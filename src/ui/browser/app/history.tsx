import { History, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Commits, Deployment, Past } from '../../api.ts';
import { ActionButton } from '../actions/button.tsx';
import { useApi, useCostlyApi } from '../client.ts';
import { Empty, Notice } from '../parts/states.tsx';
import { Ago } from '../parts/time.tsx';
import { type AppProps, pathOf } from './data.ts';
import { Revision, SourceName } from './facts.tsx';
import { Runs } from './runs.tsx';

const PAST_MS = 5000;

function Entry({
  app,
  entry,
  commits,
  marks,
}: AppProps & {
  readonly marks: Past['marks'][number] | undefined;
  readonly entry: Deployment;
  readonly commits: Commits;
}): ReactNode {
  return (
    <tr>
      <td className="dim tight">{entry.id}</td>
      <td className="tight">
        <Ago time={entry.deployedAt} />
      </td>
      <td>{entry.by}</td>
      <td>
        {entry.sources.map((source, index) => (
          <div key={index}>
            <SourceName source={source} />
          </div>
        ))}
      </td>
      <td>
        {entry.sources.map((source, index) => (
          <div key={index}>
            <Revision source={source} /> <span>{commits[source.revision]?.subject}</span>{' '}
            <span className="dim">{commits[source.revision]?.author}</span>
          </div>
        ))}
      </td>
      <td className="end">
        {marks?.isRollback && <span className="status pill warn">Rollback</span>}{' '}
        {marks?.failure && <span className="status pill bad">It {marks.failure}</span>}{' '}
        {entry.isLastHealthy && <span className="status pill good">Last healthy</span>}{' '}
        {entry.isLatest && <span className="status pill idle">Latest</span>}
        {!(entry.isLatest && app.sync === 'Synced' && app.timeline?.phase === 'Succeeded') && (
          <ActionButton
            subject={pathOf(app)}
            allowed={app.mayAct}
            request={{ action: 'rollback', id: entry.id }}
            Icon={Undo2}
          >
            Roll back…
          </ActionButton>
        )}
      </td>
    </tr>
  );
}

function FailedEntry({ failure }: { readonly failure: Past['failures'][number] }): ReactNode {
  const { time, isRollback, by, revision, reason, terminatedBy } = failure;
  return (
    <tr>
      <td className="dim tight">–</td>
      <td className="tight">
        <Ago time={time} />
      </td>
      <td>{by}</td>
      <td colSpan={2}>
        <span className="mono">{revision}</span> <span className="dim">{reason}</span>
      </td>
      <td className="end">
        {isRollback && <span className="status pill warn">Rollback</span>}{' '}
        <span className="status pill bad">{terminatedBy ? `Terminated by ${terminatedBy}` : 'Failed'}</span>
      </td>
    </tr>
  );
}

export function HistoryTab({ app }: AppProps): ReactNode {
  const path = `${pathOf(app)}/commits`;
  const queryKey = [path, app.history[0]?.deployedAt];
  const commits = useApi<Commits>(path, false, { queryKey, staleTime: Infinity }).data ?? {};
  const pastPath = `${pathOf(app)}/past`;
  const past = useCostlyApi<Past>(pastPath, [pastPath, app.timeline?.finishedAt], PAST_MS);
  const rows = [
    ...app.history.map((entry) => ({
      // The history has whole seconds.
      atMs: Date.parse(entry.deployedAt) + 999,
      row: (
        <Entry key={entry.id} app={app} entry={entry} commits={commits} marks={past.data?.marks[entry.id]} />
      ),
    })),
    ...(past.data?.failures ?? []).map((failure) => ({
      atMs: Date.parse(failure.time),
      row: <FailedEntry key={failure.time} failure={failure} />,
    })),
  ];
  return (
    <>
      {past.error && <Notice tone="idle">Failures and rollbacks are not marked. {past.error.message}</Notice>}
      {rows.length === 0 ? (
        <Empty Icon={History} title="Not deployed yet" />
      ) : (
        <div className="card">
          <table className="list" aria-label="Deployments">
            <thead>
              <tr>
                {['ID', 'When', 'Who', 'What', 'Commit', ''].map((column) => (
                  <th key={column}>{column}</th>
                ))}
              </tr>
            </thead>
            <tbody>{rows.toSorted((a, b) => b.atMs - a.atMs).map(({ row }) => row)}</tbody>
          </table>
        </div>
      )}
      <Runs app={app} />
    </>
  );
}
