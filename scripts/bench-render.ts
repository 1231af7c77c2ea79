// Times `tiphys render` against what it cannot beat: starting Node, and running Helm. Usage: npm run bench:render -- [--rounds N]
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { applicationManifest } from '../test/support/app.ts';
import { TIPHYS } from '../test/support/cli.ts';
import { createRepo, type Files } from '../test/support/git.ts';
import { configMap, deployment } from '../test/support/objects.ts';
import { findProgram } from '../test/support/programs.ts';

interface Timing {
  readonly wallMs: number;
  readonly cpuMs: number;
  readonly objects: number;
}

const APPS = 100;
const URL = 'https://git.example.com/team/deploy.git';
const rounds = Number(parseArgs({ options: { rounds: { type: 'string', default: '5' } } }).values.rounds);
const helm = await findProgram('helm');

const names = Array.from({ length: APPS }, (_, index) => `app-${index}`);
const app = (name: string, path: string, source = {}): object =>
  applicationManifest({ name, path, repo: { url: URL }, source: { targetRevision: 'main', ...source } });
const files: Files = {
  'directory.yaml': app('plain', 'plain'),
  'plain/all.yaml': [deployment('web'), configMap('settings', { a: 'b' })],
  'helm.yaml': names.map((name) => app(name, 'chart', { helm: { valueFiles: [`/values/${name}.yaml`] } })),
  ...Object.fromEntries(names.map((name, index) => [`values/${name}.yaml`, { replicaCount: index + 1 }])),
};
const repo = await createRepo(files);
process.once('exit', () => rmSync(dirname(repo.dir), { recursive: true, force: true }));
await repo.git('remote', 'add', 'origin', URL);
const env = {
  ...process.env,
  NODE: process.execPath,
  TIPHYS,
  TIPHYS_HELM: helm,
  TIPHYS_CACHE_DIR: `${repo.dir}/../cache`,
  LC_ALL: 'C',
};

function time(command: string): Timing {
  const script = `set -e; TIMEFORMAT='%R %U %S'; time { ${command}; }`;
  const { status, stdout, stderr } = spawnSync('bash', ['-c', script], {
    cwd: repo.dir,
    env,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  if (status !== 0) throw new Error(`${command}:\n${stderr}`);
  const [wall = 0, user = 0, system = 0] = (stderr.trim().split('\n').at(-1) ?? '').split(' ').map(Number);
  return {
    wallMs: wall * 1000,
    cpuMs: (user + system) * 1000,
    objects: stdout.match(/^kind: /gm)?.length ?? 0,
  };
}

function median(values: readonly number[]): number {
  return Math.round(values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0);
}

/** Takes turns, so that other load falls on both alike. The first round only warms the file cache. */
function race(count: number, commands: Readonly<Record<string, string>>): Timing[] {
  const runs = Array.from({ length: count + 1 }, () => Object.values(commands).map(time)).slice(1);
  return Object.keys(commands).map((label, index) => {
    const of = (field: keyof Timing): number => median(runs.map((run) => run[index]?.[field] ?? 0));
    const timing = { wallMs: of('wallMs'), cpuMs: of('cpuMs'), objects: of('objects') };
    console.log(
      `${label.padEnd(36)} ${timing.wallMs} ms, CPU ${timing.cpuMs} ms, ${timing.objects} objects (median of ${count})`,
    );
    return timing;
  });
}

function judge(ours: Timing | undefined, limitMs: number, objects: number): void {
  const isMet = ours !== undefined && ours.wallMs <= limitMs && ours.objects === objects;
  console.log(`  target of ${limitMs} ms and ${objects} objects: ${isMet ? 'met' : 'MISSED'}\n`);
  if (!isMet) process.exitCode = 1;
}

time('"$TIPHYS_HELM" create chart');
console.log(
  `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]?.toFixed(1)}\n`,
);
const [node, directory] = race(rounds * 6, {
  'node -e 0': '"$NODE" -e 0',
  'tiphys render, 1 directory app': '"$NODE" "$TIPHYS" render directory.yaml',
});
judge(directory, 2 * (node?.wallMs ?? 0) + 150, 2);
const [loop, charts] = race(rounds, {
  [`helm template, ${APPS} in a shell loop`]: `for name in ${names.join(' ')}; do "$TIPHYS_HELM" template $name chart --include-crds -f values/$name.yaml; done`,
  [`tiphys render, ${APPS} Helm apps`]: '"$NODE" "$TIPHYS" render helm.yaml',
});
judge(charts, loop?.wallMs ?? 0, loop?.objects ?? 0);
