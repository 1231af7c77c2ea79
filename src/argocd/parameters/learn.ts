import { isForbidden } from '../../kube/errors.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KubeClient } from '../../kube/types.ts';
import type { KubeObject } from '../../model/object.ts';
import { ConfigMapName } from '../../state/configuration.ts';
import { type Container, containerOf, listWorkloads, workloadName } from '../workloads.ts';
import { expanded, flagNames, flagValues, variableOf, wordsOf } from './container.ts';
import { type Learned, NOTHING_LEARNED, readKept, type Setting } from './kept.ts';
import { isKnownFlag, isKnownKey } from './others.ts';
import {
  COMPONENTS,
  type Parameter,
  PARAMETER_IDS,
  type ParameterId,
  PARAMETERS,
  PARAMETERS_MAP,
} from './table.ts';

interface Workload {
  readonly name: string;
  readonly container: Container;
}

export interface Lesson extends Learned {
  /** Keys and flags that Argo CD 3.5 does not have. */
  readonly unknown: readonly string[];
}

const GO_BOOLEANS: Readonly<Record<string, string>> = { 1: 'true', t: 'true', 0: 'false', f: 'false' };

/** A parameter as a workload's own flag or variable sets it. If that variable's ConfigMap or Secret is gone, `before` is used. */
async function settingOf(
  client: KubeClient,
  namespace: string,
  { name, container }: Workload,
  { parameter, before }: { readonly parameter: Parameter; readonly before: Setting | undefined },
): Promise<Setting | undefined> {
  const { flag, variable, type, key } = parameter;
  const read = (wanted: string): ReturnType<typeof variableOf> =>
    variableOf(client, namespace, container, wanted);
  const expand = (text: string): Promise<string> =>
    expanded(text, async (inner) => (await read(inner))?.text);
  const given = flag === undefined ? [] : flagValues(wordsOf(container), flag, type === 'switch');
  if (given.length > 0) {
    const text = await expand(type === 'list' ? given.join() : (given.at(-1) ?? ''));
    const value = type === 'switch' ? (GO_BOOLEANS[text.toLowerCase()] ?? text) : text;
    return { text: value, origin: `${name}: --${flag}` };
  }
  const { text, source } = (variable === undefined ? undefined : await read(variable)) ?? {};
  // These two ConfigMaps are read directly elsewhere, so that later edits to them count even after the workload is gone.
  if (source?.name === ConfigMapName.settings || (source?.name === PARAMETERS_MAP && source.key === key))
    return undefined;
  if (text === undefined) return source?.isGone ? before : undefined;
  return { text: source ? text : await expand(text), origin: `${name}: ${variable}` };
}

async function workloadsOf(
  client: KubeClient,
  namespace: string,
  mayDoWithout: boolean,
): Promise<KubeObject[]> {
  try {
    return await listWorkloads(client, namespace);
  } catch (error) {
    if (mayDoWithout && isForbidden(error)) return [];
    throw error;
  }
}

/** Whether Argo CD's manifests or chart made this ConfigMap. Users may also write one for Tiphys alone, without these labels. */
function isArgoCds({ metadata: { labels } }: KubeObject): boolean {
  return (
    labels?.['app.kubernetes.io/part-of'] === 'argocd' ||
    labels?.['app.kubernetes.io/name'] === PARAMETERS_MAP
  );
}

/** Reads Argo CD's start-up settings from its workloads and ConfigMap. Where those are gone, it uses `earlier` or the stored copy. */
export async function learnParameters(
  client: KubeClient,
  namespace: string,
  earlier?: Learned,
): Promise<Lesson> {
  const kept = earlier ?? (await readKept(client, namespace));
  const map = await client.get({ ...Kind.configMap, namespace, name: PARAMETERS_MAP });
  const data = (map?.['data'] ?? {}) as Readonly<Record<string, string>>;
  const objects = await workloadsOf(client, namespace, kept !== undefined || !map || !isArgoCds(map));
  const workloads = new Map<string, Workload>();
  for (const object of objects) {
    for (const component of COMPONENTS) {
      const container = containerOf(object, component);
      if (container) workloads.set(component, { name: workloadName(object), container });
    }
  }

  const before = kept ?? NOTHING_LEARNED;
  const fromWorkloads: Partial<Record<ParameterId, Setting>> = {};
  const fromMap: Partial<Record<ParameterId, Setting>> = map ? {} : { ...before.fromMap };
  for (const id of PARAMETER_IDS) {
    const parameter = PARAMETERS[id];
    const workload = workloads.get(parameter.component);
    const known = { parameter, before: before.fromWorkloads[id] };
    const setting = workload ? await settingOf(client, namespace, workload, known) : known.before;
    if (setting) fromWorkloads[id] = setting;
    const text = data[parameter.key ?? ''];
    if (text?.trim()) fromMap[id] = { text, origin: `${PARAMETERS_MAP}: ${parameter.key}` };
  }
  // Argo CD computes the override's default before it parses flags. So with `--policy` alone, a set may still override it.
  const setsController = workloads.get('applicationset-controller');
  if (setsController && flagNames(wordsOf(setsController.container)).includes('policy')) {
    const variable = await variableOf(
      client,
      namespace,
      setsController.container,
      PARAMETERS.policy.variable ?? '',
    );
    if (!variable?.text && !fromMap.policy && !fromMap.policyOverride)
      fromWorkloads.policyOverride ??= {
        text: 'true',
        origin: `${setsController.name}: the default with --policy`,
      };
  }

  const image = workloads.get('application-controller')?.container.image ?? '';
  const wasThere = workloads.size > 0 || (map !== undefined && isArgoCds(map));
  return {
    version: /:v?(\d+\.\d+\.\d+)/.exec(image)?.[1] ?? before.version ?? (wasThere ? 'unknown' : undefined),
    fromWorkloads,
    fromMap,
    unknown: [
      ...Object.keys(data).flatMap((key) => (isKnownKey(key) ? [] : `${PARAMETERS_MAP}: ${key}`)),
      ...COMPONENTS.flatMap((component) => {
        const workload = workloads.get(component);
        const flags = workload ? flagNames(wordsOf(workload.container)) : [];
        return flags.flatMap((flag) => (isKnownFlag(component, flag) ? [] : `${workload?.name}: --${flag}`));
      }),
    ],
  };
}
