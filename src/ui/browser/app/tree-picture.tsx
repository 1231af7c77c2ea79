import { Boxes } from 'lucide-react';
import { type CSSProperties, type ReactNode, useMemo, useState } from 'react';
import type { TreeNode } from '../../api.ts';
import { lookOf, Mark } from '../parts/status.tsx';
import { flatten, idOf } from './data.ts';
import { BOX, type Box, boxesOf, draw, elbow, type Point, ROOT } from './tree-layout.ts';

const LONGEST_NAME = 28;

/** Keeps the end of a long name, where generated names differ. */
function shortened(name: string): string {
  return name.length > LONGEST_NAME ? `${name.slice(0, 15)}…${name.slice(-11)}` : name;
}

function captionOf({ info = [], hook, status, health }: TreeNode): string {
  const value = (name: string): string | undefined => info.find((item) => item.name === name)?.value;
  const restarts = value('Restart Count');
  const state = value('Status Reason') ?? (health === 'Healthy' ? '' : health);
  const sync = status === 'Synced' || health === 'Missing' ? '' : status;
  return [
    hook && `${hook} hook`,
    value('Revision')?.replace('Rev:', 'rev '),
    state,
    restarts && `↻ ${restarts}`,
    sync,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** The status that colours a resource: the worse of its health and its sync status. */
export function stateOf({ health, status }: TreeNode): string {
  return [health, status].find((word) => word !== '' && lookOf(word).tone !== 'good') ?? (health || status);
}

function leadsToFailure(node: Box['node']): boolean {
  return typeof node !== 'number' && flatten([node]).some((each) => lookOf(stateOf(each)).tone === 'bad');
}

export function Picture({
  roots,
  onOpen,
}: {
  readonly roots: readonly TreeNode[];
  readonly onOpen: (id: string) => void;
}): ReactNode {
  const [opened, setOpened] = useState<readonly string[]>([]);
  const boxes = boxesOf(roots, opened);
  // The layout is expensive, so it is kept while only health changes.
  const shape = JSON.stringify(boxes.map(({ parent, id }) => [parent, id]));
  const { width, height, places } = useMemo(() => draw(JSON.parse(shape) as [string, string][]), [shape]);
  const at = (id: string): Point => places.get(id) ?? { x: 0, y: 0 };
  const styleOf = (id: string, size: typeof BOX): CSSProperties => ({
    width: size.width,
    height: size.height,
    left: at(id).x - size.width / 2,
    top: at(id).y - size.height / 2,
  });
  return (
    <div className="card tree">
      <div style={{ width, height }}>
        <svg width={width} height={height} aria-hidden>
          {[false, true].flatMap((isBad) =>
            boxes
              .filter(({ node }) => leadsToFailure(node) === isBad)
              .map(({ id, parent }) => (
                <path key={id} d={elbow(at(parent), at(id))} className={isBad ? 'bad' : undefined} />
              )),
          )}
        </svg>
        <span className="root" style={styleOf(ROOT.id, ROOT)}>
          <Boxes aria-hidden />
        </span>
        {boxes.map(({ id, parent, node }) =>
          typeof node === 'number' ? (
            <button
              key={id}
              className="node more"
              style={styleOf(id, BOX)}
              onClick={() => setOpened([...opened, parent])}
            >
              {node} more
            </button>
          ) : (
            <button
              key={id}
              className={`node ${lookOf(stateOf(node)).tone}`}
              style={styleOf(id, BOX)}
              title={[node.name, node.message].filter(Boolean).join(': ')}
              onClick={() => onOpen(idOf(node))}
            >
              {stateOf(node) && <Mark of={stateOf(node)} label={stateOf(node)} />}
              <span>
                <small>
                  {node.kind} <i>{captionOf(node)}</i>
                </small>{' '}
                <b>{shortened(node.name)}</b>
              </span>
            </button>
          ),
        )}
      </div>
    </div>
  );
}
