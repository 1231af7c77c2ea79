import { z } from 'zod';
import { type ApplicationSpec, applicationSpecSchema } from '../model/application.ts';
import { InputError } from '../messages/errors.ts';
import { didYouMean } from '../messages/nearest.ts';
import { isRecord } from '../formats/fields.ts';
import { projectNameOf } from '../model/names.ts';
import type { Path } from '../template/templating.ts';

/** Returns a field's new value, or undefined to drop the field. */
type Visit = (value: unknown, path: Path, shape: z.ZodRawShape) => unknown;

/** Fields that have a meaning even when they are empty or false. */
const MEANINGFUL =
  /\.(?:automated\.\w+|parameters\.\d+\.(?:string|array|map)|valuesObject|revisionHistoryLimit|factor)$/;
/**
 * Objects that are dropped when empty. Without `directory: {}`, the type of a source is detected from its files.
 */
const OPTION_BLOCKS = /^spec\.(?:syncPolicy|source\.(?:helm|kustomize|directory(?:\.jsonnet)?))$/;

function fieldOf(shape: z.ZodRawShape, key: unknown): z.core.$ZodType | undefined {
  return Object.hasOwn(shape, String(key)) ? shape[String(key)] : undefined;
}

function mapFields(schema: z.core.$ZodType | undefined, value: unknown, path: Path, visit: Visit): unknown {
  if (schema instanceof z.ZodOptional) return mapFields(schema.unwrap(), value, path, visit);
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item, index) => mapFields(schema.element, item, [...path, index], visit));
  }
  if (!(schema instanceof z.ZodObject) || !isRecord(value)) return value;
  const shape: z.ZodRawShape = schema.shape;
  const entries = Object.entries(value).map(([key, item]) => {
    const at = [...path, key];
    return [key, visit(mapFields(fieldOf(shape, key), item, at, visit), at, shape)];
  });
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/**
 * Throws for a field that is not in the schema. The API server validates neither a `templatePatch` nor a nested
 * generator.
 */
export function checkFields(schema: z.core.$ZodType, fields: unknown, root: Path, prefix = ''): void {
  mapFields(schema, fields, root, (value, path, shape) => {
    const key = String(path.at(-1));
    if (key === '$patch' || Object.hasOwn(shape, key)) return value;
    throw new InputError(
      `${prefix}unknown field ${z.core.toDotPath([...path])}${didYouMean(key, Object.keys(shape))}`,
    );
  });
}

/**
 * Drops the empty fields that Argo CD omits, so that apps do not change when Tiphys takes over a set or hands it
 * back.
 */
export function tidySpec(spec: ApplicationSpec): ApplicationSpec {
  const whole = { ...spec, project: projectNameOf(spec) };
  return mapFields(applicationSpecSchema, whole, ['spec'], (value, path, shape) => {
    const empty = typeof value === 'object' && value !== null ? Object.keys(value).length === 0 : !value;
    const field = fieldOf(shape, path.at(-1));
    if (!empty || !(field instanceof z.ZodOptional)) return value;
    const place = path.join('.');
    const kept = field.unwrap() instanceof z.ZodObject ? !OPTION_BLOCKS.test(place) : MEANINGFUL.test(place);
    return kept ? value : undefined;
  }) as ApplicationSpec;
}
