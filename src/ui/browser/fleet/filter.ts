import { needsAttention } from '../../../operate/why/attention.ts';
import type { FleetRow } from '../../api.ts';

/** The fields that the URL can filter on, with their labels. */
export const FACETS = { project: 'Project', cluster: 'Cluster', sync: 'Sync', health: 'Health' } as const;
export type Facet = keyof typeof FACETS;

/** A value of `show`, beside the urgencies. */
export const ATTENTION = 'attention';

function holdsWords(row: FleetRow, words: readonly string[]): boolean {
  const { name, project, cluster, namespace, revision, sentence, detail, labels, sync, health, operation } =
    row;
  const shown = [
    name,
    project,
    `${cluster} / ${namespace}`,
    revision,
    sentence,
    detail,
    sync,
    health,
    operation?.kind,
  ];
  const text = shown.join(' ').toLowerCase();
  // `tier=2` must not find `tier=21`.
  const isInLabel = (word: string, label: string): boolean =>
    /=./.test(word) ? label === word : label.includes(word);
  return words.every(
    (word) => text.includes(word) || labels.some((label) => isInLabel(word, label.toLowerCase())),
  );
}

/** Keeps the rows that hold every word of `q`, and have one of the values of each facet. */
export function filterRows(rows: readonly FleetRow[], parameters: URLSearchParams): FleetRow[] {
  const words = (parameters.get('q') ?? '').toLowerCase().split(/\s+/).filter(Boolean);
  const narrowed = (Object.keys(FACETS) as Facet[])
    .map((facet) => ({ facet, values: parameters.getAll(facet).filter(Boolean) }))
    .filter(({ values }) => values.length > 0);
  return rows.filter(
    (row) =>
      narrowed.every(({ facet, values }) => values.includes(row[facet])) &&
      (words.length === 0 || holdsWords(row, words)),
  );
}

/** Keeps the rows of the urgencies in `show`. */
export function shownRows(rows: readonly FleetRow[], parameters: URLSearchParams): readonly FleetRow[] {
  const shown = parameters.getAll('show').filter(Boolean);
  if (shown.length === 0) return rows;
  return rows.filter(
    ({ urgency }) => shown.includes(urgency) || (shown.includes(ATTENTION) && needsAttention(urgency)),
  );
}
