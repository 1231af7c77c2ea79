import type { Command } from 'commander';
import { describeKey } from '../../model/object.ts';
import { getApp } from '../../operate/apps.ts';
import { confirm } from '../../operate/terminal/confirm.ts';
import { confirmDeletion, requireQuestion } from '../../operate/actions/confirm-deletion.ts';
import type { Installation } from '../../operate/installation.ts';
import { note, print } from '../../operate/terminal/text.ts';
import { appCommand, operate, type OperatingOptions } from '../operating.ts';

interface Options extends OperatingOptions {
  readonly yes?: boolean;
}

async function confirmWaiting(installation: Installation, name: string, { yes }: Options): Promise<void> {
  const app = await getApp(installation, name);
  const question = requireQuestion(installation, app);
  for (const object of question.named) note(`delete ${describeKey(object)}: ${object.reason}`);
  if (question.unnamed > 0) note(`delete ${question.unnamed} more`);
  if (!yes && process.stdin.isTTY) await confirm('Delete these? This cannot be undone.');
  await confirmDeletion(installation, app, question);
  print([`${name}: deletion confirmed`]);
}

export function register(parent: Command): void {
  appCommand(parent, 'confirm-deletion', 'List the deletions that wait for confirmation, and confirm them')
    .argument('<app>')
    .option('-y, --yes', 'do not ask for confirmation')
    .action((name: string, options: Options) =>
      operate(options, (installation) => confirmWaiting(installation, name, options)),
    );
}
