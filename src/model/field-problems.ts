import { z } from 'zod';
import { didYouMean } from '../messages/nearest.ts';
import { isRecord } from '../formats/fields.ts';
import type { FieldPath } from '../formats/fields.ts';
import { sourceSchema } from './source.ts';

export interface FieldProblem {
  readonly path: FieldPath;
  readonly message: string;
}

/**
 * Fields that are not checked, because a controller or the API server writes them and `kubectl get` exports
 * them.
 */
const UNCHECKED = new Set(['status', 'metadata.selfLink']);
const TYPE_NAMES: Readonly<Record<string, string>> = {
  array: 'a list',
  object: 'a map',
  record: 'a map',
  boolean: 'true or false',
  int: 'a whole number',
};

/** Finds fields that the schema does not know, which the API server would silently drop. */
export function unknownFields(schema: z.core.$ZodType, value: unknown, path: FieldPath = []): FieldProblem[] {
  if (schema instanceof z.ZodOptional) return unknownFields(schema.unwrap(), value, path);
  if (schema instanceof z.ZodArray && Array.isArray(value))
    return value.flatMap((item, index) => unknownFields(schema.element, item, [...path, index]));
  if (!(schema instanceof z.ZodObject) || !isRecord(value)) return [];
  const shape: z.ZodRawShape = schema.shape;
  return Object.entries(value).flatMap(([key, item]) => {
    const at = [...path, key];
    if (UNCHECKED.has(at.join('.'))) return [];
    const field = Object.hasOwn(shape, key) ? shape[key] : undefined;
    if (field !== undefined) return unknownFields(field, item, at);
    return [
      { path: at, message: `unknown field ${z.core.toDotPath(at)}${didYouMean(key, Object.keys(shape))}` },
    ];
  });
}

/**
 * Finds unknown fields in a source. A later Argo CD may render more resources because of such a field, and
 * rendering without it would prune them.
 */
export function unknownSourceFields(source: unknown, path: FieldPath = []): FieldProblem[] {
  return unknownFields(sourceSchema, source, path).map((problem) => ({
    ...problem,
    message: `${problem.message}: it may change what is rendered, so take it out or upgrade Tiphys`,
  }));
}

/** Rewords zod's validation errors for users, without quoting any values. */
export function schemaProblems(error: z.ZodError, root: unknown): FieldProblem[] {
  return error.issues.map((issue) => {
    const value = issue.path.reduce<unknown>(
      (holder, step) =>
        typeof holder === 'object' && holder !== null ? Reflect.get(holder, step) : undefined,
      root,
    );
    return { path: issue.path, message: `${z.core.toDotPath(issue.path)} ${describeIssue(issue, value)}` };
  });
}

function describeIssue(issue: z.core.$ZodIssue, value: unknown): string {
  if (value === undefined) return 'is missing';
  if (issue.code === 'invalid_value') {
    const choices = issue.values.map(String);
    return `must be one of ${choices.join(', ')}${typeof value === 'string' ? didYouMean(value, choices) : ''}`;
  }
  if (issue.code !== 'invalid_type') return `is not valid: ${issue.message}`;
  const advice = issue.expected === 'string' && typeof value !== 'object' ? ' (quote it)' : '';
  return `must be ${TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`}, got ${typeName(value)}${advice}`;
}

export function typeName(value: unknown): string {
  if (value === null) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return typeof value === 'bigint' ? 'a number' : `a ${typeof value}`;
}
