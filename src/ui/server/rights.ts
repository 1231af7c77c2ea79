import { fieldAt, listAt } from '../../formats/fields.ts';
import type { KubeClient } from '../../kube/types.ts';
import { ARGO_GROUP } from '../../model/names.ts';

export interface Access {
  readonly verb: string;
  readonly resource: 'applications' | 'applicationsets';
  /** Every namespace if absent. */
  readonly namespace?: string | undefined;
  readonly name?: string;
}

/** Asks the API server whether the client's user may do this. */
export async function may(client: KubeClient, access: Access): Promise<boolean> {
  const spec = { resourceAttributes: { group: ARGO_GROUP, ...access } };
  const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
  return fieldAt(await client.request('POST', path, { spec }), 'status', 'allowed') === true;
}

/** The `resourceNames` in the user's RBAC rules for Argo CD's API group in a namespace. */
export async function namesInRules(client: KubeClient, namespace: string): Promise<string[]> {
  const path = '/apis/authorization.k8s.io/v1/selfsubjectrulesreviews';
  const rules = listAt(
    await client.request('POST', path, { spec: { namespace } }),
    'status',
    'resourceRules',
  );
  const ours = rules.filter((rule) =>
    listAt(rule, 'apiGroups').some((it) => it === ARGO_GROUP || it === '*'),
  );
  return [...new Set(ours.flatMap((rule) => listAt(rule, 'resourceNames').map(String)))];
}
