import { Kind } from '../../kube/kinds.ts';
import type { KubeClient } from '../../kube/types.ts';
import { fieldAt } from '../../formats/fields.ts';
import { secretText } from '../../model/object.ts';
import type { Container } from '../workloads.ts';

export interface Variable {
  /** Undefined if it points at a key that is not there. */
  readonly text: string | undefined;
  /** The ConfigMap or Secret that it comes from. */
  readonly source?: { readonly name: string; readonly key: string; readonly isGone: boolean };
}

type Reference = { readonly name: string } | undefined;

/** A variable as the kubelet would set it: `env` wins over `envFrom`, and a later entry over an earlier one. */
export async function variableOf(
  client: KubeClient,
  namespace: string,
  { env, envFrom }: Pick<Container, 'env' | 'envFrom'>,
  variable: string,
): Promise<Variable | undefined> {
  async function lookUp(configMap: Reference, secret: Reference, key: string): Promise<Variable> {
    const name = (configMap ?? secret)?.name;
    if (name === undefined) return { text: undefined };
    const object = await client.get({ ...(configMap ? Kind.configMap : Kind.secret), namespace, name });
    const text = configMap ? fieldAt(object, 'data', key) : object && secretText(object, key);
    return { text: typeof text === 'string' ? text : undefined, source: { name, key, isGone: !object } };
  }

  const candidates = [
    ...envFrom
      .filter(({ prefix }) => variable.startsWith(prefix))
      .map((from) => () => lookUp(from.configMapRef, from.secretRef, variable.slice(from.prefix.length))),
    ...env
      .filter(({ name }) => name === variable)
      .map(({ value = '', valueFrom }) => (): Promise<Variable> => {
        if (valueFrom === undefined) return Promise.resolve({ text: value });
        const { configMapKeyRef, secretKeyRef } = valueFrom;
        return lookUp(configMapKeyRef, secretKeyRef, (configMapKeyRef ?? secretKeyRef)?.key ?? '');
      }),
  ];
  let unset: Variable | undefined;
  for (const read of candidates.toReversed()) {
    const found = await read();
    if (found.text !== undefined) return found;
    if (found.source?.isGone || unset === undefined) unset = found;
  }
  return unset;
}

/** Expands `$(NAME)` as Kubernetes does. A name that is not set stays as it is. */
export async function expanded(
  text: string,
  read: (name: string) => Promise<string | undefined>,
): Promise<string> {
  const parts = text.split(/(\$\$|\$\([\w.-]+\))/).map(async (part, index) => {
    if (index % 2 === 0) return part;
    return part === '$$' ? '$' : ((await read(part.slice(2, -1))) ?? part);
  });
  return (await Promise.all(parts)).join('');
}

/** The words of the command line. The script of `sh -c` is split as a shell would split plain and quoted words. */
export function wordsOf({ command, args }: Pick<Container, 'command' | 'args'>): string[] {
  return [...command, ...args].flatMap((word, index, all) => {
    if (!/^-[a-z]*c$/.test(all[index - 1] ?? '')) return [word];
    const words = word.replaceAll('\\\n', ' ').match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? [];
    return words.map((quoted) => quoted.replaceAll(/"([^"]*)"|'([^']*)'/g, '$1$2'));
  });
}

export function flagNames(words: readonly string[]): string[] {
  return words.flatMap((word) => /^--([^=]+)/.exec(word)?.[1] ?? []);
}

/** Each value of a flag, as pflag reads them: a switch takes one only after `=`. */
export function flagValues(words: readonly string[], flag: string, isSwitch: boolean): string[] {
  return words.flatMap((word, index) => {
    if (word.startsWith(`--${flag}=`)) return [word.slice(flag.length + 3)];
    if (word !== `--${flag}`) return [];
    return [isSwitch ? 'true' : (words[index + 1] ?? '')];
  });
}
