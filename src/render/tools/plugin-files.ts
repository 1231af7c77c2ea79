import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../messages/errors.ts';
import { fieldAt } from '../../formats/fields.ts';
import { describeIssues, flag, text, texts } from '../../model/schema.ts';
import { withoutNulls } from '../../formats/without-nulls.ts';
import { decodeText, readDocuments } from '../../yaml/read.ts';
import { listFolder, realPath, statsOf } from '../../workspace/files/paths.ts';

const commandSchema = z.object({ command: texts, args: texts });
const pluginSchema = z.object({
  metadata: z.object({ name: z.string().min(1) }),
  spec: z.object({
    version: text,
    init: commandSchema.optional(),
    generate: commandSchema.extend({ command: z.array(z.string()).min(1) }),
    discover: z.object({ fileName: text, find: commandSchema.extend({ glob: text }).optional() }).optional(),
    preserveFileMode: flag,
    provideGitCreds: flag,
  }),
});

export type Command = z.infer<typeof commandSchema>;
/** `name` has the suffix `-VERSION` if the plugin has a version. */
export type Plugin = z.infer<typeof pluginSchema>['spec'] & { readonly name: string };

export function hasDiscovery({ discover }: Plugin): boolean {
  return Boolean(discover?.fileName || discover?.find?.glob || discover?.find?.command?.length);
}

/** Reads the `ConfigManagementPlugin` files in a folder, and the `plugin.yaml` of each of its subfolders. */
export function readPlugins(folder: string): Plugin[] {
  if (!statsOf(realPath(folder))?.isDirectory())
    throw new InputError(`the plugin folder ${folder} does not exist`);
  return listFolder(folder)
    .filter(({ name }) => !name.startsWith('.'))
    .map(({ name }) => (/\.ya?ml$/.test(name) ? join(folder, name) : join(folder, name, 'plugin.yaml')))
    .filter((file) => realPath(file) !== undefined)
    .flatMap((file) =>
      readDocuments(decodeText(readFileSync(file)), file).map(({ value, line }) => {
        if (fieldAt(value, 'kind') !== 'ConfigManagementPlugin')
          throw new InputError(`${file}:${line}: kind must be ConfigManagementPlugin`);
        const parsed = pluginSchema.safeParse(withoutNulls(value));
        if (!parsed.success) throw new InputError(`${file}:${line}: ${describeIssues(parsed.error)}`);
        const { metadata, spec } = parsed.data;
        return { ...spec, name: spec.version ? `${metadata.name}-${spec.version}` : metadata.name };
      }),
    );
}
