/** Keyword search attributes. Postgres has ten slots for them. */
export const SearchAttribute = {
  app: 'TiphysApp',
  project: 'TiphysProject',
  cluster: 'TiphysCluster',
  revision: 'TiphysRevision',
  outcome: 'TiphysOutcome',
} as const;

export type Labels = Partial<Record<keyof typeof SearchAttribute, string>>;

/** A typed search attribute, as Temporal's SDK takes it. */
interface Keyword {
  readonly key: { readonly name: string; readonly type: 'KEYWORD' };
  readonly value: string;
}

/** The length limit of a Keyword column on Postgres. */
const LONGEST_VALUE = 255;

export function searchAttributesOf(labels: Labels): Keyword[] {
  return (Object.entries(labels) as [keyof Labels, string | undefined][]).flatMap(([label, value]) =>
    value
      ? [{ key: { name: SearchAttribute[label], type: 'KEYWORD' }, value: value.slice(0, LONGEST_VALUE) }]
      : [],
  );
}
