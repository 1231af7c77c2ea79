import { canonicalJson } from '../../formats/json.ts';
import { isAlreadyExists, isConflict } from '../../kube/errors.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KubeClient } from '../../kube/types.ts';
import { InputError } from '../../messages/errors.ts';
import { didYouMean } from '../../messages/nearest.ts';
import { nameOf, PARAMETER_IDS, type ParameterId, PARAMETERS } from './table.ts';

/** Our ConfigMap with a copy of Argo CD's parameters, for when an uninstall or a prune has deleted the originals. */
export const KEPT_MAP = 'tiphys-argocd-parameters';

export interface Setting {
  readonly text: string;
  /** Where a person would change it. */
  readonly origin: string;
}

type Settings = Readonly<Partial<Record<ParameterId, Setting>>>;

export interface Learned {
  /** Of Argo CD, or `unknown`. Undefined where there never was one. */
  readonly version: string | undefined;
  /** From arguments and variables, which win over `argocd-cmd-params-cm`. */
  readonly fromWorkloads: Settings;
  readonly fromMap: Settings;
}

export const NOTHING_LEARNED: Learned = { version: undefined, fromWorkloads: {}, fromMap: {} };

const VERSION_KEY = 'version';
const PREFIXES = { fromWorkloads: 'workload', fromMap: 'configmap' } as const;
const keyOf = (prefix: string, id: ParameterId): string => `${prefix}.${nameOf(PARAMETERS[id])}`;
const KEYS = [
  VERSION_KEY,
  ...Object.values(PREFIXES).flatMap((prefix) => PARAMETER_IDS.map((id) => keyOf(prefix, id))),
];

export async function readKept(client: KubeClient, namespace: string): Promise<Learned | undefined> {
  const map = await client.get({ ...Kind.configMap, namespace, name: KEPT_MAP });
  if (map === undefined) return undefined;
  const data = (map['data'] ?? {}) as Readonly<Record<string, string>>;
  const stray = Object.keys(data).find((key) => !KEYS.includes(key));
  if (stray !== undefined) throw new InputError(`${KEPT_MAP}: ${stray} is unknown${didYouMean(stray, KEYS)}`);
  const settings = (prefix: string): Settings =>
    Object.fromEntries(
      PARAMETER_IDS.flatMap((id) => {
        const key = keyOf(prefix, id);
        return data[key] === undefined ? [] : [[id, { text: data[key], origin: `${KEPT_MAP}: ${key}` }]];
      }),
    );
  return {
    version: data[VERSION_KEY] ?? 'unknown',
    fromWorkloads: settings(PREFIXES.fromWorkloads),
    fromMap: settings(PREFIXES.fromMap),
  };
}

/** Stores the parameters if they have changed, and returns whether they had. It stores nothing if there never was an Argo CD. */
export async function keep(client: KubeClient, namespace: string, learned: Learned): Promise<boolean> {
  if (learned.version === undefined) return false;
  const data: Record<string, string> = { [VERSION_KEY]: learned.version };
  for (const from of ['fromWorkloads', 'fromMap'] as const) {
    for (const id of PARAMETER_IDS) {
      const setting = learned[from][id];
      if (setting) data[keyOf(PREFIXES[from], id)] = setting.text;
    }
  }
  const current = await client.get({ ...Kind.configMap, namespace, name: KEPT_MAP });
  if (canonicalJson(current?.['data']) === canonicalJson(data)) return false;
  const metadata = { name: KEPT_MAP, namespace, labels: { 'app.kubernetes.io/part-of': 'tiphys' } };
  try {
    if (current) await client.replace({ ...current, data });
    else await client.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
  } catch (error) {
    // Another worker has just stored the same values.
    if (!isAlreadyExists(error) && !isConflict(error)) throw error;
  }
  return true;
}
