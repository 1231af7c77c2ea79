import { isAutomated } from '../../../engine/refresh/rules/auto-sync.ts';
import { InputError } from '../../../messages/errors.ts';
import type { Application } from '../../../model/application.ts';
import { describeKey, keyText } from '../../../model/object.ts';
import { changeApp } from '../../../operate/apps.ts';
import { confirmDeletion, requireQuestion } from '../../../operate/actions/confirm-deletion.ts';
import { askForRefresh } from '../../../operate/wait/follow.ts';
import { whoAmI } from '../../../operate/installation.ts';
import { resourceViews } from '../../../operate/inspect/resources.ts';
import { isRestartable, restartWorkload } from '../../../operate/actions/restart.ts';
import { runningId, termination } from '../../../operate/actions/terminate.ts';
import type { Effect, ResourceKey } from '../../api.ts';
import type { Tools } from '../tools.ts';
import type { Action } from './action.ts';
import { breakGlass, rollback, sync } from './deploy.ts';
import { hold, unhold } from './hold.ts';
import type { AppRequest } from './requests.ts';
import { openQuestion } from '../../../engine/confirmation/rules/question.ts';

const ASKERS = { sync: 'sync', deletion: "app's deletion", set: "app's ApplicationSet" };

function refresh(app: Application, hard: boolean | undefined): Action<Application> {
  const prunes = app.spec.syncPolicy?.automated?.prune ? ', and deletes what has left the source' : '';
  return {
    describe: () => ({
      title: `Refresh ${app.metadata.name}`,
      summary: 'Looks for a new revision, and compares it with the cluster. That changes nothing.',
      effects: [],
      notes: isAutomated(app) ? [`Automated sync is on: it deploys a new revision at once${prunes}.`] : [],
      button: 'Refresh',
      offers: 'hard',
    }),
    basis: () => null,
    perform: ({ installation, unchanged }) =>
      askForRefresh(installation, unchanged(app), hard).then(() => 'Refresh requested'),
  };
}

function terminate(app: Application): Action<Application> {
  const { name } = app.metadata;
  const results = runningId(app) ? (app.status?.operationState?.syncResult?.resources ?? []) : [];
  const hooks = results.filter(({ hookType, hookPhase }) => hookType && hookPhase === 'Running');
  return {
    describe: () => ({
      title: `Terminate the sync of ${name}`,
      summary: runningId(app)
        ? 'Stops the sync where it is. What it has applied stays, and later waves are not applied.'
        : 'Withdraws the sync, which has not started.',
      effects: hooks.map((hook): Effect => ({
        verb: 'delete',
        subject: describeKey(hook),
        note: 'a running hook',
      })),
      notes: [],
      button: 'Terminate',
    }),
    basis: (current) => [runningId(current), current.operation],
    async perform({ installation, unchanged }) {
      const username = await whoAmI(installation);
      await changeApp(installation, app, (current) => termination(unchanged(current), name, username));
      return 'The sync is stopping';
    },
  };
}

function confirmation(tools: Tools, app: Application): Action<Application> {
  const { name } = app.metadata;
  const question = requireQuestion(tools.installation, app);
  return {
    describe: () => ({
      title: `Confirm the deletion in ${name}`,
      summary: `Lets the ${ASKERS[question.asker]} delete what it holds back. This cannot be undone.`,
      effects: question.named.map((object): Effect => ({
        verb: 'delete',
        subject: describeKey(object),
        note: object.reason,
      })),
      notes: question.unnamed > 0 ? [`It deletes ${question.unnamed} more that are not listed here.`] : [],
      button: 'Delete',
    }),
    basis: (current) => openQuestion(current)?.id,
    perform: ({ installation, unchanged }) =>
      confirmDeletion(installation, unchanged(app), question).then(() => 'Deletion confirmed'),
  };
}

function restart(app: Application, key: ResourceKey): Action<Application> {
  if (!isRestartable(key) || !resourceViews(app, false).some((view) => keyText(view) === keyText(key)))
    throw new InputError(`${describeKey(key)} is not a workload of ${app.metadata.name}`);
  return {
    describe: () => ({
      title: `Restart ${key.kind} ${key.name}`,
      summary: 'Replaces every pod, as the update strategy of the workload says. The app stays Synced.',
      effects: [{ verb: 'restart', subject: describeKey(key) }],
      notes: [],
      button: 'Restart',
    }),
    basis: ({ spec }) => [spec.destination, key],
    perform: ({ installation, dryRun, unchanged }) =>
      restartWorkload(installation, unchanged(app), key, dryRun).then(
        () => `${key.kind} ${key.name} is restarting`,
      ),
  };
}

export function appAction(
  tools: Tools,
  app: Application,
  request: AppRequest,
): Action<Application> | Promise<Action<Application>> {
  switch (request.action) {
    case 'refresh':
      return refresh(app, request.hard);
    case 'sync':
      return request.breakGlass ? breakGlass(tools, app, request) : sync(tools, app, request);
    case 'rollback':
      return rollback(tools, app, request);
    case 'hold':
      return hold(app, request);
    case 'unhold':
      return unhold(app);
    case 'terminate':
      return terminate(app);
    case 'confirm-deletion':
      return confirmation(tools, app);
    case 'restart':
      return restart(app, request.resource);
  }
}
