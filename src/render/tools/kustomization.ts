import { isRecord } from '../../formats/fields.ts';

/** An entry in a kustomization that names a file, a folder or a URL. */
export interface Reference {
  readonly path: string;
  /** `plugins` marks the config of a generator, transformer or validator, which may itself name files. */
  readonly role: 'resource' | 'plugins' | 'file';
  readonly replace: (path: string) => void;
}

export type Fields = Record<string, unknown>;

const LISTS = {
  resource: ['resources', 'bases', 'components'],
  plugins: ['generators', 'transformers', 'validators'],
  file: ['crds', 'configurations', 'patchesStrategicMerge', 'patches', 'paths'],
} as const;
const HOLDERS = [
  'patches',
  'patchesJson6902',
  'replacements',
  'openapi',
  'configMapGenerator',
  'secretGenerator',
  'helmCharts',
];
const FILE_FIELDS = ['path', 'files', 'envs', 'env', 'valuesFile', 'additionalValuesFiles', 'targetFilePath'];

export function isRemote(path: string): boolean {
  return /^(?:git::|\w+:\/\/|github\.com[:/]|[\w.-]+@[\w.-]+[:/])/i.test(path);
}

export function isInline(path: string): boolean {
  return /\n|^\s*\{/.test(path);
}

/** The keys that match `name` in any letter case, which is how Kustomize reads field names. */
function keysLike(fields: Fields, name: string): string[] {
  return Object.keys(fields).filter((key) => key.toUpperCase().toLowerCase() === name.toLowerCase());
}

export function valuesLike(fields: Fields, name: string): unknown[] {
  return keysLike(fields, name).flatMap((key) => fields[key] ?? []);
}

export function textLike(fields: Fields, name: string): string {
  const value = valuesLike(fields, name).at(-1);
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

/** All references in a kustomization, or in the config of a built-in generator or transformer. */
export function referencesIn(fields: Fields): Reference[] {
  const listed = (['resource', 'plugins', 'file'] as const).flatMap((role) =>
    LISTS[role].flatMap((name) => referencesAt(fields, name, role)),
  );
  const holders = [fields, ...HOLDERS.flatMap((name) => valuesLike(fields, name)).filter(isRecord)];
  return [
    ...listed,
    ...holders.flatMap((holder) => FILE_FIELDS.flatMap((name) => referencesAt(holder, name, 'file'))),
  ];
}

function referencesAt(fields: Fields, name: string, role: Reference['role']): Reference[] {
  return keysLike(fields, name).flatMap((key) => {
    const value = fields[key];
    const items: unknown[] = Array.isArray(value) ? value : [value];
    return items.flatMap((item, index) => {
      if (typeof item !== 'string' || item === '') return [];
      // A generator's file may be given as `key=path`.
      const label = name === 'files' ? item.slice(0, item.indexOf('=') + 1) : '';
      const replace = (path: string): void => {
        if (Array.isArray(value)) value[index] = label + path;
        else fields[key] = label + path;
      };
      return [{ path: item.slice(label.length), role, replace }];
    });
  });
}

/** The objects of a document, which may be a List. */
export function itemsOf(value: unknown): Fields[] {
  if (Array.isArray(value)) return value.flatMap(itemsOf);
  return isRecord(value) ? [value, ...itemsOf(value['items'])] : [];
}
