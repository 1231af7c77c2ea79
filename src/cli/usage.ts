import type { Command } from 'commander';
import { didYouMean } from '../messages/nearest.ts';

const BAD_CHOICE = /(?:argument|value) '([^']*)'[^]* Allowed choices are (.*)\.$/;

/** The deepest command that the leading words name. */
export function commandAt(program: Command, words: readonly string[]): Command {
  const [word = '', ...rest] = words;
  const child = program.commands.find((each) => each.name() === word || each.aliases().includes(word));
  return child === undefined ? program : commandAt(child, rest);
}

/** Formats a commander error on one line, and suggests the nearest valid choice. */
export function usageError(text: string): string {
  const line = text.trim().replace('\n(Did you mean', ' (did you mean').replaceAll('\n', ' ');
  const [, typed, choices = ''] = BAD_CHOICE.exec(line) ?? [];
  return typed === undefined ? line : `${line.slice(0, -1)}${didYouMean(typed, choices.split(', '))}`;
}

/**
 * Rewrites `--cascade=false` and `--prune=true`, as scripts for argocd and kubectl write them, to commander's
 * form.
 */
export function withGoBooleans(program: Command, argv: readonly string[]): string[] {
  const { options } = commandAt(program, argv);
  const isSwitch = (long: string): boolean =>
    options.some((option) => option.long === long && !option.required && !option.optional);
  return argv.reduce<string[]>((words, word) => {
    const [, name, value] = /^--([\w-]+)=(true|false)$/.exec(word) ?? [];
    const forms = [`--${name}`, `--no-${name}`];
    if (name === undefined || !forms.some(isSwitch)) return [...words, word];
    // The last occurrence wins. If the flag has no form for that value (no `--no-prune`), it is just removed.
    const meant = [value === 'true' ? `--${name}` : `--no-${name}`].filter(isSwitch);
    return [...words.filter((earlier) => !forms.includes(earlier)), ...meant];
  }, []);
}
