import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { SourceView } from '../../api.ts';
import { withQuery } from '../client.ts';
import { Ago } from '../parts/time.tsx';
import type { AppProps } from './data.ts';

export function Revision({ source: { revision, commitUrl } }: { readonly source: SourceView }): ReactNode {
  if (commitUrl === undefined) return <span className="mono">{revision}</span>;
  return (
    <a className="mono link" href={commitUrl} target="_blank" rel="noreferrer">
      {revision}
    </a>
  );
}

/** Shows a repository by the last part of its URL. */
export function SourceName({
  source: { repository, path, target },
}: {
  readonly source: SourceView;
}): ReactNode {
  const name = repository
    .split('/')
    .findLast(Boolean)
    ?.replace(/\.git$/, '');
  return (
    <span title={repository}>
      {name}
      {path && path !== '.' && ` / ${path}`} <span className="dim">@ {target}</span>
    </span>
  );
}

export function Fact({
  label,
  children,
}: {
  readonly label: string;
  readonly children: ReactNode;
}): ReactNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function Facts({ app }: AppProps): ReactNode {
  return (
    <dl className="facts">
      {app.sources.map((source, index) => (
        <Fact key={index} label="Source">
          <SourceName source={source} /> <Revision source={source} />
        </Fact>
      ))}
      <Fact label="Destination">
        <Link href={withQuery('/', { cluster: app.cluster })}>{app.cluster}</Link>
        {app.namespace && ` / ${app.namespace}`}
      </Fact>
      <Fact label="Project">
        <Link href={withQuery('/', { project: app.project })}>{app.project}</Link>
      </Fact>
      {app.labels.length > 0 && (
        <Fact label="Labels">
          {app.labels.map((label) => (
            <Link key={label} className="label" href={withQuery('/', { q: label })}>
              {label}
            </Link>
          ))}
        </Fact>
      )}
      <Fact label="Sync policy">{app.policy}</Fact>
      {app.rollout && (
        <Fact label="Rollout">
          <Link className="link" href={`/rollouts/${app.rollout}`}>
            {app.rollout.split('/')[1]}
          </Link>
        </Fact>
      )}
      <Fact label="Compared">{app.comparedAt ? <Ago time={app.comparedAt} /> : 'never'}</Fact>
    </dl>
  );
}
