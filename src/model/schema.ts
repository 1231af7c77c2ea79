import { z } from 'zod';

/** An object that keeps unknown fields at run time, while its type lists only the known ones. */
export function open<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z.looseObject(shape) as unknown as z.ZodObject<Shape>;
}

export const text = z.string().optional();
export const flag = z.boolean().optional();
export const whole = z.int().optional();
export const texts = z.array(z.string()).optional();
export const textMap = z.record(z.string(), z.string()).optional();
export const intOrString = z.union([z.int(), z.string()]);
/** Any JSON object, nulls included. */
export const freeForm = z.record(z.string(), z.unknown());

export function listOf<Item extends z.ZodType>(item: Item): z.ZodOptional<z.ZodArray<Item>> {
  return z.array(item).optional();
}

export const metadataSchema = open({
  name: z.string(),
  namespace: text,
  generateName: text,
  uid: text,
  resourceVersion: text,
  generation: whole,
  creationTimestamp: text,
  deletionTimestamp: text,
  deletionGracePeriodSeconds: whole,
  labels: textMap,
  annotations: textMap,
  finalizers: texts,
  managedFields: listOf(
    open({
      manager: text,
      operation: text,
      apiVersion: text,
      time: text,
      fieldsType: text,
      fieldsV1: freeForm.optional(),
      subresource: text,
    }),
  ),
  ownerReferences: listOf(
    open({
      apiVersion: z.string(),
      kind: z.string(),
      name: z.string(),
      uid: z.string(),
      controller: flag,
      blockOwnerDeletion: flag,
    }),
  ),
});

/** `spec.sources[0].path: expected string, received number`, for each problem. */
export function describeIssues(error: z.ZodError): string {
  return error.issues
    .map((issue) => [z.core.toDotPath(issue.path), issue.message].filter(Boolean).join(': '))
    .join('; ');
}

/** Parses JSON that the controller stored. Returns undefined if it is missing, damaged or fails the schema. */
export function parseStoredJson<Value>(
  schema: z.ZodType<Value>,
  json: string | undefined,
): Value | undefined {
  try {
    return json === undefined ? undefined : schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}
