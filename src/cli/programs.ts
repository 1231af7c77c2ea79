import { Argument, type Command } from 'commander';
import type { ProgramName } from '../model/programs.ts';
import { CATALOG } from '../sandbox/catalog.ts';
import { createProgramFinder } from '../sandbox/programs.ts';

async function run(names: readonly ProgramName[]): Promise<void> {
  const findProgram = createProgramFinder({ onProgress: (message) => process.stderr.write(`${message}\n`) });
  for (const name of names) process.stdout.write(`${await findProgram(name)}\n`);
}

export function register(program: Command): void {
  program
    .command('programs')
    .description('Print the paths of external programs, and install those that are missing')
    .addArgument(new Argument('<name...>').choices(Object.keys(CATALOG)))
    .action(run);
}
