import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  output,
  sharedCluster,
  temporaryFolder,
  TIPHYS,
  tiphys,
  uniqueName,
  until,
  writeFiles,
} from '../support/index.ts';
import { useBrowser } from '../support/console.ts';
import { blocksOf } from '../support/guides.ts';

const visit = useBrowser();

function startDev(args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [TIPHYS, 'dev', ...args], { env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const exited = once(child, 'exit');
  let screen = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (screen += chunk));
  const shows = async (pattern: RegExp) => {
    const hasEnded = () => child.exitCode !== null;
    await until(
      `it shows ${pattern}`,
      () => screen,
      (text) => pattern.test(text) || hasEnded(),
      { timeoutMs: 200_000 },
    );
    expect(screen).toMatch(pattern);
    return screen;
  };
  return { child, exited, shows };
}

async function processes() {
  const lines = (await output('ps', ['-A', '-o', 'pid=,ppid=,stat=,args='])).trim().split('\n');
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state!.startsWith('Z'))
    .map(([pid, parent, , ...args]) => ({
      pid: Number(pid),
      parent: Number(parent),
      command: args.join(' '),
    }));
}

/** Gives a function that lists those of a process's children of this moment that are still there. */
async function rememberChildren(pid: number | undefined) {
  const children = new Set(
    (await processes()).filter(({ parent }) => parent === pid).map((each) => each.pid),
  );
  return async () =>
    (await processes()).filter((each) => children.has(each.pid)).map(({ command }) => command);
}

test('the demo deploys its apps, its printed steps do what they say, and Ctrl-C leaves nothing behind', async () => {
  const dataDir = join(temporaryFolder(), "the user's data");
  // A user's own cluster, which must stay untouched: reading this file would fail.
  const home = temporaryFolder();
  writeFiles(home, { config: 'not: [a kubeconfig' });
  const own = join(home, 'config');
  const dev = startDev(['--demo', '--data-dir', dataDir], {
    KUBECONFIG: own,
    TIPHYS_KUBECONFIG: own,
    TIPHYS_CONTEXT: 'prod',
  });
  const screen = await dev.shows(/Ctrl-C stops/);
  expect(screen).toContain('one app is broken, and a rollout needs your approval');
  expect(await (await fetch(/Temporal UI +(\S+)/.exec(screen)![1]!)).text()).toMatch(/<html/i);

  const { page, shows, click, capture, dialog, why } = await visit(/Console +(\S+)/.exec(screen)![1]!);
  await shows('Someone must approve step 3 of the rollout of fleet.');
  await shows('Deployment checkout is Degraded because a pod crashes in a loop.');
  const first = page.getByRole('row').nth(1);
  expect(await first.innerText()).toMatch(/^\s*checkout[^]*Degraded/);
  await capture('fleet', 610);
  await first.getByRole('link').first().click();
  await shows('Deployment checkout is Degraded because a pod crashes in a loop.', why);
  await shows('FATAL DATABASE_URL is not set', why);
  await capture('console', 700);
  await click('Read the log');
  await shows('checkout 1.5.0 is starting', page.getByRole('log'));
  await capture('logs');
  await click('History');
  await shows('What the controller did lately');
  await shows('Shorten the names of settings');
  await capture('history');

  await click('Roll back…', why);
  await shows(/^\+ +- name: DATABASE_URL$/, dialog);
  await capture('rollback');
  await click('Roll back', dialog);
  await shows('The app was rolled back', why);
  await shows(/^Healthy$/, page.locator('.heading'));
  await capture('rolled-back');

  await click(/^Rollouts/);
  await capture('rollouts');
  await click('fleet');
  await shows('Step 3 waits for approval');
  await capture('rollout', 516);
  await click('Approve…');
  await shows('fleet-prod', dialog);
  await click('Approve', dialog);
  await shows('Every step is Healthy at the target');

  await page.goto(new URL('/apps/argocd/billing/timeline', page.url()).href);
  await shows('smoke-test');
  const run = await page.getByRole('link', { name: 'Open in Temporal' }).getAttribute('href');
  expect(run).toContain(
    `${/Temporal UI +(\S+)/.exec(screen)![1]}/namespaces/default/workflows/sync%2Fargocd%2Fbilling/`,
  );
  await capture('timeline', 790);

  const [, source] = /run `(\. .*)`, then/.exec(screen)!;
  const shell = (command: string) => output('sh', ['-ec', `${source}\n${command}`]);
  const field = (where: string, path: string) =>
    shell(`kubectl get deployment ${where} -o jsonpath='{${path}}'`);
  const [commit, deploy, destroy, ask, release, staged, approve, undo, ...more] = [
    ...screen.matchAll(/^ {7}(\S.*)$/gm),
  ].map(([, line]) => line!);
  expect(more).toEqual([]);
  expect(blocksOf('getting-started')[1]).toContain(`${commit}\n${deploy}`);
  await shell(`${commit}\n${deploy}`);
  expect(await field('shop -n demo-shop', '.status.readyReplicas')).toBe('3');
  expect(await shell(`${destroy}\n${ask}`)).toMatch(/: created Deployment demo-website\/website$/m);
  expect(await field('website -n demo-website', '.status.readyReplicas')).toBe('2');
  expect(await field('checkout -n demo-checkout', '..env[0].name')).toBe('DATABASE_URL');
  expect(await field('fleet -n demo-fleet-prod', '.status.readyReplicas')).toBe('1');
  const before = await field('fleet -n demo-fleet-prod', '.spec.template');
  expect(await shell(`${release}\n${staged}\n${approve}`)).toMatch(
    /approved by \S+ at \S+: staging looks good/,
  );
  expect(await field('fleet -n demo-fleet-prod', '.spec.template')).not.toBe(before);
  expect(await shell(undo!)).toMatch(/Commits to revert[^]*Release version 2[^]*fleet: Undone/);
  expect(await field('fleet -n demo-fleet-prod', '.spec.template')).toBe(before);

  const [, , edit, fix, ship] = blocksOf('guides/handle-an-incident');
  expect(await shell(`${edit}${fix}${ship}`)).toMatch(/demo-checkout . at 1\.5\.1/);
  expect(await field('checkout -n demo-checkout', '.spec.replicas')).toBe('2');

  const second = await tiphys(['dev', '--data-dir', dataDir]);
  expect(second.stderr).toContain('another `tiphys dev` is using');

  const survivors = await rememberChildren(dev.child.pid);
  expect((await survivors()).join('\n')).toMatch(/etcd[^]*kube-apiserver|kube-apiserver[^]*etcd/);
  dev.child.kill('SIGINT');
  expect(await dev.exited).toEqual([0, null]);
  await until('no process is left', survivors, (left) => left.length === 0);
  expect(readdirSync(dataDir)).toContain('temporal-sandbox.db');
});

test("--kubeconfig uses the user's cluster, and even SIGKILL leaves no process", async () => {
  const { kubeconfig, server } = await sharedCluster();
  const namespace = uniqueName('dev');
  const dev = startDev(['--kubeconfig', kubeconfig, '-n', namespace, '--data-dir', temporaryFolder()]);
  expect(await dev.shows(/Ctrl-C stops/)).toContain(server);
  await output('kubectl', [
    `--kubeconfig=${kubeconfig}`,
    `--cache-dir=${kubeconfig}.cache`,
    'get',
    'appproject/default',
    '-n',
    namespace,
  ]);
  const survivors = await rememberChildren(dev.child.pid);
  const started = (await survivors()).join('\n');
  expect(started).toContain('start-dev');
  expect(started).not.toContain('etcd');
  dev.child.kill('SIGKILL');
  await until('no process is left', survivors, (left) => left.length === 0);
});

test('Ctrl-C in the middle of the start leaves no process', async () => {
  const dev = startDev(['--data-dir', temporaryFolder()]);
  const survivors = await until('the API server is starting', async () => {
    const list = await rememberChildren(dev.child.pid);
    return (await list()).some((command) => command.includes('kube-apiserver')) ? list : undefined;
  });
  dev.child.kill('SIGINT');
  expect(await dev.exited).toEqual([0, null]);
  await until('no process is left', survivors, (left) => left.length === 0);
});

describe('a data folder is refused and left alone', () => {
  test.each([
    ['with other files', { 'cluster/notes.txt': 'mine' }, 'holds other files'],
    [
      'in another format',
      { format: '2\n', 'cluster/notes.txt': 'mine' },
      'is in format 2, and this version reads format 1',
    ],
  ])('%s', async (_, files, message) => {
    const dataDir = temporaryFolder();
    writeFiles(dataDir, files);
    const { code, stderr } = await tiphys(['dev', '--data-dir', dataDir]);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
    expect(readdirSync(join(dataDir, 'cluster'))).toEqual(['notes.txt']);
  });
});
