import { isRecord } from '../formats/fields.ts';
import { ARGO_API_VERSION } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';

/** Go serializes these struct fields even when they are empty. */
const STRUCTS = new Set(['template', 'selector', 'labelSelector', 'input']);

function isBlank(value: unknown): boolean {
  return value === '' || (isRecord(value) && Object.values(value).every(isBlank));
}

function tidied(generators: unknown): unknown {
  if (!Array.isArray(generators)) return generators;
  const tidy = (config: Record<string, unknown>): unknown =>
    Object.fromEntries(
      Object.entries(config)
        .filter(([field, value]) => !(STRUCTS.has(field) && isBlank(value)))
        .map(([field, value]) => [field, field === 'generators' ? tidied(value) : value]),
    );
  return generators.map((generator: unknown) =>
    isRecord(generator)
      ? Object.fromEntries(
          Object.entries(generator).map(([kind, config]) => [kind, isRecord(config) ? tidy(config) : config]),
        )
      : generator,
  );
}

/** An ApplicationSet without the empty `template` that Argo CD adds to each generator when it writes the set. */
export function withoutGeneratorBlanks(object: KubeObject): KubeObject {
  const { apiVersion, kind, spec } = object;
  if (apiVersion !== ARGO_API_VERSION || kind !== 'ApplicationSet' || !isRecord(spec)) return object;
  return 'generators' in spec
    ? { ...object, spec: { ...spec, generators: tidied(spec['generators']) } }
    : object;
}
