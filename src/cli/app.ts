import type { Command } from 'commander';

type Subcommand = () => Promise<{ register: (app: Command) => void }>;

// Subcommands are loaded on demand, so that `app manifests` does not load the Kubernetes client.
const subcommands: Readonly<Record<string, Subcommand>> = {
  // Offline.
  manifests: () => import('./app/manifests.ts'),

  // Against a cluster.
  list: () => import('./app/list.ts'),
  get: () => import('./app/get.ts'),
  why: () => import('./app/why.ts'),
  logs: () => import('./app/logs.ts'),
  events: () => import('./app/events.ts'),
  diff: () => import('./app/diff.ts'),
  sync: () => import('./app/sync.ts'),
  wait: () => import('./app/wait.ts'),
  history: () => import('./app/history.ts'),
  rollback: () => import('./app/rollback.ts'),
  terminate: () => import('./app/terminate.ts'),
  hold: () => import('./app/hold.ts'),
  unhold: () => import('./app/unhold.ts'),
  refresh: () => import('./app/refresh.ts'),
  restart: () => import('./app/restart.ts'),
  delete: () => import('./app/delete.ts'),
  'left-behind': () => import('./app/left-behind.ts'),
  'confirm-deletion': () => import('./app/confirm-deletion.ts'),
};

export async function register(program: Command, argv: readonly string[]): Promise<void> {
  const app = program.command('app').description('Inspect, sync and render Applications');
  if (argv[0] !== 'app' && argv[0] !== 'help') return;
  const name = argv[0] === 'app' ? (argv[1] ?? '') : '';
  const loaders = Object.hasOwn(subcommands, name) ? [subcommands[name]] : Object.values(subcommands);
  for (const load of loaders) (await load?.())?.register(app);
}
