import { z } from 'zod';
import type { GroupKind } from '../../model/object.ts';
import { open, text, texts } from '../../model/schema.ts';
import { badSetting, yamlSetting } from './values.ts';
import type { Settings } from '../../model/settings.ts';

const KEY = 'resource.customizations';
const TYPES = [
  'health',
  'useOpenLibs',
  'ignoreDifferences',
  'ignoreResourceUpdates',
  'knownTypeFields',
  'actions',
];

// Strict, because a misspelt field here would let self-healing overwrite what the user meant to keep.
const ignoredSchema = z.strictObject({
  jsonPointers: texts,
  jqPathExpressions: texts,
  managedFieldsManagers: texts,
});
const knownTypesSchema = z.array(z.object({ field: z.string(), type: z.string() }));
const singleKeySchema = z.record(
  z.string(),
  open({
    'health.lua': text,
    ignoreDifferences: text,
    knownTypeFields: knownTypesSchema.nullish(),
  }),
);

interface Customization {
  lua?: string;
  typed?: z.infer<typeof knownTypesSchema> | null;
  ignored?: z.infer<typeof ignoredSchema>;
}

/**
 * Parses `resource.customizations`, and the `resource.customizations.<type>.<group_kind>` keys that override
 * it.
 */
export function parseCustomizations(
  data: Readonly<Record<string, string>>,
): Pick<Settings, 'ignoreDifferences' | 'healthScripts' | 'knownTypeFields'> {
  const byTarget = new Map<string, Customization>();

  for (const [target, entry] of Object.entries(yamlSetting(KEY, data[KEY], singleKeySchema) ?? {})) {
    byTarget.set(target, {
      lua: entry['health.lua'],
      typed: entry.knownTypeFields,
      ignored: yamlSetting(`${KEY}: ${target}: ignoreDifferences`, entry.ignoreDifferences, ignoredSchema),
    });
  }

  for (const key of Object.keys(data).toSorted()) {
    const [, type, groupKind] = /^resource\.customizations\.([^.]*)\.(.*)$/s.exec(key) ?? [];
    if (type === undefined || groupKind === undefined) continue;
    if (!TYPES.includes(type)) throw badSetting(key, `the type must be one of ${TYPES.join(', ')}`);
    if (!/^(?:[^_]*_)?[^_]+$/.test(groupKind)) throw badSetting(key, 'must end in <group>_<kind> or <kind>');
    const target = groupKind === 'all' ? '*/*' : groupKind.replace('_', '/');
    const entry = byTarget.get(target) ?? {};
    byTarget.set(target, entry);
    if (type === 'health') entry.lua = data[key];
    if (type === 'ignoreDifferences') entry.ignored = yamlSetting(key, data[key], ignoredSchema);
    if (type === 'knownTypeFields') entry.typed = yamlSetting(key, data[key], knownTypesSchema);
  }

  const entries = [...byTarget];
  return {
    ignoreDifferences: entries.flatMap(([target, { ignored }]) =>
      ignored === undefined ? [] : [{ ...groupKindOf(target), ...ignored }],
    ),
    healthScripts: entries.flatMap(([target, { lua }]) => (lua ? [{ ...groupKindOf(target), lua }] : [])),
    knownTypeFields: entries.flatMap(([target, { typed }]) =>
      (typed ?? []).map((field) => ({ ...groupKindOf(target), ...field })),
    ),
  };
}

function groupKindOf(target: string): GroupKind {
  const slash = target.indexOf('/');
  return { group: target.slice(0, Math.max(slash, 0)), kind: target.slice(slash + 1) };
}
