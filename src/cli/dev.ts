import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { setting } from './options.ts';
import { interrupted } from './signals.ts';

interface DevFlags {
  readonly kubeconfig?: string;
  readonly demo?: boolean;
  readonly namespace: string;
  readonly dataDir: string;
}

function say(line: string): void {
  process.stderr.write(`${line}\n`);
}

async function run(flags: DevFlags): Promise<void> {
  const stop = interrupted();
  const { startDev } = await import('../dev/session.ts');
  const cleanups: (() => unknown)[] = [];
  const serve = async (): Promise<never> => {
    const { greeting, broken } = await startDev({
      ...flags,
      dataDir: resolve(flags.dataDir),
      cli: fileURLToPath(new URL('tiphys.js', import.meta.url)),
      examples: fileURLToPath(new URL('../examples', import.meta.url)),
      say,
      startConsole: async (servers, signal) => (await import('./console.ts')).startConsole(servers, signal),
      defer: (cleanup) => void cleanups.push(cleanup),
    });
    process.stdout.write(`${greeting}\n`);
    throw new Error(await broken);
  };
  try {
    await Promise.race([serve(), stop]);
    say('Stopping');
  } finally {
    while (cleanups.length > 0) await cleanups.pop()?.();
  }
  // Start-up may still be in progress. Exiting also stops the servers that it has started.
  process.exit(0);
}

export function register(program: Command): void {
  program
    .command('dev')
    .description('Run Temporal, a throwaway cluster and a worker on this machine')
    // Deliberately not read from an environment variable, so that `dev` never touches a real cluster by accident.
    .option('--kubeconfig <file>', "use this file's current context in place of a throwaway cluster")
    .option('--demo', 'deploy example apps from a local Git repository')
    .addOption(
      setting('-n, --namespace <name>', 'the namespace of Applications and settings').default('argocd'),
    )
    .addOption(
      setting('--data-dir <folder>', 'for histories, logs and the demo repository').default('.tiphys/dev'),
    )
    .action(run);
}
