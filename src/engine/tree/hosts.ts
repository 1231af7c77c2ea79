import { fieldAt } from '../../formats/fields.ts';
import type { KubeClient } from '../../kube/types.ts';
import { eachOf } from '../destination/live.ts';
import { unlessRefused } from './read.ts';
import type { ResourceNode } from './rules/node.ts';
import { hasEnded, PodInfo, podRequest } from './rules/pod.ts';
import { milliValue } from '../../formats/quantity.ts';

/** Summing a host's requests needs a list of its Pods. Above this many hosts, other apps' Pods are not counted. */
const MAX_SUMMED_HOSTS = 20;
const RESOURCES = [PodInfo.cpu, PodInfo.memory];

/** A cluster node that runs Pods of an app, as Argo CD's Pod view draws it. Amounts are in thousandths. */
export interface Host {
  readonly name: string;
  readonly systemInfo: unknown;
  readonly labels: Readonly<Record<string, unknown>>;
  readonly resourcesInfo: readonly {
    readonly resourceName: string;
    readonly capacity: number;
    readonly requestedByApp: number;
    readonly requestedByNeighbors: number;
  }[];
}

interface Facts extends Omit<Host, 'resourcesInfo'> {
  readonly capacity: unknown;
  readonly pods: readonly { readonly uid: string | undefined; readonly requests: readonly number[] }[];
}

const infoOf = ({ info }: ResourceNode, name: string): string =>
  info?.find((item) => item.name === name)?.value ?? '';
const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

/**
 * Returns a function that finds the hosts of a tree's Pods. It caches each host: create a new reader to see changes.
 */
export function hostReader(
  client: KubeClient,
  shownLabels: readonly string[],
): (nodes: readonly ResourceNode[]) => Promise<Host[]> {
  const known = new Map<string, Promise<readonly Facts[]>>();

  async function read(name: string, withPods: boolean): Promise<Facts[]> {
    const host = await client.get({ group: '', version: 'v1', kind: 'Node', namespace: '', name });
    if (host === undefined) return [];
    const listing = { fieldSelector: `spec.nodeName=${name}` };
    const pods = withPods
      ? await unlessRefused(client.list({ group: '', version: 'v1', kind: 'Pod' }, listing))
      : [];
    return [
      {
        name,
        systemInfo: fieldAt(host, 'status', 'nodeInfo'),
        labels: Object.fromEntries(shownLabels.map((label) => [label, fieldAt(host.metadata.labels, label)])),
        capacity: fieldAt(host, 'status', 'capacity'),
        pods: pods
          .filter((pod) => !hasEnded(pod))
          .map((pod) => ({ uid: pod.metadata.uid, requests: RESOURCES.map((it) => podRequest(pod, it)) })),
      },
    ];
  }

  return async (nodes) => {
    const pods = nodes.filter(({ group, kind }) => group === '' && kind === 'Pod');
    const own = new Set(pods.map(({ uid }) => uid));
    const names = [...new Set(pods.map((pod) => infoOf(pod, PodInfo.node)))].filter(Boolean).toSorted();
    const hosts = await eachOf(names, (name) => {
      const facts = known.get(name) ?? unlessRefused(read(name, names.length <= MAX_SUMMED_HOSTS));
      known.set(name, facts);
      return facts;
    });
    return hosts.flat().map(({ capacity, pods: all, ...host }) => {
      const here = pods.filter((pod) => infoOf(pod, PodInfo.node) === host.name);
      const neighbours = all.filter(({ uid }) => !own.has(uid));
      const resourcesInfo = RESOURCES.map((resourceName, index) => ({
        resourceName,
        capacity: milliValue(fieldAt(capacity, resourceName)),
        requestedByApp: sum(here.map((pod) => Number(infoOf(pod, resourceName)))),
        requestedByNeighbors: sum(neighbours.map(({ requests }) => requests[index] ?? 0)),
      }));
      return { ...host, resourcesInfo: resourcesInfo.filter((it) => it.capacity > 0) };
    });
  };
}
