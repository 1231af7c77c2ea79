import { hostname } from 'node:os';
import type { Client } from '@temporalio/client';
import { isForbidden } from '../../kube/errors.ts';
import type { KubeClient } from '../../kube/types.ts';
import { InputError } from '../../messages/errors.ts';
import { recentPollers } from './pollers.ts';

const IDENTITY = /^\S+ for (?<namespace>\S+) \((?<uid>\S*)\) since (?<since>\S+)$/;

/**
 * This worker's identity in Temporal. The Namespace's UID distinguishes namespaces of the same name in two
 * clusters.
 */
export async function workerIdentity(home: KubeClient, namespace: string): Promise<string> {
  const found = await home
    .get({ group: '', kind: 'Namespace', namespace: '', name: namespace })
    .catch((error: unknown) => {
      if (!isForbidden(error)) throw error;
    });
  const uid = found?.metadata.uid ?? '';
  return `${process.pid}@${hostname()} for ${namespace} (${uid}) since ${new Date().toISOString()}`;
}

export function sharedQueueError(taskQueue: string, evidence: string): InputError {
  return new InputError(
    `task queue ${taskQueue} belongs to another installation of Tiphys: ${evidence}. Give this one a --temporal-namespace of its own`,
  );
}

/** Whether `other` is a worker of another installation that started first. */
export function isRival(identity: string, other: string): boolean {
  const [own, theirs] = [identity, other].map((text) => IDENTITY.exec(text)?.groups);
  if (own === undefined || theirs === undefined) return false;
  const isElsewhere = Boolean(own['uid'] && theirs['uid'] && own['uid'] !== theirs['uid']);
  return (
    (isElsewhere || own['namespace'] !== theirs['namespace']) && `${theirs['since']}` <= `${own['since']}`
  );
}

/**
 * Throws if another installation polls this task queue. The two would get each other's tasks, and check apps
 * against the wrong projects and settings.
 */
export async function requireOwnQueue(client: Client, taskQueue: string, identity: string): Promise<void> {
  const rival = (await recentPollers(client, taskQueue)).find((other) => isRival(identity, other));
  if (rival !== undefined) throw sharedQueueError(taskQueue, `the worker ${rival} takes its tasks`);
}
