import { Equal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ResourceChange } from '../../api.ts';
import { useCostlyApi } from '../client.ts';
import { Diff } from '../parts/diff.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { type AppProps, pathOf } from './data.ts';
import { Ago } from '../parts/time.tsx';

const VERBS = { added: 'create', changed: 'change', removed: 'delete' };
const DIFF_MS = 8000;
const MOST_OPEN = 10;

export function DiffTab({ app }: AppProps): ReactNode {
  const path = `${pathOf(app)}/diff`;
  // A diff renders the source, so it is refetched after each comparison, and otherwise less often the longer it takes.
  const queryKey = [path, app.revision, app.sync, app.differing, app.comparedAt, app.timeline?.finishedAt];
  const query = useCostlyApi<readonly ResourceChange[]>(path, queryKey, DIFF_MS);
  return (
    <Loaded query={query} what="Rendering the source">
      {(changes) =>
        changes.length === 0 ? (
          <Empty Icon={Equal} title="The cluster is as the source says" />
        ) : (
          <>
            <p className="dim">
              How the cluster differs from the source: <span className="key removed">− in the cluster</span>{' '}
              <span className="key added">+ in the source</span>. The values of Secrets are masked.{' '}
              {query.isPlaceholderData ? (
                'Being read again…'
              ) : (
                <>
                  Read <Ago time={new Date(query.dataUpdatedAt).toISOString()} />.
                </>
              )}
            </p>
            {changes.map(({ change, kind, namespace, name, diff }, index) => (
              <details key={index} className="card change-card" open={changes.length <= MOST_OPEN}>
                <summary>
                  <span className={`verb ${VERBS[change]}`}>{VERBS[change]}</span>{' '}
                  <b>
                    {kind} {name}
                  </b>{' '}
                  <span className="dim">{namespace}</span>
                </summary>
                <Diff lines={diff} />
              </details>
            ))}
          </>
        )
      }
    </Loaded>
  );
}
