import { z } from 'zod';

type JsonSchema = z.core.JSONSchema.JSONSchema;
type StructuralSchema = Readonly<Record<string, unknown>>;

const KEEP_UNKNOWN = { 'x-kubernetes-preserve-unknown-fields': true } as const;

function objectSchema({ properties, additionalProperties, required }: JsonSchema): StructuralSchema {
  if (properties === undefined && typeof additionalProperties === 'object' && additionalProperties.type)
    return { type: 'object', additionalProperties: convert(additionalProperties) };
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, convert(field)]);
  return {
    type: 'object',
    ...(fields.length > 0 && { properties: Object.fromEntries(fields) }),
    ...(required?.length && { required }),
    ...KEEP_UNKNOWN,
  };
}

function convert(schema: unknown): StructuralSchema {
  const json = schema as JsonSchema;
  const choices = json.anyOf?.map((choice) => choice.type).join();
  if (choices === 'integer,string') return { 'x-kubernetes-int-or-string': true };
  if (json.type === 'object') return objectSchema(json);
  if (json.type === 'array') return { type: 'array', items: convert(json.items) };
  if (typeof json.type !== 'string') return KEEP_UNKNOWN;
  return { type: json.type, ...(json.enum && { enum: json.enum }) };
}

/** A resource's zod schema in the part of OpenAPI that a CRD takes. Unknown fields are kept at every level. */
export function structuralSchema(resource: z.ZodType): StructuralSchema {
  const json = z.toJSONSchema(resource, { io: 'input' });
  // The API server has its own schema for `metadata`, and refuses one that says more than this.
  const { properties, ...rest } = convert(json);
  return {
    ...rest,
    required: ['spec'],
    properties: { ...(properties as object), metadata: { type: 'object' } },
  };
}
