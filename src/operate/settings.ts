import { Kind } from '../kube/kinds.ts';
import { fieldAt } from '../model/object.ts';
import { parseSettings } from '../model/parse-settings.ts';
import type { Settings } from '../model/settings.ts';
import type { Installation } from './installation.ts';

export async function readSettings({ client, namespace }: Installation): Promise<Settings> {
  const configMap = await client.get({ ...Kind.configMap, namespace, name: 'argocd-cm' });
  return parseSettings((fieldAt(configMap, 'data') ?? {}) as Record<string, string>);
}
