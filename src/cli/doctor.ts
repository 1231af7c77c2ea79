import type { Command } from 'commander';
import { checkCluster } from '../operate/doctor/cluster.ts';
import { attempt, type Finding } from '../operate/doctor/finding.ts';
import { checkPrograms } from '../operate/doctor/programs.ts';
import { CommandFailure, ExitCode } from '../operate/failure.ts';
import { isDataFormat, print, printData, table } from '../operate/text.ts';
import { operate, operatingCommand, type OperatingOptions, outputOption } from './operating.ts';

interface Options extends OperatingOptions {
  readonly output: string;
}

async function doctor(options: Options): Promise<void> {
  const checks = await Promise.all([
    checkPrograms(),
    attempt('Kubernetes', () => operate(options, checkCluster)),
  ]);
  const findings: Finding[] = checks.flat();
  if (isDataFormat(options.output)) printData(findings, options.output);
  else print(table(findings.map(({ status, subject, message }) => [status, subject, message])));
  const failures = findings.filter(({ status }) => status === 'fail').length;
  if (failures > 0) throw new CommandFailure(`${failures} of ${findings.length} checks failed`, ExitCode.no);
}

export function register(program: Command): void {
  operatingCommand(
    program,
    'doctor',
    'Check programs, Temporal, CRDs, rights, and what an installation uses that is not supported',
  )
    .addOption(outputOption('wide', 'json', 'yaml'))
    .action(doctor);
}
