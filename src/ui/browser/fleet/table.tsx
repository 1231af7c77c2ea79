import { useVirtualizer } from '@tanstack/react-virtual';
import {
  type ReactNode,
  type Ref,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import type { FleetRow } from '../../api.ts';
import { useKeys } from '../parts/keys.ts';
import { keepPlace, lastPlace } from './place.ts';
import { COLUMNS, Row } from './row.tsx';

const ROW_HEIGHT = 48;
const HEAD_HEIGHT = 36;

export interface TableHandle {
  readonly focusFirst: () => void;
}

interface Props {
  readonly rows: readonly FleetRow[];
  readonly selected: ReadonlySet<string>;
  readonly onToggle: (id: string) => void;
  readonly onSelect: (ids: readonly string[]) => void;
  readonly ref: Ref<TableHandle>;
}

/** Only the rows in view are in the page. Coming back to the same filter restores the scroll and the focus. */
export function FleetTable({ rows, selected, onToggle, onSelect, ref }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [place] = useState(() => (lastPlace().search === location.search ? lastPlace() : undefined));
  const toFocus = useRef<number>(undefined);
  const restoresFocus = useRef(place?.focused);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: HEAD_HEIGHT,
    scrollPaddingStart: HEAD_HEIGHT,
    overscan: 12,
    initialOffset: place?.scrollTop ?? 0,
  });
  useLayoutEffect(() => {
    const element = scroller.current;
    return () => {
      const focused = document.activeElement?.closest('tr')?.dataset['id'];
      keepPlace({ scrollTop: element?.scrollTop ?? 0, focused });
    };
  }, []);
  useEffect(() => {
    const index = rows.findIndex(({ id }) => id === restoresFocus.current);
    if (restoresFocus.current !== undefined && index >= 0) toFocus.current = index;
    restoresFocus.current = undefined;
  }, [rows]);
  // A distant row exists only after the scroll has been rendered.
  const takeFocus = (): void => {
    const link = scroller.current?.querySelector<HTMLElement>(`[data-index="${toFocus.current}"]`);
    if (link) toFocus.current = undefined;
    link?.focus({ preventScroll: true });
  };
  useEffect(takeFocus);
  const focus = (index: number): void => {
    toFocus.current = Math.min(Math.max(index, 0), rows.length - 1);
    virtual.scrollToIndex(toFocus.current);
    takeFocus();
  };
  const move = (by: number) => (): void =>
    focus(Number(document.activeElement?.getAttribute('data-index') ?? -1) + by);
  useKeys({
    j: move(1),
    k: move(-1),
    ArrowDown: move(1),
    ArrowUp: move(-1),
    x: () => {
      const id = document.activeElement?.closest('tr')?.dataset['id'];
      if (id) onToggle(id);
    },
    Home: () => focus(0),
    End: () => focus(Infinity),
  });
  useImperativeHandle(ref, () => ({ focusFirst: () => focus(0) }));

  const isAll = selected.size > 0 && rows.every(({ id }) => selected.has(id));
  const items = virtual.getVirtualItems();
  // A fixed height, so that the browser never pulls the scroll back while rows come and go.
  const size = { height: virtual.getTotalSize(), paddingTop: (items[0]?.start ?? HEAD_HEIGHT) - HEAD_HEIGHT };
  return (
    <div className="card scroller" ref={scroller}>
      <div style={size}>
        <table aria-label="Applications" aria-rowcount={rows.length + 1}>
          <thead>
            <tr>
              <td className="select-cell">
                <label>
                  <input
                    type="checkbox"
                    aria-label="Select all that are listed"
                    checked={isAll}
                    onChange={() => onSelect(isAll ? [] : rows.map(({ id }) => id))}
                  />
                </label>
              </td>
              {COLUMNS.map((column) => (
                <th key={column} scope="col" className={`${column.toLowerCase()}-column`}>
                  {column}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {items.map(
              ({ index }) =>
                rows[index] && (
                  <Row
                    key={rows[index].id}
                    row={rows[index]}
                    index={index}
                    isSelected={selected.has(rows[index].id)}
                    onToggle={onToggle}
                  />
                ),
            )}
          </tbody>
        </table>
      </div>
    </div>
  );
}
