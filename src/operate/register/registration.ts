import { Kind } from '../../kube/kinds.ts';
import { digestOf } from '../../formats/digest.ts';
import { InputError } from '../../messages/errors.ts';
import { canonicalJson } from '../../formats/json.ts';
import { Label } from '../../model/names.ts';
import { type KubeObject, secretText } from '../../model/object.ts';
import { fieldAt } from '../../formats/fields.ts';
import { BY_CLI, type Installation, type SecretType } from '../installation.ts';

export interface Registration {
  readonly type: SecretType;
  /** The URL of the cluster or repository, for messages. */
  readonly subject: string;
  readonly fields: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly labels?: Readonly<Record<string, string>> | undefined;
  readonly annotations?: Readonly<Record<string, string>> | undefined;
}

/**
 * Checks that a controller uses this namespace. Credentials must not be stored in a mistyped one, where others
 * may be able to read them.
 */
export async function requireInstallation({ client, namespace }: Installation): Promise<void> {
  if ((await client.list(Kind.project, { namespace, metadataOnly: true })).length > 0) return;
  throw new InputError(
    `namespace ${namespace} has no AppProject, so no controller runs there: --namespace names the controller's namespace`,
  );
}

export function alreadyRegistered(subject: string, secret: KubeObject): InputError {
  return new InputError(
    `${subject} is registered already, by Secret ${secret.metadata.name}: use --upsert to replace it`,
  );
}

export function trimmedText(secret: KubeObject, key: string): string {
  return secretText(secret, key)?.trim() ?? '';
}

/** Writes a cluster or repository Secret in Argo CD's format. */
export async function writeRegistration(
  { client, namespace }: Installation,
  { type, subject, fields, labels, annotations }: Registration,
  { existing, upsert }: { readonly existing: KubeObject | undefined; readonly upsert: boolean | undefined },
): Promise<'added' | 'updated' | 'unchanged'> {
  const data = Object.fromEntries(
    Object.entries(fields)
      .filter(([, value]) => value !== undefined && value !== '')
      .map(([key, value]) => [key, Buffer.from(String(value)).toString('base64')]),
  );
  const metadata = {
    namespace,
    name: `${type}-${digestOf([subject, fields['project'] ?? '']).slice(0, 12)}`,
    ...existing?.metadata,
    labels: { ...existing?.metadata.labels, ...labels, [Label.secretType]: type },
    annotations: { ...existing?.metadata.annotations, ...annotations },
  };
  const secret = { ...existing, apiVersion: 'v1', kind: 'Secret', metadata, data };
  if (existing === undefined) return client.create(secret, BY_CLI).then(() => 'added');
  const content = (each: KubeObject): string =>
    canonicalJson([fieldAt(each, 'data'), each.metadata.labels, each.metadata.annotations ?? {}]);
  if (content(existing) === content(secret)) return 'unchanged';
  if (!upsert) throw alreadyRegistered(subject, existing);
  await client.replace(secret, BY_CLI);
  return 'updated';
}
