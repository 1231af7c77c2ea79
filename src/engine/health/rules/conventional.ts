import type { Health } from '../../../model/application.ts';
import { ARGO_GROUP } from '../../../model/names.ts';
import { type GroupKind, keyOf, type KubeObject } from '../../../model/object.ts';
import { fieldAt, listAt, textAt } from '../../../formats/fields.ts';
import { attachmentHealth } from './attachment.ts';
import { asGeneration } from './generation.ts';
import { explain, health, readConditions, STALE, type StatusCondition, struggling } from './status.ts';

const KUBERNETES_GROUP =
  /^[^.]*$|^(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|(flowcontrol|internal)\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io$/;
const FAILURE_TYPES = ['Stalled', 'Failed', 'Degraded', 'Error', 'ReconcileError'];
/** In order of preference. */
const SUCCESS_TYPES = ['Ready', 'Available', 'Healthy', 'Succeeded'];
/** Conditions for intermediate steps. True does not mean that the resource is ready, but False means that it is not. */
const STEP_TYPES = ['Synced', 'Reconciled', 'Accepted', 'Programmed'];
const FAILED_REASON = /(?:Error|Failed|Failure)$/;
const PHASE_FIELDS = ['phase', 'state', 'status', 'updateStatus', 'lastOperation.state'];

const FAILED_PHASE = /^(failed|failure|error|errored|degraded|unhealthy)$/i;
const WORKING_PHASE =
  /^(pending|progressing|creating|provisioning|initializing|reconciling|updating|upgrading|in-?progress|processing|deploying|installing)$/i;

export function isKubernetesKind({ group }: GroupKind): boolean {
  return KUBERNETES_GROUP.test(group);
}

/** Whether a kind comes from a CustomResourceDefinition or an extension server, and is not one of ours. */
export function isCustomKind({ group, kind }: GroupKind): boolean {
  const ours = group === ARGO_GROUP && ['Application', 'ApplicationSet', 'AppProject'].includes(kind);
  return !ours && !KUBERNETES_GROUP.test(group);
}

/** Recognises only phases that mean the same for every operator. Running, for example, may or may not be the goal. */
function phaseHealth(object: KubeObject): Health | undefined {
  const phases = PHASE_FIELDS.map((path) => textAt(object, 'status', ...path.split('.')));
  const [failed, working] = [FAILED_PHASE, WORKING_PHASE].map((words) => phases.find((it) => words.test(it)));
  const message = textAt(object, 'status', 'message') || `Its phase is ${failed ?? working}`;
  if (failed) return health('Degraded', message);
  return working ? health('Progressing', message) : undefined;
}

/** Operators retry after errors, so a condition with an error reason becomes Degraded only if it lasts. */
function waitingFor(condition: StatusCondition): Health {
  const message = `Waiting for ${condition.type} to be True: ${explain(condition)}`;
  return FAILED_REASON.test(condition.reason) ? struggling(message) : health('Progressing', message);
}

/** Judges a custom resource by its standard conditions, phase and `observedGeneration`, if it has any. */
export function conventionalHealth(object: KubeObject): Health | undefined {
  if (!isCustomKind(keyOf(object))) return undefined;
  const generation = object.metadata.generation ?? 0;
  const observed = asGeneration(fieldAt(object, 'status', 'observedGeneration'));
  const conditions = readConditions(listAt(object, 'status', 'conditions'));
  const isOld = ({ observedGeneration }: StatusCondition): boolean =>
    observedGeneration > 0 && observedGeneration < generation;
  const raised = conditions.filter((condition) => condition.status === 'True' && !isOld(condition));
  const failure = raised.find(({ type }) => FAILURE_TYPES.includes(type));
  const success = SUCCESS_TYPES.flatMap((type) => conditions.filter((each) => each.type === type))[0];

  if (observed !== undefined && observed < generation) return STALE;
  if (failure) return health('Degraded', explain(failure));
  const reconciling = raised.find(({ type }) => type === 'Reconciling');
  if (reconciling) return health('Progressing', explain(reconciling));
  const phase = phaseHealth(object);
  if (phase?.status === 'Degraded') return phase;
  if (success === undefined) {
    const step = conditions.find(({ type, status }) => STEP_TYPES.includes(type) && status === 'False');
    if (step) return waitingFor(step);
    return phase ?? attachmentHealth(object) ?? (observed === undefined ? undefined : health('Healthy'));
  }
  if (isOld(success)) return STALE;
  if (success.status === 'True') return health('Healthy', success.message);
  // Ready=False may be temporary, but Succeeded=False is final.
  const final = success.type === 'Succeeded' && success.status === 'False';
  if (final) return health('Degraded', explain(success));
  return waitingFor(success);
}
