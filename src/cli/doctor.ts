import type { Command } from 'commander';
import { checkCluster } from '../operate/doctor/cluster.ts';
import { attempt, type Finding, finding } from '../operate/doctor/finding.ts';
import { checkPrograms } from '../operate/doctor/programs.ts';
import { checkTemporalCanBeInstalled, checkTemporalInCluster } from '../operate/doctor/temporal.ts';
import { CommandFailure, ExitCode } from '../operate/failure.ts';
import { recentPollers } from '../worker/temporal/pollers.ts';
import { isDataFormat, print, printData, table } from '../operate/terminal/text.ts';
import type { TemporalOptions } from '../worker/temporal/client.ts';
import { operate, operatingCommand, type OperatingOptions, outputOption } from './operating.ts';
import { setting } from './options.ts';
import { addTemporalOptions } from './temporal-options.ts';
import { readTemporal } from './temporal-reading.ts';

interface Options extends OperatingOptions, TemporalOptions {
  readonly output: string;
  readonly taskQueue: string;
  readonly pluginDir?: string;
}

async function checkTemporal(options: Options): Promise<Finding[]> {
  const { temporalAddress, temporalNamespace, taskQueue } = options;
  // Workers with --shard add its index to the queue's name.
  const workers = await readTemporal(
    options,
    async (client) =>
      (await recentPollers(client, taskQueue)).length ||
      (await recentPollers(client, `${taskQueue}-0`)).length,
  );
  return [
    finding('ok', 'Temporal', `namespace ${temporalNamespace} at ${temporalAddress}`),
    finding(workers > 0 ? 'ok' : 'warn', 'workers', `${workers || 'none'} on task queue ${taskQueue}`),
  ];
}

/** With no address given, a Temporal on this machine is only a guess, so installed workers are asked first. */
async function findTemporal(options: Options): Promise<Finding[]> {
  // The check of Kubernetes reports a cluster that cannot be read.
  const inCluster = await operate(options, checkTemporalInCluster).catch(() => undefined);
  return inCluster ?? checkTemporal(options).catch(() => operate(options, checkTemporalCanBeInstalled));
}

async function doctor(options: Options, command: Command): Promise<void> {
  const hasAddress = command.getOptionValueSource('temporalAddress') !== 'default';
  const checks = await Promise.all([
    checkPrograms(),
    attempt('Temporal', () => (hasAddress ? checkTemporal(options) : findTemporal(options))),
    attempt('Kubernetes', () =>
      operate(options, (installation) => checkCluster(installation, options.pluginDir)),
    ),
  ]);
  const findings: Finding[] = checks.flat();
  if (isDataFormat(options.output)) printData(findings, options.output);
  else print(table(findings.map(({ status, subject, message }) => [status, subject, message])));
  const failures = findings.filter(({ status }) => status === 'fail').length;
  if (failures > 0) throw new CommandFailure(`${failures} of ${findings.length} checks failed`, ExitCode.no);
}

export function register(program: Command): void {
  const command = operatingCommand(
    program,
    'doctor',
    'Check external programs, Temporal, CRDs and permissions, and report unsupported features in use',
  );
  addTemporalOptions(command)
    .addOption(setting('--task-queue <name>', "the workers' task queue").default('tiphys'))
    .addOption(setting('--plugin-dir <dir>', 'the plugins that the workers will have'))
    .addOption(outputOption('wide', 'json', 'yaml'))
    .action(doctor);
}
