import { ArrowRight, RotateCw, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { TreeNode } from '../../api.ts';
import { ActionButton } from '../actions/button.tsx';
import { useApi, withQuery } from '../client.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Loaded } from '../parts/states.tsx';
import { Mark, Status } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';
import { type AppProps, flatten, pathOf } from './data.ts';
import { Fact } from './facts.tsx';

const WORKLOADS = ['apps/Deployment', 'apps/StatefulSet', 'apps/DaemonSet'];
/** The values of these facts are in thousandths, and are only for Argo CD's own charts. */
const UNSHOWN_INFO = ['cpu', 'memory'];

interface Props extends AppProps {
  readonly node: TreeNode;
  readonly state: string;
  /** Whether the app's source declares the resource, as opposed to a controller creating it. */
  readonly isOwn: boolean;
  readonly onClose: () => void;
}

export function ResourcePanel({ app, node, state, isOwn, onClose }: Props): ReactNode {
  const { group, kind, namespace, name } = node;
  const resource = { group, kind, namespace, name };
  const manifest = useApi<string>(withQuery(`${pathOf(app)}/manifest`, resource), 5000, { gcTime: 0 });
  const about = (tab: string): string => withQuery(`${pathOf(app)}/${tab}`, { of: `${kind}/${name}` });
  const title = (
    <>
      {state && <Mark of={state} />} <span className="dim">{kind}</span> {name}
    </>
  );
  return (
    <Dialog isInAddress className="panel" title={title} onClose={onClose}>
      <div className="body">
        {node.message && <p className="detail">{node.message}</p>}
        <dl className="facts">
          {node.health && (
            <Fact label="Health">
              <Status of={node.health} />
            </Fact>
          )}
          {node.status && (
            <Fact label="Status">
              <Status of={node.status} />
            </Fact>
          )}
          {namespace && <Fact label="Namespace">{namespace}</Fact>}
          {node.createdAt && (
            <Fact label="Created">
              <Ago time={node.createdAt} />
            </Fact>
          )}
          {node.info
            ?.filter((item) => item.value && !UNSHOWN_INFO.includes(item.name))
            .map((item) => (
              <Fact key={item.name} label={item.name}>
                {item.value}
              </Fact>
            ))}
          {node.images?.map((image) => (
            <Fact key={image} label="Image">
              {image}
            </Fact>
          ))}
        </dl>
        <div className="buttons">
          {flatten([node]).some((each) => each.kind === 'Pod') && (
            <Link className="button" href={about('logs')}>
              <ScrollText aria-hidden /> Logs
            </Link>
          )}
          <Link className="button" href={about('events')}>
            Events
          </Link>
          {isOwn && WORKLOADS.includes(`${group}/${kind}`) && (
            <ActionButton subject={pathOf(app)} request={{ action: 'restart', resource }} Icon={RotateCw}>
              Restart…
            </ActionButton>
          )}
          {group === 'argoproj.io' && kind === 'Application' && (
            <Link className="button" href={pathOf({ id: `${namespace}/${name}` })}>
              Open it <ArrowRight aria-hidden />
            </Link>
          )}
        </div>
        <Loaded query={manifest} what="Reading the live manifest">
          {(text) => <pre className="manifest">{text}</pre>}
        </Loaded>
      </div>
    </Dialog>
  );
}
