import type { KubeObject } from '../model/object.ts';
import { digestOf } from '../formats/digest.ts';
import type { Application } from '../model/application.ts';
import { orBackoff, type StateAccess } from './access.ts';
import { listAppSecrets, removeSecrets } from './app-secrets.ts';
import { type AppRef, findApp } from './applications.ts';
import { localManifestsName } from './local-manifests.ts';
import { isRunning } from './operation.ts';
import { progressOf } from './progress.ts';
import { valueIn, type ValueName } from './stored-values.ts';

const DELETION = 'deletion';

/** The ID of one attempt of an operation. */
export function attemptId(operation: string, attempt: number): string {
  return `${operation}.${attempt}`;
}

export function planName(app: AppRef, attempt: string): ValueName {
  return { app, kind: 'plan', id: digestOf(attempt) };
}

export function deletionPlanName(app: AppRef): ValueName {
  return { app, kind: 'plan', id: DELETION };
}

function planInUse(app: Application, ref: AppRef): string | undefined {
  const state = app.status?.operationState;
  if (!isRunning(state)) return undefined;
  return planName(ref, attemptId(progressOf(app).id, state?.retryCount ?? 0)).id;
}

/** The UIDs of the apps that have a stored plan. */
export async function appsWithPlans(access: Pick<StateAccess, 'home' | 'namespace'>): Promise<Set<string>> {
  const values = (await listAppSecrets(access)).map(valueIn);
  return new Set(values.flatMap((value) => (value?.kind === 'plan' ? [value.uid] : [])));
}

/**
 * Deletes the stored plans of finished attempts. The app is read after the Secrets are listed, so a plan that
 * has just come into use is never mistaken for an old one.
 */
export function removePlans(access: StateAccess, ref: AppRef): Promise<void> {
  return orBackoff('remove the Secret of a finished plan', async () => {
    const plans = (await listAppSecrets(access, ref)).filter((secret) => valueIn(secret)?.kind === 'plan');
    const app = plans.length > 0 ? await findApp(access, ref) : undefined;
    if (app?.metadata.uid !== ref.uid) return;
    const kept = [DELETION, planInUse(app, ref), localManifestsName(app)?.id];
    await removeSecrets(
      access,
      plans.filter((secret) => !kept.includes(valueIn(secret)?.id)),
    );
  });
}

/** The delete hooks from one rendering, which is used for the whole deletion. */
export interface DeletionPlan {
  readonly hooks: readonly KubeObject[];
}
