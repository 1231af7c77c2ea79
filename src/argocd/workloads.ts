import { z } from 'zod';
import { fieldAt } from '../formats/fields.ts';
import type { KubeClient } from '../kube/types.ts';
import type { KubeObject } from '../model/object.ts';

const keyRef = z.object({ name: z.string(), key: z.string() }).optional();
const mapRef = z.object({ name: z.string() }).optional();
const containerSchema = z.object({
  name: z.string(),
  image: z.string().default(''),
  command: z.array(z.string()).default([]),
  args: z.array(z.string()).default([]),
  env: z
    .array(
      z.object({
        name: z.string(),
        value: z.string().optional(),
        valueFrom: z.object({ configMapKeyRef: keyRef, secretKeyRef: keyRef }).optional(),
      }),
    )
    .default([]),
  envFrom: z
    .array(z.object({ prefix: z.string().default(''), configMapRef: mapRef, secretRef: mapRef }))
    .default([]),
  volumeMounts: z.array(z.object({ mountPath: z.string() })).default([]),
});

export type Container = z.infer<typeof containerSchema>;

/** A part of Argo CD, by the name of its program without `argocd-`. */
export type Part = 'application-controller' | 'applicationset-controller' | 'repo-server' | 'server';

/** StatefulSets come first. If the controller has both kinds, its Deployment is the one in use, so callers take the last. */
export async function listWorkloads(client: KubeClient, namespace: string): Promise<KubeObject[]> {
  const lists = await Promise.all(
    ['StatefulSet', 'Deployment'].map((kind) => client.list({ group: 'apps', kind }, { namespace })),
  );
  return lists.flat();
}

/** As kubectl takes it: `deployment/argocd-server`. */
export function workloadName({ kind, metadata }: KubeObject): string {
  return `${kind.toLowerCase()}/${metadata.name}`;
}

export function containersOf(object: KubeObject, list = 'containers'): Container[] {
  const pod = fieldAt(object, 'spec', 'template', 'spec') ?? object['spec'];
  return z.array(containerSchema).catch([]).parse(fieldAt(pod, list));
}

/** The container of a workload or pod that runs this part, known by its command or by Argo CD's labels. */
export function containerOf(object: KubeObject, part: Part): Container | undefined {
  const containers = containersOf(object);
  const program = new RegExp(`^(?:\\S*/)?argocd-${part}$`);
  const runs = ({ command, args }: Container): boolean => {
    const words = [...command, ...args].flatMap((text) => text.split(/\s+/));
    // The part's name may also be the value of a flag, as in `--repo-server argocd-repo-server`.
    const firstFlag = words.findIndex((word) => word.startsWith('--'));
    return words.slice(0, firstFlag < 0 ? undefined : firstFlag).some((word) => program.test(word));
  };
  const label = new RegExp(part === 'server' ? '^argo.*cd-server$' : `(?:^|argo.*-)${part}$`);
  const isLabelled = ['name', 'component'].some((name) =>
    label.test(object.metadata.labels?.[`app.kubernetes.io/${name}`] ?? ''),
  );
  const named = containers.find(({ name }) => name.endsWith(part));
  return containers.find(runs) ?? (isLabelled ? (named ?? containers[0]) : undefined);
}
