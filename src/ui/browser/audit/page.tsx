import { Download, ScrollText } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { shortRevisions } from '../../../messages/phrases.ts';
import type { AuditPage } from '../../api.ts';
import { send, useCostlyApi, withQuery } from '../client.ts';
import { useParameter } from '../parts/address.ts';
import { SearchField, Switch } from '../parts/fields.tsx';
import { Empty, Loaded, Notice } from '../parts/states.tsx';
import { Status } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';

const COLUMNS = ['When', 'Action', 'Outcome', 'Name', 'Revision', 'Actor', 'Details'];

async function download(path: string): Promise<void> {
  // Without the byte order mark, Excel does not read a CSV file as UTF-8.
  const url = URL.createObjectURL(new Blob(['\uFEFF', await (await send(path)).blob()]));
  Object.assign(document.createElement('a'), { href: url, download: 'tiphys-audit.csv' }).click();
  URL.revokeObjectURL(url);
}

function Entry({ entry }: { readonly entry: AuditPage['entries'][number] }): ReactNode {
  const { time, action, outcome, app, applicationSet, revision, actor, claimed, reason, resources } = entry;
  return (
    <tr>
      <td className="dim">
        <Ago time={time} />
      </td>
      <td>{action}</td>
      <td>
        <Status of={outcome} />
      </td>
      <th scope="row">
        <Link href={app ? `/apps/${app}` : `/rollouts/${applicationSet}`}>
          {(app || applicationSet).split('/')[1]}
        </Link>
      </th>
      <td className="mono dim" title={revision}>
        {shortRevisions(revision.split(', '))}
      </td>
      <td>
        {actor}
        {claimed && (
          <span className="dim" title="The request names this person. The API server has not vouched for it.">
            {' '}
            (claimed)
          </span>
        )}
      </td>
      <td>{[resources.join(', '), reason].filter(Boolean).join(': ')}</td>
    </tr>
  );
}

export function AuditView(): ReactNode {
  const [search, setSearch] = useParameter('search');
  const [days, setDays] = useParameter('days');
  const [all, setAll] = useParameter('all');
  const [app] = useParameter('app');
  const [failure, setFailure] = useState('');
  const filter = { search, days, all, app };
  const path = withQuery('/audit', filter);
  const query = useCostlyApi<AuditPage>(path, [path], 10_000);
  const save = (): void =>
    void download(withQuery('/audit/csv', filter)).then(
      () => setFailure(''),
      (error: Error) => setFailure(error.message),
    );
  return (
    <div className="page">
      <title>Audit · Tiphys</title>
      <header className="heading">
        <h1>Audit{app && ` of ${app}`}</h1>
      </header>
      <div className="toolbar">
        <SearchField label="Search the trail" value={search} onChange={setSearch} />
        <select aria-label="Period" value={days || '7'} onChange={(event) => setDays(event.target.value)}>
          {['1', '7', '30', '90'].map((count) => (
            <option key={count} value={count}>
              {count === '1' ? 'Last day' : `Last ${count} days`}
            </option>
          ))}
        </select>
        <Switch
          label="Routine events"
          value={all === 'true'}
          onChange={(isOn) => setAll(isOn ? 'true' : '')}
        />
        <button type="button" className="button" onClick={save}>
          <Download aria-hidden /> CSV
        </button>
      </div>
      {failure && <Notice tone="bad">{failure}</Notice>}
      <Loaded query={query} what="Reading the audit trail">
        {({ entries, hasOlder, gaps, undelivered }) => (
          <>
            {undelivered > 0 && (
              <Notice tone="bad">
                Notifications that could not be delivered: {undelivered}. Their action is notify.
              </Notice>
            )}
            {gaps.map((gap) => (
              <Notice key={gap} tone="warn">
                {gap}
              </Notice>
            ))}
            {entries.length === 0 ? (
              <Empty Icon={ScrollText} title="No entries" />
            ) : (
              <div className="card">
                <table className="list" aria-label="Audit trail">
                  <thead>
                    <tr>
                      {COLUMNS.map((column) => (
                        <th key={column}>{column}</th>
                      ))}
                    </tr>
                  </thead>
                  <tbody>
                    {entries.map((entry) => (
                      <Entry key={entry.id} entry={entry} />
                    ))}
                  </tbody>
                </table>
              </div>
            )}
            {hasOlder && <p className="dim">Older entries are in the CSV file.</p>}
          </>
        )}
      </Loaded>
    </div>
  );
}
