import { Command } from 'commander';
import { messageOf } from '../model/errors.ts';

type Register = (program: Command, argv: readonly string[]) => void | Promise<void>;

// Loaded on demand, so that `tiphys render` pays for neither Temporal nor a kubeconfig.
const commands: Readonly<Record<string, () => Promise<{ register: Register }>>> = {
  // The controller.

  // Set-up.
  install: () => import('./install.ts'),

  // Offline.

  // Operating.
  app: () => import('./app.ts'),

  // Rollouts.
};

export async function main(argv: readonly string[]): Promise<void> {
  const program = new Command('tiphys')
    .description('GitOps for Kubernetes as durable workflows')
    .showSuggestionAfterError();
  const name = argv[0] ?? '';
  const loaders = Object.hasOwn(commands, name) ? [commands[name]] : Object.values(commands);
  for (const load of loaders) await (await load?.())?.register(program, argv);
  try {
    await program.parseAsync(argv, { from: 'user' });
  } catch (error) {
    process.stderr.write(`error: ${messageOf(error)}\n`);
    process.exitCode = 2;
  }
}
