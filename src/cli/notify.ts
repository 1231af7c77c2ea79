import type { Command } from 'commander';
import { getApp } from '../operate/apps.ts';
import { CommandFailure, ExitCode } from '../operate/failure.ts';
import type { NotifyTest } from '../operate/local/notify-test.ts';
import { print, printData, table } from '../operate/terminal/text.ts';
import { appCommand, operate, type OperatingOptions } from './operating.ts';
import { repeated } from './values.ts';

export function register(program: Command): void {
  appCommand(
    program.command('notify').description('Test the notification settings'),
    'test',
    'Send a sample message from this machine',
  )
    .argument('[app]', 'the app that the message is about; its subscribers get it')
    .option(
      '--recipient <service:recipient>',
      'send it here instead, such as slack:ops (repeatable)',
      repeated,
    )
    .option('--template <name>', 'a template of argocd-notifications-cm, in place of the sample text')
    .option('--dry-run', 'print the messages, and send nothing')
    .action((name: string | undefined, options: OperatingOptions & Omit<NotifyTest, 'app'>) =>
      operate(options, async (installation) => {
        const { sendSamples } = await import('../operate/local/notify-test.ts');
        const app = name === undefined ? undefined : await getApp(installation, name);
        const tried = await sendSamples(installation, { ...options, app });
        if (options.dryRun) printData(tried, 'yaml');
        else
          print(
            table(
              tried.map(({ service, recipient, error }) => [
                error ? 'fail' : 'ok',
                `${service}${recipient && `:${recipient}`}`,
                error ?? 'sent',
              ]),
            ),
          );
        const failed = tried.filter(({ error }) => error).length;
        if (failed > 0) throw new CommandFailure(`${failed} of ${tried.length} messages failed`, ExitCode.no);
      }),
    );
}
