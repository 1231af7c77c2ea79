import { keepPreviousData, useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { Preview } from '../../api.ts';
import { ask, isOutage } from '../client.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Switch, TextField } from '../parts/fields.tsx';
import { Loading, Notice } from '../parts/states.tsx';
import type { Intent } from './context.ts';
import { Effects, isDangerous } from './effects.tsx';

const SWITCHES = {
  prune: 'Prune: delete what that revision does not have',
  hard: 'Render afresh, with no cache',
};
const RETRY_MS = 2000;

interface Props {
  readonly intent: Intent;
  readonly onClose: () => void;
  readonly onDone: (answer: { readonly message: string }) => void;
}

export function ActionDialog({ intent, onClose, onDone }: Props): ReactNode {
  const queries = useQueryClient();
  const [switches, setSwitches] = useState<Partial<Record<keyof typeof SWITCHES, boolean>>>({});
  // These fields are sent only with the confirmation, so that typing does not recompute the preview.
  const [typed, setTyped] = useState<{ reason?: string; duration?: string }>({});
  const [path, request] = [`${intent.subject}/actions`, { ...intent.request, ...switches }];
  const {
    data: preview,
    error,
    isFetching,
    refetch,
  } = useQuery({
    queryKey: ['preview', path, request],
    queryFn: () => ask<Preview>(path, request),
    placeholderData: keepPreviousData,
    // The preview is never refetched, so it cannot change while the user reads it.
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    refetchInterval: ({ state }) => isOutage(state.error) && RETRY_MS,
    gcTime: 0,
  });
  const action = useMutation({
    mutationFn: () => ask<{ message: string }>(path, { ...request, ...typed, basis: preview?.basis ?? '' }),
    onSuccess(answer) {
      onDone(answer);
      onClose();
      void queries.invalidateQueries({
        predicate: ({ queryKey }) => `${String(queryKey[0])}/`.startsWith(`${intent.subject}/`),
      });
    },
    onError: () => refetch(),
  });
  const refusal = error ?? preview?.refusal;
  const offers = preview?.offers;
  const lacksReason = preview?.reason === 'required' && !typed.reason?.trim();
  return (
    <Dialog
      title={preview?.title ?? (error && !isOutage(error) ? 'This cannot be done' : 'One moment')}
      className="action"
      onClose={onClose}
    >
      <div className="body">
        {!preview && !error && <Loading what="Working out what would change" />}
        {preview && <p>{preview.summary}</p>}
        {preview?.warning && <Notice>{preview.warning}</Notice>}
        {preview && preview.effects.length > 0 && <Effects effects={preview.effects} />}
        {offers && (
          <Switch
            label={SWITCHES[offers]}
            value={switches[offers] ?? false}
            onChange={(on) => setSwitches({ [offers]: on })}
          />
        )}
        {preview?.notes.map((note) => (
          <p key={note} className="dim">
            {note}
          </p>
        ))}
        {preview?.duration !== undefined && (
          <TextField
            label="For how long"
            value={typed.duration ?? preview.duration}
            onChange={(duration) => setTyped({ ...typed, duration })}
          />
        )}
        {preview?.reason && (
          <TextField
            label={preview.reason === 'optional' ? 'Reason (optional)' : 'Reason'}
            value={typed.reason ?? ''}
            onChange={(reason) => setTyped({ ...typed, reason })}
          />
        )}
        <div role="alert">
          {action.error &&
            !(refusal && isOutage(action.error)) &&
            action.error.message !== refusal?.message && (
              <Notice tone="bad">
                {isOutage(action.error)
                  ? 'No answer came, so it may or may not have been done. This is what it would do now.'
                  : action.error.message}
              </Notice>
            )}
          {refusal && <Notice tone="bad">{refusal.message}</Notice>}
        </div>
      </div>
      <footer>
        <button className="button" onClick={onClose}>
          Cancel
        </button>
        <button
          className={`button ${isDangerous(preview?.effects ?? []) ? 'danger' : 'primary'}`}
          disabled={!preview || Boolean(refusal) || isFetching || action.isPending || lacksReason}
          onClick={() => action.mutate()}
        >
          {preview?.button ?? 'Confirm'}
        </button>
      </footer>
    </Dialog>
  );
}
