import { type Command, Option } from 'commander';
import { note, print } from '../operate/terminal/text.ts';
import { withStoryOptions } from './app/runs.ts';
import type { ConsoleFlags } from './console.ts';
import { appCommand } from './operating.ts';
import { setting } from './options.ts';
import { interrupted } from './signals.ts';
import { address } from './values.ts';
import { LOOPBACK_NAME, withSignInOptions } from './sign-in-options.ts';

const LOOPBACK = '127.0.0.1';
const DEFAULT_LISTEN = `${LOOPBACK}:8484`;

async function run(flags: ConsoleFlags): Promise<void> {
  const stop = interrupted();
  const { startConsole } = await import('./console.ts');
  const serving = new AbortController();
  try {
    print([await startConsole(flags, serving.signal)]);
    if (flags.oidcIssuer) note('People sign in at this address. Ctrl-C stops the console.');
    else {
      if (!LOOPBACK_NAME.test(flags.listen.host))
        note(
          'warning: other machines can reach the console, and its token travels unencrypted: prefer an SSH tunnel',
        );
      note('Open this address. Whoever has it acts as you. Ctrl-C stops the console.');
    }
    await stop;
  } finally {
    serving.abort();
  }
  // Exit without waiting for a diff that is still rendering.
  process.exit(0);
}

export function register(program: Command): void {
  withSignInOptions(
    withStoryOptions(
      appCommand(program, 'ui', 'Serve the web console, for yourself or, with sign-in, for a team'),
    ),
  )
    .addOption(
      // Not TIPHYS_LISTEN: that is the worker's address, which is often open to the network.
      new Option('--listen <host:port>', 'the address to serve on; port 0 picks a free one')
        .env('TIPHYS_UI_LISTEN')
        .argParser((value) => address(value, LOOPBACK))
        .default(address(DEFAULT_LISTEN, LOOPBACK), DEFAULT_LISTEN),
    )
    .addOption(setting('--plugin-dir <dir>', 'a folder of ConfigManagementPlugin files, for diffs'))
    .action(run);
}
