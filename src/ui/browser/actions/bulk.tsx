import { useMutation, useQuery } from '@tanstack/react-query';
import pLimit from 'p-limit';
import { type ReactNode, useState } from 'react';
import { messageOf } from '../../../messages/errors.ts';
import { countOf } from '../../../messages/phrases.ts';
import type { FleetRow, Preview } from '../../api.ts';
import { ask } from '../client.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Switch } from '../parts/fields.tsx';
import { Loading, Notice } from '../parts/states.tsx';
import { useSay } from './context.ts';
import { Effects, isDangerous } from './effects.tsx';

/** A browser has six connections to a server, and the page needs some to stay live. */
const AT_ONCE = 3;
const VERBS = { sync: 'Sync', refresh: 'Refresh' };

interface Props {
  readonly action: keyof typeof VERBS;
  readonly apps: readonly Pick<FleetRow, 'id' | 'name'>[];
  readonly onClose: () => void;
  readonly onDone: () => void;
}

interface Previewed {
  readonly id: string;
  readonly name: string;
  readonly preview?: Preview;
  readonly refusal?: string | undefined;
}

function AppPreview({ name, preview, refusal }: Previewed): ReactNode {
  return (
    <section className="bulk-app" aria-label={name}>
      <h3>{name}</h3>
      {refusal !== undefined && <Notice tone="bad">It is left out: {refusal}</Notice>}
      {refusal === undefined && preview && (
        <>
          <p className="dim">{[preview.summary, ...preview.notes].join(' ')}</p>
          {preview.effects.length > 0 && <Effects effects={preview.effects} folded />}
        </>
      )}
    </section>
  );
}

/** Previews an action on several apps. An app that changes after its preview is left alone. */
export function BulkDialog({ action, apps, onClose, onDone }: Props): ReactNode {
  const say = useSay();
  const [prune, setPrune] = useState(false);
  const [left, setLeft] = useState(apps);
  const request = action === 'sync' ? { action, prune } : { action };
  const {
    data: previews,
    isFetching,
    refetch,
  } = useQuery({
    queryKey: ['previews', request, left.map(({ id }) => id)],
    queryFn: ({ signal }) =>
      pLimit(AT_ONCE).map(left, async ({ id, name }): Promise<Previewed> => {
        signal.throwIfAborted();
        return ask<Preview>(`/apps/${id}/actions`, request).then(
          (preview) => ({ id, name, preview, refusal: preview.refusal?.message }),
          (error: unknown) => ({ id, name, refusal: messageOf(error) }),
        );
      }),
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    gcTime: 0,
  });
  const ready = previews?.filter(({ refusal }) => refusal === undefined) ?? [];
  const acting = useMutation({
    async mutationFn() {
      const failures = await pLimit(AT_ONCE).map(ready, ({ id, name, preview }) =>
        ask(`/apps/${id}/actions`, { ...request, basis: preview?.basis ?? '' }).then(
          () => [],
          (error: unknown) => [{ id, name, message: messageOf(error) }],
        ),
      );
      return failures.flat();
    },
    onSuccess(failures) {
      say(`${VERBS[action]} requested for ${countOf(ready.length - failures.length, 'application')}`);
      if (failures.length === 0) onDone();
      else if (failures.length === left.length) void refetch();
      else setLeft(failures);
    },
  });
  const isDanger = ready.some(({ preview }) => isDangerous(preview?.effects ?? []));
  return (
    <Dialog
      title={`${VERBS[action]} ${countOf(left.length, 'application')}`}
      className="action"
      onClose={onClose}
    >
      <div className="body">
        <div role="alert">
          {acting.data?.map(({ id, name, message }) => (
            <Notice key={id} tone="bad">
              {name}: {message}
            </Notice>
          ))}
        </div>
        {action === 'sync' && (
          <Switch label="Prune: delete what their sources do not have" value={prune} onChange={setPrune} />
        )}
        {previews?.map((each) => <AppPreview key={each.id} {...each} />) ?? (
          <Loading what="Working out what would change" />
        )}
      </div>
      <footer>
        {previews && ready.length < previews.length && (
          <button className="button" disabled={isFetching} onClick={() => void refetch()}>
            Try again
          </button>
        )}
        <button className="button" onClick={onClose}>
          Cancel
        </button>
        <button
          className={`button ${isDanger ? 'danger' : 'primary'}`}
          disabled={ready.length === 0 || isFetching || acting.isPending}
          onClick={() => acting.mutate()}
        >
          {VERBS[action]} {ready.length}
        </button>
      </footer>
    </Dialog>
  );
}
