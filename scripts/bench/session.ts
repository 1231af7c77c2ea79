import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, networkInterfaces, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { findProgram, type TestProgram } from '../../test/support/programs.ts';
import { type ContenderName, startContender } from './contenders.ts';
import { openTrack, type Track } from './track.ts';

const PROGRAMS: readonly TestProgram[] = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'temporal',
  'helm',
  'kustomize',
  'argocd',
  'redis-server',
];

/** Argo CD's controller listens on every interface. In a network of loopback alone it needs no relay that would slow it. */
export async function enterPrivateNetwork(): Promise<void> {
  if (
    Object.values(networkInterfaces())
      .flat()
      .every((address) => address?.internal)
  )
    return;
  const folders = [];
  for (const name of PROGRAMS) folders.push(join(await findProgram(name), '..'));
  const scratch = mkdtempSync(join(tmpdir(), 'bench-'));
  const env = {
    ...process.env,
    TMPDIR: scratch,
    PATH: [process.env['PATH'], ...folders, '/usr/sbin', '/sbin'].join(':'),
  };
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const shell = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const { status } = spawnSync('unshare', ['--map-root-user', '--net', ...shell, ...again], {
    stdio: 'inherit',
    env,
  });
  rmSync(scratch, { recursive: true, force: true });
  process.exit(status ?? 1);
}

export function hardware(): string {
  return `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`;
}

/** Runs work against a contender on a fresh control plane. */
export async function withTrack<Result>(
  name: ContenderName,
  crds: string | undefined,
  work: (track: Track) => Promise<Result>,
): Promise<Result> {
  const contender = await startContender(name, crds);
  const done = new AbortController();
  try {
    return await work(await openTrack(contender, done.signal));
  } finally {
    done.abort();
    await contender.stop();
  }
}
