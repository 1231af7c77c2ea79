import { parseDuration } from '../../../formats/duration.ts';
import { InputError } from '../../../messages/errors.ts';
import type { Application } from '../../../model/application.ts';
import { Annotation } from '../../../model/names.ts';
import { holdApp, unholdApp } from '../../../operate/actions/hold.ts';
import { holdOf } from '../../../state/hold.ts';
import type { Action } from './action.ts';

const holdText = ({ metadata }: Application): string | undefined => metadata.annotations?.[Annotation.hold];

export function hold(
  app: Application,
  {
    duration = '1h',
    reason = '',
  }: { readonly duration?: string | undefined; readonly reason?: string | undefined },
): Action<Application> {
  return {
    describe: () => ({
      title: `Hold ${app.metadata.name}`,
      summary:
        'Keeps automated syncs, heals and rollouts off the app, so that edits by hand stay. The hold ends by itself.',
      effects: [],
      notes: [],
      button: 'Hold',
      reason: 'required',
      duration,
    }),
    basis: holdText,
    async perform({ installation, dryRun, unchanged }) {
      const forMs = parseDuration(duration) ?? 0;
      if (forMs < 1000) throw new InputError(`"${duration}" is not a duration: write it like 30m or 2h`);
      if (!dryRun && reason === '') throw new InputError('a hold needs a reason');
      return holdOf(await holdApp(installation, unchanged(app), forMs, reason), 0)?.message ?? '';
    },
  };
}

export function unhold(app: Application): Action<Application> {
  return {
    describe: () => ({
      title: `End the hold of ${app.metadata.name}`,
      summary: "Automated sync, self-heal and the app's rollout go on, and may undo edits by hand.",
      effects: [],
      notes: [holdOf(app, Date.now())?.message ?? 'It is not held.'],
      button: 'End hold',
    }),
    basis: holdText,
    perform: ({ installation, unchanged }) =>
      unholdApp(installation, unchanged(app)).then(() => 'The hold has ended'),
  };
}
