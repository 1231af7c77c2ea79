import { createInterface } from 'node:readline/promises';
import { printable } from '../../messages/printable.ts';
import { CommandFailure, ExitCode } from '../failure.ts';

/** Asks a yes/no question, and throws unless the answer is yes. End of input counts as no. */
export async function confirm(question: string): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
  const answer = await Promise.race([
    terminal.question(`${printable(question)} [y/N] `).catch(() => undefined),
    closed,
  ]);
  terminal.close();
  if (answer === undefined) {
    process.stderr.write('\n');
    throw new CommandFailure('cancelled: the input ended with no answer', ExitCode.no);
  }
  if (!/^y(es)?$/i.test(answer.trim())) throw new CommandFailure('cancelled', ExitCode.no);
}
