import type { Health, HealthStatus } from '../../../model/application.ts';
import { ARGO_GROUP, Finalizer } from '../../../model/names.ts';
import { type GroupKind, keyOf, type KubeObject } from '../../../model/object.ts';
import { apiServiceHealth } from './api-service.ts';
import { applicationSetHealth } from './application-set.ts';
import { autoscalerHealth } from './autoscaler.ts';
import { cronJobHealth } from './cron-job.ts';
import { daemonSetHealth } from './daemon-set.ts';
import { definitionHealth } from './definition.ts';
import { deploymentHealth } from './deployment.ts';
import { describedHealth } from './described.ts';
import { disruptionBudgetHealth } from './disruption-budget.ts';
import { jobHealth } from './job.ts';
import { ingressHealth, serviceHealth } from './load-balancer.ts';
import { operatorRule } from './operator-table.ts';
import { podHealth } from './pod.ts';
import { replicaSetHealth } from './replica-set.ts';
import { NO_HEALTH } from './shapes.ts';
import { statefulSetHealth } from './stateful-set.ts';
import { health } from './status.ts';
import { volumeClaimHealth } from './volume-claim.ts';

export { conventionalHealth, isCustomKind, isKubernetesKind } from './conventional.ts';

export const BEST_TO_WORST: readonly HealthStatus[] = [
  'Healthy',
  'Suspended',
  'Progressing',
  'Missing',
  'Degraded',
  'Unknown',
];

const RULES: Readonly<Record<string, (object: KubeObject) => Health>> = {
  '/PersistentVolumeClaim': volumeClaimHealth,
  '/Pod': podHealth,
  '/Service': serviceHealth,
  'apiextensions.k8s.io/CustomResourceDefinition': definitionHealth,
  'apiregistration.k8s.io/APIService': apiServiceHealth,
  'apps/DaemonSet': daemonSetHealth,
  'apps/Deployment': deploymentHealth,
  'apps/ReplicaSet': replicaSetHealth,
  'apps/StatefulSet': statefulSetHealth,
  'argoproj.io/ApplicationSet': applicationSetHealth,
  'autoscaling/HorizontalPodAutoscaler': autoscalerHealth,
  'batch/CronJob': cronJobHealth,
  'batch/Job': jobHealth,
  'extensions/Ingress': ingressHealth,
  'networking.k8s.io/Ingress': ingressHealth,
  'policy/PodDisruptionBudget': disruptionBudgetHealth,
};

export function hasBuiltInHealth({ group, kind }: GroupKind): boolean {
  return Object.hasOwn(RULES, `${group}/${kind}`) || operatorRule({ group, kind }) !== undefined;
}

/**
 * An object that is being deleted is Progressing. A hook with our finalizer is exempt, so that its result can be
 * read.
 */
export function deletionHealth({ metadata }: KubeObject): Health | undefined {
  return metadata.deletionTimestamp && !metadata.finalizers?.includes(Finalizer.hook)
    ? health('Progressing', 'Pending deletion')
    : undefined;
}

/** The health from a built-in rule, and the name of its kind or operator. Undefined if no rule applies. */
export function builtInRuling(
  object: KubeObject,
): { readonly name: string; readonly health?: Health } | undefined {
  const { group, kind } = keyOf(object);
  const own = RULES[`${group}/${kind}`];
  if (own) return { name: kind, health: own(object) };
  const found = operatorRule({ group, kind });
  if (found === undefined) return undefined;
  const { operator: name, rule } = found;
  if (rule === NO_HEALTH) return { name };
  const judged = typeof rule === 'function' ? rule(object) : describedHealth(rule, object);
  return judged && { name, health: judged };
}

/** Undefined for a kind that has no health, such as a ConfigMap. */
export function builtInHealth(object: KubeObject): Health | undefined {
  const judged = deletionHealth(object) ?? builtInRuling(object)?.health;
  return judged && health(judged.status, judged.message);
}

/** A resource's contribution to its app's health. A child Application that is Missing or Unknown is ignored. */
export function shareInAppHealth(
  { group, kind }: GroupKind,
  status: HealthStatus | undefined,
): HealthStatus | undefined {
  const isChild = group === ARGO_GROUP && kind === 'Application';
  return isChild && (status === 'Missing' || status === 'Unknown') ? undefined : status;
}

/** The worst of these statuses, or Healthy if there are none. */
export function worstHealth(statuses: Iterable<string | undefined>): HealthStatus {
  const present = new Set(statuses);
  return BEST_TO_WORST.findLast((status) => present.has(status)) ?? 'Healthy';
}
