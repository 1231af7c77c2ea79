import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../../src/dev/sandbox/ports.ts';
import { refOf } from '../../../src/engine/sets/store.ts';
import { install } from '../../../src/install/install.ts';
import { RoleName, viewerAccess } from '../../../src/install/roles.ts';
import type { KubeClient } from '../../../src/kube/types.ts';
import type { Application } from '../../../src/model/application.ts';
import { ARGO_GROUP } from '../../../src/model/names.ts';
import type { FleetUpdate } from '../../../src/ui/api.ts';
import { createSessions } from '../../../src/ui/server/sign-in/sessions.ts';
import { OIDC_CLIENT, startProvider } from '../../../test/support/oidc.ts';
import { NAMESPACE } from '../contenders.ts';
import { namesOf } from '../sources.ts';
import type { Bench } from './bench.ts';
import { type RunningConsole, withConsole } from './interfaces.ts';
import { type QueuedRollout, SET } from './rollout.ts';

const RBAC = 'rbac.authorization.k8s.io';
/** As long as the console trusts an access review, so that each is renewed once. */
const WATCH_SECONDS = 15;

/** The group `viewers` may read all. The group `team` may read the set, and these apps by name. */
function grantRights(client: KubeClient, apps: readonly Application[]): Promise<void> {
  const common = (kind: string, name: string) => ({
    apiVersion: `${RBAC}/v1`,
    kind,
    metadata: { namespace: NAMESPACE, name },
  });
  const binding = (group: string, kind: string, name: string) => ({
    ...common('RoleBinding', group),
    roleRef: { apiGroup: RBAC, kind, name },
    subjects: [{ apiGroup: RBAC, kind: 'Group', name: group }],
  });
  const resourceNames = [SET.name, ...apps.map(({ metadata }) => metadata.name)];
  const rules = [
    {
      apiGroups: [ARGO_GROUP],
      resources: ['applications', 'applicationsets'],
      verbs: ['get'],
      resourceNames,
    },
  ];
  const role = { ...common('Role', 'team'), rules };
  return install(client, [
    ...viewerAccess(),
    role,
    binding('team', 'Role', 'team'),
    binding('viewers', 'ClusterRole', RoleName.viewer),
  ]);
}

async function timeUsers(
  bench: Bench,
  ui: RunningConsole,
  cookies: readonly string[],
  apps: readonly Application[],
): Promise<void> {
  const versions = new Map<string, string>();
  const pollFleet = async (cookie: string): Promise<FleetUpdate> => {
    const update = JSON.parse(
      await ui.ask(`/fleet?since=${versions.get(cookie) ?? ''}`, { cookie }),
    ) as FleetUpdate;
    versions.set(cookie, update.version);
    return update;
  };
  const row = (title: string, each: (cookie: string, index: number) => Promise<unknown>): Promise<void> =>
    bench.row(
      title,
      ui.work(async () => void (await Promise.all(cookies.map(each)))),
    );
  /** As a page does: a second after each answer, and the users out of step. */
  const watch = (title: string, poll: (cookie: string) => Promise<unknown>, seconds: number): Promise<void> =>
    bench.row(
      `The same users: ${title} open for ${seconds} s`,
      ui.work(async () => {
        const [endMs, waits] = [Date.now() + seconds * 1000, [] as number[]];
        const users = cookies.map(async (cookie, index) => {
          for (await sleep((1000 * index) / cookies.length); Date.now() < endMs; await sleep(1000)) {
            const askedMs = Date.now();
            await poll(cookie);
            waits.push(Date.now() - askedMs);
          }
        });
        await Promise.all(users);
        return `${waits.length} polls, median ${waits.toSorted((a, b) => a - b)[waits.length >> 1]} ms`;
      }),
    );

  while (!(await pollFleet(cookies[0]!)).listed) await sleep(100);
  versions.clear();
  await row(`Shared console, ${apps.length} apps: ${cookies.length} users open it at once`, (cookie) =>
    Promise.all([ui.ask('/session', { cookie }), pollFleet(cookie)]),
  );
  const app = apps[0]!;
  await bench.client.patch(refOf(app), 'merge', { status: { health: { status: 'Suspended' } } });
  await row('The same users: one change reaches all', async (cookie) => {
    while (!(await pollFleet(cookie)).apps.some(({ health }) => health === 'Suspended')) await sleep(100);
  });
  const beside = (path: string) => (cookie: string) =>
    Promise.all([pollFleet(cookie), ui.ask(path, { cookie })]);
  await watch('the fleet', pollFleet, WATCH_SECONDS);
  await watch("an app's page", beside(`/apps/${NAMESPACE}/${app.metadata.name}`), 5);
  await watch("the rollout's page", beside(`/rollouts/${NAMESPACE}/${SET.name}`), 5);
}

/** One user in five may read only 20 apps, by name. The sessions are opened directly, as a sign-in would open them. */
export async function timeSharedConsole(bench: Bench, { apps }: QueuedRollout, users: number): Promise<void> {
  const { client } = bench;
  await grantRights(client, apps.slice(0, 20));
  const sessions = createSessions(
    { client, namespace: NAMESPACE, home: {}, signal: new AbortController().signal },
    3_600_000,
  );
  const cookies: string[] = [];
  for (const [index, username] of namesOf('user', users).entries())
    cookies.push(
      `tiphys-session=${await sessions.open({ username, groups: [index % 5 === 4 ? 'team' : 'viewers'] })}`,
    );
  const address = `127.0.0.1:${await freePort()}`;
  const provider = await startProvider(`http://${address}`, {});
  const settings = {
    TIPHYS_UI_LISTEN: address,
    TIPHYS_PUBLIC_URL: `http://${address}`,
    TIPHYS_OIDC_ISSUER: provider.issuer,
    TIPHYS_OIDC_CLIENT_ID: OIDC_CLIENT.client_id,
  };
  await withConsole(bench, (ui) => timeUsers(bench, ui, cookies, apps), settings).finally(provider.stop);
}
