import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf } from '../messages/errors.ts';
import { CommandFailure, ExitCode } from '../operate/failure.ts';
import { usageError, withGoBooleans } from './usage.ts';

type Register = (program: Command, argv: readonly string[]) => void | Promise<void>;

// Commands are loaded on demand, so that `tiphys render` loads neither Temporal nor the Kubernetes client.
const commands: Readonly<Record<string, () => Promise<{ register: Register }>>> = {
  // The controller.
  worker: () => import('./worker.ts'),

  // Set-up.
  dev: () => import('./dev.ts'),
  install: () => import('./install.ts'),
  programs: () => import('./programs.ts'),

  // Offline.
  render: () => import('./render.ts'),
  diff: () => import('./diff.ts'),
  validate: () => import('./validate.ts'),
  health: () => import('./health.ts'),

  // Operating.
  ui: () => import('./ui.ts'),
  app: () => import('./app.ts'),
  appset: () => import('./appset.ts'),
  project: () => import('./project.ts'),
  cluster: () => import('./cluster.ts'),
  repo: () => import('./repo.ts'),
  audit: () => import('./audit.ts'),
  notify: () => import('./notify.ts'),
  doctor: () => import('./doctor.ts'),
  completion: () => import('./completion.ts'),

  // Rollouts.
  rollout: () => import('./rollout.ts'),
};

async function programFor(argv: readonly string[]): Promise<Command> {
  const program = new Command('tiphys')
    .description('GitOps for Kubernetes as durable workflows')
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(`${usageError(text)}\n`) });
  const name = argv[0] ?? '';
  if (name === '--version') return program;
  const loaders = Object.hasOwn(commands, name) ? [commands[name]] : Object.values(commands);
  for (const load of loaders) await (await load?.())?.register(program, argv);
  return program;
}

async function run(argv: readonly string[]): Promise<void> {
  if (argv[0] === '__complete') {
    const { complete } = await import('./complete.ts');
    return complete(await programFor(argv.slice(1, -1)), argv.slice(1));
  }
  const program = await programFor(argv);
  await program.parseAsync(withGoBooleans(program, argv), { from: 'user' });
}

export async function main(argv: readonly string[]): Promise<void> {
  // A reader such as `head` may close the pipe early. The command still finishes, with its own exit code.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    process.stderr.write(`error: cannot write the output: ${error.message}\n`);
    process.exit(ExitCode.usage);
  });
  try {
    await run(argv);
  } catch (error) {
    // Commander has already printed the error. Its exit code for bad usage is 1, which here means "there is a
    // diff".
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : ExitCode.usage;
    else {
      process.stderr.write(`error: ${messageOf(error)}\n`);
      process.exitCode = error instanceof CommandFailure ? error.exitCode : ExitCode.usage;
    }
  }
}
