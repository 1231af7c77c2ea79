import type { Command } from 'commander';
import type { OperatingOptions } from './operating.ts';
import { commandAt } from './usage.ts';

const TIMEOUT_MS = 4000;

async function appNames(command: Command, typed: readonly string[]): Promise<string[]> {
  const [{ operate }, { listApps, shownName }] = await Promise.all([
    import('./operating.ts'),
    import('../operate/apps.ts'),
  ]);
  const given = (flag: string): [string, string | undefined][] =>
    command.options
      .filter((option) => option.long === flag)
      .map((option) => {
        const at = typed.findLastIndex((word) => word === option.long || word === option.short);
        const fallback = process.env[option.envVar ?? ''] ?? (option.defaultValue as string | undefined);
        return [option.attributeName(), at < 0 ? fallback : typed[at + 1]];
      });
  const flags = Object.fromEntries(
    ['--kubeconfig', '--context', '--namespace', '--app-namespace'].flatMap(given),
  );
  const options: OperatingOptions = { namespace: '', ...flags, timeout: TIMEOUT_MS };
  return operate(options, async (installation) =>
    (await listApps(installation)).map((app) => shownName(installation, app)),
  );
}

async function choicesAfter(
  program: Command,
  typed: readonly string[],
  word: string,
): Promise<readonly string[]> {
  const command = commandAt(program, typed);
  const help = command.createHelp();
  const options = help.visibleOptions(command);
  const flag = options.find(
    (option) => option.required && [option.long, option.short].includes(typed.at(-1) ?? ''),
  );
  if (flag !== undefined) return flag.argChoices ?? [];
  if (word.startsWith('-')) return options.flatMap((option) => option.long ?? []);
  if (command.commands.length > 0) return help.visibleCommands(command).map((child) => child.name());
  const [argument] = command.registeredArguments;
  if (!/^apps?$/.test(argument?.name() ?? '')) return argument?.argChoices ?? [];
  return appNames(command, typed).catch(() => []);
}

/** Prints the completions of the last word, one per line. */
export async function complete(program: Command, words: readonly string[]): Promise<void> {
  // Bash splits `--flag=value` into three words.
  const typed = words
    .slice(0, -1)
    .filter((word) => word !== '=')
    .flatMap((word) => word.split(/(?<=^--[\w-]+)=/));
  const word = words.at(-1) ?? '';
  const choices = await choicesAfter(program, typed, word);
  process.stdout.write(choices.flatMap((choice) => (choice.startsWith(word) ? `${choice}\n` : [])).join(''));
}
