import type { ErrorObject } from 'ajv';
import { z } from 'zod';
import { didYouMean } from '../../../messages/nearest.ts';
import { type FieldProblem, typeName } from '../../../model/field-problems.ts';
import type { FieldPath } from '../../../yaml/expand.ts';

const TYPE_NAMES: Readonly<Record<string, string>> = {
  array: 'a list',
  object: 'a map',
  boolean: 'true or false',
  integer: 'a whole number',
};
const FORMAT_NAMES: Readonly<Record<string, string>> = {
  byte: 'base64',
  quantity: 'a quantity, such as 500m or 1Gi',
};

export function unknownField(path: FieldPath, known: Iterable<string>): FieldProblem {
  return {
    path,
    message: `unknown field ${z.core.toDotPath([...path])}${didYouMean(String(path.at(-1)), known)}`,
  };
}

/** The path and the value at a JSON pointer. */
export function follow(root: unknown, pointer: string): { path: FieldPath; value: unknown } {
  const path: (string | number)[] = [];
  let value = root;
  for (const part of pointer.split('/').slice(1)) {
    const step = Array.isArray(value) ? Number(part) : part.replaceAll('~1', '/').replaceAll('~0', '~');
    path.push(step);
    value = Reflect.get(Object(value), step);
  }
  return { path, value };
}

/** One message for all errors at one field; a union of types produces several. It never quotes the value. */
function complaint(errors: readonly ErrorObject[], value: unknown): string {
  const error = errors.find(({ keyword }) => !['type', 'oneOf', 'anyOf'].includes(keyword));
  if (error?.keyword === 'enum') {
    const choices = (error.params['allowedValues'] as unknown[]).filter((each) => each !== null).map(String);
    return `must be one of ${choices.join(', ')}${typeof value === 'string' ? didYouMean(value, choices) : ''}`;
  }
  const format = FORMAT_NAMES[String(error?.params['format'])];
  if (error !== undefined)
    return format === undefined ? (error.message ?? 'is not valid') : `must be ${format}`;
  const types = [
    ...new Set(errors.flatMap(({ params }) => (params['type'] as string[] | undefined) ?? [])),
  ].filter((type) => type !== 'null');
  if (types.length === 0) return errors[0]?.message ?? 'is not valid';
  const advice = types.join() === 'string' && typeof value !== 'object' ? ' (quote it)' : '';
  return `must be ${types.map((type) => TYPE_NAMES[type] ?? `a ${type}`).join(' or ')}, got ${typeName(value)}${advice}`;
}

/** Ajv's errors in plain words, one for each field. */
export function complaintsOf(errors: readonly ErrorObject[], root: unknown): FieldProblem[] {
  const choices = errors.filter(({ keyword }) => keyword === 'oneOf' || keyword === 'anyOf');
  const byPlace = new Map<string, ErrorObject[]>();
  const missing: FieldProblem[] = [];
  for (const error of errors) {
    if (error.keyword !== 'required')
      byPlace.set(error.instancePath, [...(byPlace.get(error.instancePath) ?? []), error]);
    // A field that only one branch of a `oneOf` or `anyOf` requires is not missing.
    else if (!choices.some(({ schemaPath }) => error.schemaPath.startsWith(`${schemaPath}/`))) {
      const path = [...follow(root, error.instancePath).path, String(error.params['missingProperty'])];
      missing.push({ path, message: `${z.core.toDotPath(path)} is missing` });
    }
  }
  return [
    ...missing,
    ...[...byPlace].map(([pointer, here]) => {
      const { path, value } = follow(root, pointer);
      return { path, message: `${z.core.toDotPath([...path])} ${complaint(here, value)}`.trim() };
    }),
  ];
}
