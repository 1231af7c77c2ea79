import { join } from 'node:path';
import { z } from 'zod';
import { InputError } from '../messages/errors.ts';
import { unknownSourceFields } from '../model/field-problems.ts';
import { isRecord } from '../formats/fields.ts';
import { describeIssues } from '../model/schema.ts';
import { type Source, sourceSchema } from '../model/source.ts';
import { readYaml } from '../yaml/read.ts';
import { nameIn, readText } from '../workspace/files/paths.ts';
import type { Context } from './tools/context.ts';
import type { RenderRequest } from './types.ts';

export function overrideFilesOf({ app }: RenderRequest): string[] {
  return ['.argocd-source.yaml', `.argocd-source-${app.instance}.yaml`];
}

/**
 * Merges the `.argocd-source*.yaml` files of a source's folder into it. They cannot change its repository, path or
 * revision.
 */
export function withOverrides(
  source: Source,
  { root, dir, request }: Pick<Context, 'root' | 'dir' | 'request'>,
): Source {
  const { repoURL, path, chart, targetRevision, tagPrefix } = source;
  let merged = source;
  for (const name of overrideFilesOf(request)) {
    const text = readText(root, join(dir, name));
    if (text === undefined) continue;
    const file = nameIn(root, join(dir, name));
    const patch = inSchemaCase(sourceSchema, readYaml(text, file) ?? {});
    if (!isRecord(patch)) throw new InputError(`${file}: must be a map of a source's fields`);
    const [unknown] = unknownSourceFields(patch);
    if (unknown) throw new InputError(`${file}: ${unknown.message}`);
    const parsed = sourceSchema.safeParse({
      ...mergePatch(merged, patch),
      repoURL,
      path,
      chart,
      targetRevision,
      tagPrefix,
    });
    if (!parsed.success) throw new InputError(`${file}: ${describeIssues(parsed.error)}`);
    merged = parsed.data;
  }
  return merged;
}

/** Corrects the letter case of field names. Argo CD reads these files with Go's JSON decoder, which ignores case. */
function inSchemaCase(schema: z.core.$ZodType | undefined, value: unknown): unknown {
  if (schema instanceof z.ZodOptional) return inSchemaCase(schema.unwrap(), value);
  if (schema instanceof z.ZodArray && Array.isArray(value))
    return value.map((item) => inSchemaCase(schema.element, item));
  if (!(schema instanceof z.ZodObject) || !isRecord(value)) return value;
  const fields = Object.entries<z.core.$ZodType>(schema.shape);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      const [name = key, field] = fields.find(([known]) => known.toLowerCase() === key.toLowerCase()) ?? [];
      return [name, inSchemaCase(field, item)];
    }),
  );
}

/** A JSON merge patch: maps merge, lists are replaced, and null removes. */
function mergePatch(target: unknown, patch: Record<string, unknown>): Record<string, unknown> {
  const result = new Map(Object.entries(isRecord(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else result.set(key, isRecord(value) ? mergePatch(result.get(key), value) : value);
  }
  return Object.fromEntries(result);
}
