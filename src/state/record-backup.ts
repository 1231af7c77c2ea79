import { canonicalJson } from '../formats/json.ts';
import { Kind } from '../kube/kinds.ts';
import type { Application } from '../model/application.ts';
import { Annotation } from '../model/names.ts';
import { secretText } from '../model/object.ts';
import { orBackoff, type StateAccess } from './access.ts';
import { parseRecord, storedRecordOf } from './app-record.ts';
import type { AppRecord } from './record-schema.ts';
import { appSecret } from './app-secrets.ts';

// `kubectl replace`, or a parent app with `Replace=true`, drops every annotation, including the app record.
// Most of the record can be rebuilt from the status and the cluster. These fields cannot, so they are backed
// up in a Secret. Most apps never set them.

function irreplaceable({ version, uid, lastHealthy, rolledBackFrom, hold }: AppRecord): string {
  return canonicalJson({ version, uid, lastHealthy, rolledBackFrom, hold });
}

const secretName = (uid: string | undefined): string => `tiphys-record-${uid}`;

/**
 * Backs up the irreplaceable fields if they changed. Call it before writing the app, so that the backup is
 * never behind.
 */
export async function backUpRecord(
  access: StateAccess,
  { metadata: { namespace = '', name } }: Application,
  before: AppRecord,
  after: AppRecord,
): Promise<void> {
  const text = irreplaceable(after);
  if (text === irreplaceable(before)) return;
  const data = { record: Buffer.from(text).toString('base64') };
  const secret = appSecret(access, { namespace, name, uid: after.uid }, secretName(after.uid), data);
  const ref = { ...Kind.secret, namespace: access.namespace, name: secret.metadata.name };
  await orBackoff(`write the Secret ${ref.namespace}/${ref.name}`, () =>
    access.home.patch(ref, 'apply', secret, { force: true }),
  );
}

/** Returns the app with its record and hold restored from the backup, if it has lost its record. */
export async function withRestoredRecord(access: StateAccess, app: Application): Promise<Application> {
  const { uid, generation, annotations } = app.metadata;
  if (generation === 1 || storedRecordOf(app)) return app;
  const ref = { ...Kind.secret, namespace: access.namespace, name: secretName(uid) };
  const secret = await orBackoff(`read the Secret ${ref.namespace}/${ref.name}`, () => access.home.get(ref));
  const text = secret && secretText(secret, 'record');
  const saved = parseRecord(text, uid);
  if (text === undefined || saved === undefined) return app;
  const hold: Record<string, string> = saved.hold === undefined ? {} : { [Annotation.hold]: saved.hold };
  return {
    ...app,
    metadata: { ...app.metadata, annotations: { ...hold, ...annotations, [Annotation.record]: text } },
  };
}
