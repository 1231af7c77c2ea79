import { Ajv, type ValidateFunction } from 'ajv';
import { RE2JS } from 're2js';
import { fieldAt, isRecord, listAt, textAt } from '../../../formats/fields.ts';
import type { FieldProblem } from '../../../model/field-problems.ts';
import { type KubeObject, splitApiVersion } from '../../../model/object.ts';
import type { FieldPath } from '../../../yaml/expand.ts';
import type { Findings } from './built-in.ts';
import { complaintsOf, unknownField } from './complaints.ts';

type Schema = Readonly<Record<string, unknown>>;

const KEPT = new Set(
  'type required enum pattern minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties'.split(
    ' ',
  ),
);
const OF_EVERY_OBJECT = ['apiVersion', 'kind', 'metadata'];

/** Patterns in a CRD use Go's regular expression syntax. */
const goPattern = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(pattern);
    return { test: (text: string) => compiled.matcher(text).find(), toString: () => pattern };
  },
  { code: 'goPattern' },
);

/** Converts a CRD's OpenAPI schema to JSON Schema. Formats and CEL rules are not checked. */
function asJsonSchema(schema: unknown): unknown {
  if (!isRecord(schema)) return schema;
  const entries = Object.entries(schema).flatMap(([key, value]): [string, unknown][] => {
    if (key === 'properties' && isRecord(value))
      return [
        [key, Object.fromEntries(Object.entries(value).map(([name, field]) => [name, asJsonSchema(field)]))],
      ];
    if (['items', 'additionalProperties', 'not'].includes(key)) return [[key, asJsonSchema(value)]];
    if (['allOf', 'anyOf', 'oneOf'].includes(key) && Array.isArray(value))
      return [[key, value.map(asJsonSchema)]];
    if (key === 'x-kubernetes-int-or-string' && value === true) return [['type', ['integer', 'string']]];
    return KEPT.has(key) ? [[key, typeof value === 'bigint' ? Number(value) : value]] : [];
  });
  const converted: Record<string, unknown> = Object.fromEntries(entries);
  if (schema['nullable'] === true && 'type' in converted)
    converted['type'] = [converted['type'], 'null'].flat();
  return converted;
}

/**
 * The value as the API server would store it: with defaults applied, and unknown fields pruned. Those are added
 * to `unknown`.
 */
function pruned(schema: unknown, value: unknown, path: FieldPath, unknown: FieldProblem[]): unknown {
  if (!isRecord(schema)) return value;
  if (Array.isArray(value))
    return value.map((item, index) => pruned(schema['items'], item, [...path, index], unknown));
  if (!isRecord(value) || (schema['type'] !== undefined && schema['type'] !== 'object')) return value;
  const properties: Schema = isRecord(schema['properties']) ? schema['properties'] : {};
  const isResource = path.length === 0 || schema['x-kubernetes-embedded-resource'] === true;
  const isOpen =
    schema['x-kubernetes-preserve-unknown-fields'] === true || Boolean(schema['additionalProperties']);
  const result = new Map<string, unknown>();
  for (const key of new Set([...Object.keys(value), ...Object.keys(properties)])) {
    const field = fieldAt(properties, key) ?? schema['additionalProperties'];
    const given = fieldAt(value, key);
    const item =
      given === null && fieldAt(field, 'nullable') === true ? null : (given ?? fieldAt(field, 'default'));
    if (item === undefined) continue;
    if (isResource && OF_EVERY_OBJECT.includes(key)) result.set(key, item);
    else if (field || isOpen) result.set(key, pruned(field, item, [...path, key], unknown));
    else unknown.push(unknownField([...path, key], Object.keys(properties)));
  }
  return Object.fromEntries(result);
}

export function defines(definition: unknown, { apiVersion, kind }: KubeObject): boolean {
  return (
    textAt(definition, 'apiVersion') === 'apiextensions.k8s.io/v1' &&
    textAt(definition, 'spec', 'names', 'kind') === kind &&
    textAt(definition, 'spec', 'group') === splitApiVersion(apiVersion).group
  );
}

export function createCustomCheck(): (definition: unknown, object: KubeObject) => Findings {
  const ajv = new Ajv({
    allErrors: true,
    strict: false,
    validateSchema: false,
    meta: false,
    code: { regExp: goPattern },
  });
  const validators = new Map<unknown, ValidateFunction | undefined>();
  const compile = (schema: unknown): ValidateFunction | undefined => {
    try {
      return ajv.compile(asJsonSchema(schema) as Schema);
    } catch {
      // The API server would reject the CRD itself, so its resources are not at fault.
      return undefined;
    }
  };
  return (definition, object) => {
    const served = listAt(definition, 'spec', 'versions').filter((each) => fieldAt(each, 'served') !== false);
    const version = served.find(
      (each) => textAt(each, 'name') === splitApiVersion(object.apiVersion).version,
    );
    if (version === undefined) {
      const message = `its CRD serves only ${served.map((each) => textAt(each, 'name')).join(', ')}`;
      return { faults: [{ path: ['apiVersion'], message }], unknown: [] };
    }
    const schema = fieldAt(version, 'schema', 'openAPIV3Schema');
    if (!validators.has(schema)) validators.set(schema, isRecord(schema) ? compile(schema) : undefined);
    const validate = validators.get(schema);
    const unknown: FieldProblem[] = [];
    const stored = pruned(schema, object, [], unknown);
    const faults = validate?.(stored) === false ? complaintsOf(validate.errors ?? [], stored) : [];
    return {
      faults: faults.filter(({ path }) => path[0] !== 'status'),
      unknown: unknown.filter(({ path }) => path[0] !== 'status'),
    };
  };
}
