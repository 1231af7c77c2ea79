import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError } from 'commander';
import { commaList } from '../formats/comma-list.ts';
import { InputError, messageOf } from '../messages/errors.ts';
import type { Shard } from '../worker/triggers/fleet.ts';
import type { WorkerOptions } from '../worker/options.ts';
import { requirePaths } from '../offline/files.ts';
import { addSetOptions, type SetFlags, setSettingsOf } from './applicationset-options.ts';
import { operatingCommand } from './operating.ts';
import { setting } from './options.ts';
import { addRedisOptions } from './redis-options.ts';
import { addTemporalOptions } from './temporal-options.ts';
import { address, onOrOff, timeoutMs } from './values.ts';

interface Flags extends WorkerOptions, SetFlags {
  readonly logLevel: string;
  readonly observe?: boolean;
  readonly once?: boolean;
}

function shard(value: string): Shard {
  const [index = 0, count = 0] = /^\d{1,4}\/\d{1,4}$/.test(value) ? value.split('/').map(Number) : [];
  if (index >= count)
    throw new InvalidArgumentError('It must be INDEX/COUNT, counted from 0, such as 0/2 or 1/2.');
  return { index, count };
}

async function run(flags: Flags): Promise<void> {
  if (flags.once && !flags.observe) throw new InputError('--once needs --observe');
  requirePaths([flags.pluginDir, flags.healthScripts].flatMap((folder) => folder || []));
  const { destination, pino, stdTimeFunctions } = await import('pino');
  const logger = pino(
    {
      level: flags.logLevel,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    destination({ fd: 2, sync: true }),
  );
  // On a machine with a lot of memory, V8 otherwise lets the heap grow to four times the live data before it
  // collects.
  setFlagsFromString('--heap-growing-percent=50');
  const stopping = new AbortController();
  for (const name of ['SIGTERM', 'SIGINT'] as const) process.once(name, () => stopping.abort());
  // An interrupted `--once` run has not shown that nothing differs, so it must not exit with 0.
  let exitCode = flags.once ? 2 : 0;
  try {
    const options = { ...flags, sets: setSettingsOf(flags) };
    if (flags.observe)
      exitCode = await (await import('../worker/observe.ts')).observe(options, logger, stopping.signal);
    else await (await import('../worker/worker.ts')).runWorker(options, logger, stopping.signal);
  } catch (error) {
    if (!stopping.signal.aborted) {
      logger.error({ error: messageOf(error) }, 'the worker cannot go on');
      process.exit(2);
    }
  }
  logger.info({}, 'stopped');
  // Temporal's native runtime and idle connections would keep the process alive.
  process.exit(exitCode);
}

export function register(program: Command): void {
  const command = operatingCommand(program, 'worker', 'Run the controller');
  addTemporalOptions(command)
    .addOption(setting('--task-queue <name>', "Temporal's task queue").default('tiphys'))
    .addOption(
      setting('--listen <host:port>', 'health checks, metrics and webhooks; port 0 picks a free one')
        .argParser((value) => address(value))
        .default(address('127.0.0.1:8080'), '127.0.0.1:8080'),
    )
    .addOption(
      setting('--application-namespaces <patterns>', 'serve Applications of these namespaces too')
        .argParser(commaList)
        .default([], 'none'),
    )
    .addOption(
      setting(
        '--poll-interval <duration>',
        'how often to poll repositories; 0 for never (default: timeout.reconciliation, else 2m)',
      ).argParser(timeoutMs),
    )
    .addOption(
      setting('--shard <index/count>', 'serve only this part of the destination clusters')
        .argParser(shard)
        .default(shard('0/1'), '0/1'),
    )
    .addOption(
      setting('--observe [true|false]', 'write nothing; print what a take-over would change').argParser(
        onOrOff,
      ),
    )
    .option('--once', 'with --observe: compare once, and exit with 1 if anything differs')
    .addOption(setting('--cache-dir <dir>', 'where repositories and charts are kept'))
    .addOption(setting('--plugin-dir <dir>', 'a folder of ConfigManagementPlugin files'))
    .addOption(
      setting('--health-scripts <dir>', "Lua health scripts, laid out as Argo CD's resource_customizations"),
    )
    .addOption(
      setting('--log-level <level>', 'the lowest level to log')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .action(run);
  addRedisOptions(command);
  addSetOptions(command, commaList);
}
