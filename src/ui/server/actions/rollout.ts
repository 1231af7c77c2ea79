import { controlsOf } from '../../../engine/rollout/rules/controls.ts';
import { releaseName } from '../../../engine/rollout/rules/release.ts';
import * as approvals from '../../../engine/rollout/rules/approval-requests.ts';
import * as requests from '../../../engine/rollout/rules/requests.ts';
import { type RolloutView, viewOf } from '../../../engine/rollout/rules/view.ts';
import { shortRevisions } from '../../../messages/phrases.ts';
import type { ApplicationSet } from '../../../model/applicationset.ts';
import { signerOf } from '../../../operate/installation.ts';
import { previewRelease } from '../../../operate/rollout/release-preview.ts';
import { askRollout } from '../../../operate/rollout/rollouts.ts';
import type { Effect } from '../../api.ts';
import { idOf } from '../rows.ts';
import type { Tools } from '../tools.ts';
import type { Action, Description } from './action.ts';
import { effectOf } from './deploy.ts';
import type { RolloutRequest } from './requests.ts';

const { pause, resume, abort, undo } = requests;
const { approve, withdraw } = approvals;
const REQUESTS = { pause, resume, approve, withdraw, abort, undo };
const STOPS = { effects: [], notes: ['Syncs that have started will finish. Nothing is rolled back.'] };

function commitNotes(heading: string, changes: RolloutView['changes']): string[] {
  const { commits = [], count = 0 } = changes ?? {};
  const lines = commits.map(
    ({ commit, author, subject }) => `${heading} ${shortRevisions([commit])} by ${author}: ${subject}`,
  );
  return count > commits.length ? [...lines, `And ${count - commits.length} earlier commits.`] : lines;
}

/** The apps that are still to be synced from a step on, up to the next closed gate. */
function ahead(view: RolloutView, from: number): Effect[] {
  const gate = view.steps.find(({ step, gate: state }) => step >= from && state === 'closed');
  return view.steps
    .filter(({ step }) => step >= from && step < (gate?.step ?? Infinity))
    .flatMap(({ step, applications }) =>
      applications
        .filter(({ status }) => status !== 'Healthy')
        .map(({ application }): Effect => ({ verb: 'sync', subject: application, note: `step ${step}` })),
    );
}

async function describeApproval(
  tools: Tools,
  set: ApplicationSet,
  request: RolloutRequest,
): Promise<Description> {
  const { step, release } = approvals.approvalSubject(set, request);
  const { apps, deleted, notes } = await previewRelease(
    tools.installation,
    set,
    { step, release },
    tools.preview,
  );
  const effects = apps.flatMap(({ name, effects: own, handEdits }): Effect[] => [
    { verb: 'sync', subject: name },
    ...own.map(effectOf),
    ...handEdits.map((edit) => ({ ...effectOf(edit), note: 'removes this hand edit' })),
  ]);
  return {
    title: `Approve step ${step} of ${set.metadata.name}`,
    summary: `Opens the gate for ${releaseName(release)} only. The step starts once those before it are Healthy.`,
    effects: [
      ...effects,
      ...deleted.map((name): Effect => ({ verb: 'delete', subject: `Application ${name}` })),
    ],
    notes: [...commitNotes('Commit', release.changes), ...notes],
    button: 'Approve',
  };
}

function describeUndo(set: ApplicationSet, view: RolloutView): Description {
  const { newest, back, toRevert } = requests.undoSubject(set);
  const apps = view.steps.flatMap(({ step, applications }) => applications.map((it) => ({ ...it, step })));
  return {
    title: `Undo ${releaseName(newest)} of ${view.name}`,
    summary: `Takes every step back to ${releaseName(back)} at once, past any gate or pause. It stays there until the apps' inputs change.`,
    effects: apps.map(({ step, application }) => ({
      verb: 'sync',
      subject: application,
      note: `step ${step}, if it differs`,
    })),
    notes: commitNotes('Then revert', toRevert),
    button: 'Undo',
  };
}

function describe(
  tools: Tools,
  set: ApplicationSet,
  request: RolloutRequest,
): Description | Promise<Description> {
  const view = viewOf(set);
  const step = request.step ?? view.step ?? 1;
  const release = releaseName({ number: view.release ?? 0, revisions: [...view.revisions] });
  switch (request.action) {
    case 'approve':
      return describeApproval(tools, set, request);
    case 'undo':
      return describeUndo(set, view);
    case 'withdraw':
      return {
        title: `Withdraw your approval of step ${step}`,
        summary: 'The gate closes again.',
        ...STOPS,
        button: 'Withdraw',
      };
    case 'resume': {
      const prunes = set.spec.template.spec.syncPolicy?.automated?.prune;
      const notes = prunes ? ['These syncs prune: they delete what has left the source.'] : [];
      const summary = `Goes on with ${release} from step ${step}.`;
      return { title: `Resume ${view.name}`, summary, effects: ahead(view, step), notes, button: 'Resume' };
    }
    case 'pause': {
      const summary = 'Starts no more syncs, of this or any later release, until it is resumed.';
      return { title: `Pause ${view.name}`, summary, ...STOPS, button: 'Pause' };
    }
    case 'abort': {
      const next = controlsOf(set).paused ? 'The pause stays.' : 'A new commit or spec starts again.';
      return {
        title: `Abort ${view.name}`,
        summary: `Starts no more syncs of ${release}. ${next}`,
        ...STOPS,
        button: 'Abort',
      };
    }
  }
}

/** The state that must not have changed since the preview. A Resume dialog that was opened on a pause must not end a later abort. */
function basisOf(set: ApplicationSet, request: RolloutRequest): unknown {
  const { paused, aborted } = controlsOf(set);
  switch (request.action) {
    case 'pause':
    case 'withdraw':
      return null;
    case 'approve': {
      const { step, release } = approvals.approvalSubject(set, request);
      return [step, release.run];
    }
    case 'undo': {
      const { newest, back } = requests.undoSubject(set);
      return [newest.change, back.run];
    }
    default:
      return [viewOf(set).target, paused, aborted];
  }
}

export function rolloutAction(
  tools: Tools,
  set: ApplicationSet,
  request: RolloutRequest,
): Action<ApplicationSet> {
  const { action, step, reason } = request;
  return {
    describe: async () => ({
      ...(await describe(tools, set, request)),
      reason: action === 'withdraw' ? undefined : 'optional',
    }),
    basis: (current) => basisOf(current, request),
    async perform({ installation, unchanged }) {
      const asked = { person: await signerOf(installation), step, reason };
      const message = await askRollout(installation, idOf(set), (current) =>
        REQUESTS[action](unchanged(current), asked),
      );
      return `${set.metadata.name}: ${message}`;
    },
  };
}
