import { z } from 'zod';
import { isRecord } from '../../formats/fields.ts';
import { withoutNulls } from '../../formats/without-nulls.ts';
import { InputError } from '../../messages/errors.ts';
import { describeIssues } from '../../model/schema.ts';
import { readYaml } from '../../yaml/read.ts';

/** Something wrong in the settings or in a subscription. After an error, its key is not used. */
export interface SettingsProblem {
  readonly key: string;
  readonly severity: 'error' | 'warning';
  readonly message: string;
}

/** The names of a schema's fields, at any depth. */
function fieldsOf(schema: z.ZodType): string[] {
  const names: string[] = [];
  z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override: ({ jsonSchema }) => void names.push(...Object.keys(jsonSchema.properties ?? {})),
  });
  return names;
}

/** Reads one YAML value. As in Go, the case of a field's name does not matter. An unknown field is a warning. */
export function readValue<Schema extends z.ZodType>(
  schema: Schema,
  key: string,
  text: string,
  problems: SettingsProblem[],
): z.infer<Schema> {
  const value: unknown = withoutNulls(readYaml(text, key)) ?? (schema instanceof z.ZodArray ? [] : {});
  for (const issue of schema.safeParse(value).error?.issues ?? []) {
    if (issue.code !== 'unrecognized_keys') continue;
    const holder = issue.path.reduce<unknown>(
      (parent, step) => Reflect.get(Object(parent) as object, step),
      value,
    );
    for (const field of issue.keys) {
      const meant = fieldsOf(schema).find(
        (name) => name !== field && name.toLowerCase() === field.toLowerCase(),
      );
      if (meant && isRecord(holder)) holder[meant] ??= holder[field];
      const message = `${z.core.toDotPath([...issue.path, field])} is not supported, and is left out`;
      if (!meant) problems.push({ key, severity: 'warning', message });
      if (isRecord(holder)) delete holder[field];
    }
  }
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new InputError(describeIssues(parsed.error));
  return parsed.data;
}

/** Runs `read`, and turns its complaint about the input into a problem, so that one bad key spoils no other. */
export function noting(problems: SettingsProblem[], key: string, read: () => void): void {
  try {
    read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problems.push({ key, severity: 'error', message: error.message });
  }
}

/** Copies a value, passing each string in it through `change`. */
export function mapTexts<Data>(
  value: Data,
  change: (text: string, path: string[]) => string,
  path: string[] = [],
): Data {
  if (typeof value === 'string') return change(value, path) as Data;
  if (Array.isArray(value)) return value.map((item: unknown) => mapTexts(item, change, path)) as Data;
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, mapTexts(item, change, [...path, key])]);
  return Object.fromEntries(entries) as Data;
}
