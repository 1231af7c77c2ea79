import { RefreshCw, Rocket } from 'lucide-react';
import { type ComponentProps, type ReactNode, useState } from 'react';
import type { FleetRow } from '../../api.ts';
import { BulkDialog } from '../actions/bulk.tsx';

/** Each selected app needs a preview, and a person must be able to read them all. */
const MOST_AT_ONCE = 100;

interface Props {
  readonly rows: readonly FleetRow[];
  readonly onClear: () => void;
}

/** What can be done with the selected apps. */
export function Selection({ rows, onClear }: Props): ReactNode {
  const [asked, setAsked] = useState<Pick<ComponentProps<typeof BulkDialog>, 'action' | 'apps'>>();
  const close = (): void => setAsked(undefined);
  const isTooMany = rows.length > MOST_AT_ONCE;
  return (
    <>
      {rows.length > 0 && (
        <div className="toolbar selection" role="toolbar" aria-label="Selection">
          <b>{rows.length.toLocaleString('en')} selected</b>
          {isTooMany && <span className="dim">Select at most {MOST_AT_ONCE}.</span>}
          <button
            className="button"
            disabled={isTooMany}
            onClick={() => setAsked({ action: 'refresh', apps: rows })}
          >
            <RefreshCw aria-hidden /> Refresh…
          </button>
          <button
            className="button primary"
            disabled={isTooMany}
            onClick={() => setAsked({ action: 'sync', apps: rows })}
          >
            <Rocket aria-hidden /> Sync…
          </button>
          <button className="button" onClick={onClear}>
            Clear
          </button>
        </div>
      )}
      {asked && <BulkDialog {...asked} onClose={close} onDone={() => (close(), onClear())} />}
    </>
  );
}
