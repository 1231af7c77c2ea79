import { isRecord } from '../../../formats/fields.ts';
import { canonicalJson } from '../../../formats/json.ts';
import { type KubeObject, secretText } from '../../../model/object.ts';

function counterpart(items: readonly unknown[], item: unknown, index: number): unknown {
  const name = isRecord(item) ? item['name'] : undefined;
  return name === undefined ? items[index] : items.find((other) => isRecord(other) && other['name'] === name);
}

function merge(first: unknown, second: unknown, deployed: unknown): unknown {
  if (second === undefined || canonicalJson(first) === canonicalJson(second)) return first;
  if (Array.isArray(first) && Array.isArray(second) && Array.isArray(deployed))
    return first.map((item, index) =>
      merge(item, counterpart(second, item, index), counterpart(deployed, item, index)),
    );
  if (isRecord(first) && isRecord(second) && isRecord(deployed))
    return Object.fromEntries(
      Object.entries(first).map(([name, value]) => [name, merge(value, second[name], deployed[name])]),
    );
  return typeof first !== 'object' && typeof deployed === typeof first ? deployed : first;
}

/**
 * Returns `first` with the deployed value in each field where two renderings of the same inputs differ. Such
 * fields hold generated values.
 */
export function keepDeployed(first: KubeObject, second: KubeObject, deployed: KubeObject): KubeObject {
  const written = isRecord(first['stringData']) ? Object.keys(first['stringData']) : [];
  const stringData = Object.fromEntries(written.map((key) => [key, secretText(deployed, key)]));
  return merge(first, second, { ...deployed, stringData }) as KubeObject;
}
