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

test('the demo deploys its apps, its three things to try work, and Ctrl-C leaves nothing behind', async () => {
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
  expect(screen).toContain('All 7 demo apps are Synced and Healthy');
  expect(await (await fetch(/Temporal UI +(\S+)/.exec(screen)![1]!)).text()).toMatch(/<html/i);

  const [, source] = /run `(\. .*)`, then/.exec(screen)!;
  const shell = (command: string) => output('sh', ['-ec', `${source}\n${command}`]);
  const commands = [...screen.matchAll(/^ {7}(\S.*)$/gm)].map(([, command]) => command!);
  expect(commands).toHaveLength(5);
  for (const command of commands) await shell(command);
  const field = (where: string, path: string) => () =>
    shell(`kubectl get deployment ${where} -o jsonpath='{${path}}'`);
  await until('the shop is scaled', field('shop -n demo-shop', '.spec.replicas'), (value) => value === '3');
  await until(
    'the website is back',
    field('website -n demo-website', '.status.readyReplicas'),
    (value) => value === '2',
  );
  await until(
    'prod has the release',
    field('fleet -n demo-fleet-prod', '..env[0].value'),
    (value) => value === '2',
  );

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
