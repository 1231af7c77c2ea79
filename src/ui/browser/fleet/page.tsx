import { Inbox, Lock, SearchX } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from 'react';
import { Link, useSearchParams } from 'wouter';
import { countOf } from '../../../messages/phrases.ts';
import { needsAttention, URGENCIES } from '../../../operate/why/attention.ts';
import type { FleetRow } from '../../api.ts';
import { toggled, useParameter, useParameters } from '../parts/address.ts';
import { Choices } from '../parts/choices.tsx';
import { SearchField, Switch } from '../parts/fields.tsx';
import { Empty } from '../parts/states.tsx';
import { lookOf, Mark, URGENCY_NAMES } from '../parts/status.tsx';
import type { FleetState } from './data.ts';
import { ATTENTION, type Facet, FACETS, filterRows, shownRows } from './filter.ts';
import { FleetTable, type TableHandle } from './table.tsx';
import { keepPlace } from './place.ts';
import { Selection } from './selection.tsx';

function FacetChoice({
  facet,
  rows,
}: {
  readonly facet: Facet;
  readonly rows: readonly FleetRow[];
}): ReactNode {
  const [values, setValues] = useParameters(facet);
  const choices = useMemo(() => [...new Set(rows.map((row) => row[facet]))], [rows, facet]);
  return <Choices label={FACETS[facet]} values={values} onChange={setValues} choices={choices} />;
}

function Tallies({ rows }: { readonly rows: readonly FleetRow[] }): ReactNode {
  const [shown, show] = useParameters('show');
  return (
    <div className="tallies">
      {URGENCIES.map((urgency) => {
        const count = rows.filter((row) => row.urgency === urgency).length;
        return (
          <button
            key={urgency}
            className={count > 0 ? lookOf(urgency).tone : 'idle none'}
            aria-pressed={shown.includes(urgency)}
            onClick={() => show(toggled(shown, urgency))}
          >
            <Mark of={urgency} />
            <b>{count.toLocaleString('en')}</b> {URGENCY_NAMES[urgency]}
          </button>
        );
      })}
    </div>
  );
}

function verdictOf(rows: readonly FleetRow[], isFiltered: boolean): string {
  const count = rows.filter(({ urgency }) => needsAttention(urgency)).length;
  if (count === 0) return `Nothing ${isFiltered ? 'that matches ' : ''}needs attention`;
  return `${countOf(count, isFiltered ? 'matching application' : 'application')} ${count === 1 ? 'needs' : 'need'} attention`;
}

export function FleetView({ fleet: { rows, leftOut } }: { readonly fleet: FleetState }): ReactNode {
  const [parameters] = useSearchParams();
  const [words, setWords] = useParameter('q');
  const [shown, show] = useParameters('show');
  const table = useRef<TableHandle>(null);
  const found = useMemo(() => filterRows(rows, parameters), [rows, parameters]);
  const listed = useMemo(() => shownRows(found, parameters), [found, parameters]);
  const [ids, select] = useState<readonly string[]>([]);
  const selected = useMemo(() => new Set(ids), [ids]);
  const toggle = useCallback((id: string) => select((before) => toggled(before, id)), []);
  useEffect(() => keepPlace({ search: location.search, scrollTop: 0, focused: undefined }), [parameters]);
  if (rows.length === 0 && leftOut)
    return (
      <Empty Icon={Lock} title="No applications that you may read">
        <p>{leftOut}</p>
      </Empty>
    );
  if (rows.length === 0)
    return (
      <Empty Icon={Inbox} title="No applications yet">
        <p>An Application shows here as soon as it is in the cluster.</p>
        <pre>kubectl apply -f application.yaml</pre>
      </Empty>
    );
  return (
    <div className="page fleet">
      <title>Applications · Tiphys</title>
      <header className="heading">
        <h1>{verdictOf(listed, listed.length < rows.length)}</h1>
        <Tallies rows={found} />
      </header>
      <div className="toolbar">
        <SearchField
          label="Search names, causes, key=value"
          value={words}
          onChange={setWords}
          onLeave={() => table.current?.focusFirst()}
        />
        {(Object.keys(FACETS) as Facet[]).map((facet) => (
          <FacetChoice key={facet} facet={facet} rows={rows} />
        ))}
        <Switch
          label="Needs attention"
          value={shown.includes(ATTENTION)}
          onChange={() => show(toggled(shown, ATTENTION))}
        />
        <output className="aside">
          {listed.length < rows.length && `${listed.length.toLocaleString('en')} of `}
          {rows.length.toLocaleString('en')} {rows.length === 1 ? 'application' : 'applications'}
        </output>
      </div>
      {listed.length > 0 ? (
        <FleetTable rows={listed} selected={selected} onToggle={toggle} onSelect={select} ref={table} />
      ) : (
        <Empty Icon={SearchX} title="No application matches">
          <Link href="/" className="button">
            Clear the filters
          </Link>
        </Empty>
      )}
      <Selection rows={listed.filter(({ id }) => selected.has(id))} onClear={() => select([])} />
      {leftOut && <p className="dim">{leftOut}</p>}
    </div>
  );
}
