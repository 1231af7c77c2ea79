import type { Application } from '../../model/application.ts';
import { OperationInfo } from '../../model/names.ts';
import { sourcesOf } from '../../model/target.ts';
import { orBackoff, type StateAccess } from '../../state/access.ts';
import { listAppSecrets, removeSecrets } from '../../state/app-secrets.ts';
import { type AppChange, appRefOf, changeApp } from '../../state/applications.ts';
import { infoOf, withInfo } from '../../state/operation.ts';
import { type DeletionPlan, deletionPlanName } from '../../state/plan-secrets.ts';
import { storeValue } from '../../state/stored-values.ts';
import { ANNOTATIONS, heldDigest, INFO, keptSources, readPin, SECRET_NAME } from './format-1.ts';
import { fromFormat2, isFormat2, recordFrom } from './format-2.ts';
import { migrateOperation } from './operation.ts';
import { withholdsValues, withWholeSources } from './sources.ts';

function isFormat1({ metadata, status }: Application): boolean {
  const operation = status?.operationState?.operation;
  const hasOldInfo = Object.values(INFO).some((name) => infoOf(operation, name) !== undefined);
  return (
    (hasOldInfo && infoOf(operation, OperationInfo.record) === undefined) ||
    Object.values(ANNOTATIONS).some((name) => metadata.annotations?.[name] !== undefined) ||
    withholdsValues(status)
  );
}

async function fromFormat1(access: StateAccess, app: Application): Promise<AppChange> {
  const ref = appRefOf(app);
  const { [ANNOTATIONS.deletionRendering]: deletion, [ANNOTATIONS.rollout]: run } =
    app.metadata.annotations ?? {};
  const pin = deletion === undefined ? undefined : await readPin(access, ref, deletion);
  if (pin) await storeValue<DeletionPlan>(access, deletionPlanName(ref), { hooks: pin.manifests });

  const annotations = Object.fromEntries(Object.values(ANNOTATIONS).map((name) => [name, undefined]));
  const known = [
    ...sourcesOf(app.spec),
    ...sourcesOf(app.operation?.sync),
    ...(await keptSources(access, ref)),
  ];
  const status = withWholeSources(app, known);
  const state = status.operationState;
  if (state === undefined)
    return {
      annotations,
      status,
      operation: app.operation && withInfo(app.operation, { [OperationInfo.rollout]: run }),
    };
  if (infoOf(state.operation, OperationInfo.record) !== undefined) return { annotations, status };
  const { operationState, operation } = await migrateOperation(access, { ...app, status }, state);
  const { [ANNOTATIONS.held]: held, [ANNOTATIONS.lastHealthy]: healthy } = app.metadata.annotations ?? {};
  const memory = { rolledBackFrom: held, lastHealthy: Number(healthy), rolloutRun: run };
  const record = recordFrom({ ...app, status }, memory, heldDigest);
  return { annotations, status: { ...status, operationState }, operation, record };
}

/** Migrates an Application from an earlier release's format in one write. A current one is returned unchanged. */
export function migrateApplication(access: StateAccess, app: Application): Promise<Application> {
  if (!isFormat1(app) && !isFormat2(app)) return Promise.resolve(app);
  return orBackoff('migrate the Application', async () => {
    const migrated = await changeApp(access, app, (latest) =>
      isFormat1(latest) ? fromFormat1(access, latest) : isFormat2(latest) ? fromFormat2(latest) : {},
    );
    const secrets = await listAppSecrets(access, appRefOf(app));
    await removeSecrets(
      access,
      secrets.filter(({ metadata }) => SECRET_NAME.test(metadata.name)),
    );
    return migrated;
  });
}
