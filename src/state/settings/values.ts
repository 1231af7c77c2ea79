import type { z } from 'zod';
import { readYaml } from '../../yaml/read.ts';
import { InputError } from '../../messages/errors.ts';
import { describeIssues } from '../../model/schema.ts';
import { withoutNulls } from '../../formats/without-nulls.ts';

export function badSetting(key: string, reason: string): InputError {
  return new InputError(`argocd-cm: ${key}: ${reason}`);
}

/** Parses the YAML in a key of `argocd-cm`. Returns undefined if the key is absent or empty. */
export function yamlSetting<T>(key: string, text: string | undefined, schema: z.ZodType<T>): T | undefined {
  const value = readYaml(text ?? '', `argocd-cm: ${key}`);
  if (value === undefined) return undefined;
  const parsed = schema.safeParse(withoutNulls(value));
  if (!parsed.success) throw badSetting(key, describeIssues(parsed.error));
  return parsed.data;
}

/** Parses a key whose value must be one of `choices`. Returns undefined if the key is absent or empty. */
export function choiceSetting<const Choice extends string>(
  key: string,
  text: string | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  const word = text?.trim() ?? '';
  if (word === '') return undefined;
  const choice = choices.find((candidate) => candidate === word);
  if (choice === undefined)
    throw badSetting(key, `must be one of ${choices.join(', ')}, got ${JSON.stringify(word.slice(0, 40))}`);
  return choice;
}
