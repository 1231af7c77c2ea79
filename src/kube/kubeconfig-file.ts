import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { z } from 'zod';
import { toJson } from '../formats/json.ts';
import { withoutNulls } from '../formats/without-nulls.ts';
import { InputError, messageOf } from '../messages/errors.ts';
import { describeIssues, flag, listOf, text, texts } from '../model/schema.ts';
import { decodeText, readDocuments } from '../yaml/read.ts';

const name = z.coerce.string();

/** The fields that kubectl reads but the client library drops. All others pass through to the library. */
const fileSchema = z.looseObject({
  'current-context': name.optional(),
  clusters: listOf(z.object({ name, cluster: z.looseObject({ server: text, 'disable-compression': flag }) })),
  contexts: listOf(z.object({ name, context: z.object({ cluster: name, user: name.optional() }) })),
  users: listOf(
    z.object({
      name,
      user: z
        .looseObject({
          token: text,
          tokenFile: text,
          'as-uid': text,
          'as-groups': texts,
          'as-user-extra': z.record(z.string(), z.array(z.string())).optional(),
        })
        .default({}),
    }),
  ),
});

export interface KubeconfigFile {
  readonly path: string;
  readonly config: KubeConfig;
  readonly fields: z.infer<typeof fileSchema>;
}

export function readKubeconfigText(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    throw new InputError(`cannot read the kubeconfig ${path}: ${messageOf(error)}`);
  }
}

/** Parses the YAML with our own reader, because the library's errors quote lines, which may hold a credential. */
export function readKubeconfig(path: string): KubeconfigFile {
  const document = readDocuments(readKubeconfigText(path), path)[0]?.value ?? {};
  // kubectl writes `null` for an empty list.
  const parsed = fileSchema.safeParse(withoutNulls(document));
  if (!parsed.success) throw new InputError(`${path}: not a kubeconfig: ${describeIssues(parsed.error)}`);
  const config = new KubeConfig();
  config.loadFromString(toJson(parsed.data), { onInvalidEntry: 'filter' });
  config.makePathsAbsolute(dirname(resolve(path)));
  return { path: resolve(path), config, fields: parsed.data };
}
