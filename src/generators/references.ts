import { InputError } from '../model/errors.ts';
import { fieldAt } from '../model/object.ts';
import type { Context } from './context.ts';

interface ConfigData {
  get(key: string): string | undefined;
  need(key: string): string;
}

/** A ConfigMap in `namespace`, or in the controller's. */
export async function readConfigMap(context: Context, name: string, namespace?: string): Promise<ConfigData> {
  const found = await context.once(['ConfigMap', name, namespace], () =>
    context.sources.readConfigMap(name, namespace),
  );
  if (found === undefined) throw new InputError(`ConfigMap ${name} does not exist`);
  const get = (key: string): string | undefined => {
    const value = fieldAt(found, 'data', key);
    return typeof value === 'string' ? value.trim() : undefined;
  };
  const need = (key: string): string => {
    const value = get(key);
    if (!value) throw new InputError(`ConfigMap ${name} has no ${key}`);
    return value;
  };
  return { get, need };
}
