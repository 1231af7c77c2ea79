import { fieldAt } from '../../formats/fields.ts';
import { RoleName } from '../../install/roles.ts';
import { syncerPolicies } from '../../install/syncer-policy.ts';
import { Kind } from '../../kube/kinds.ts';
import { versionedKeyOf } from '../../model/object.ts';
import { ConfigMapName } from '../../state/configuration.ts';
import type { Installation } from '../installation.ts';
import { type Finding, finding } from './finding.ts';

export const ROLES = 'roles';
/** A value that is no `$` reference to a Secret. */
const WRITTEN_SECRET = /^[\s-]*(?:clientSecret|bindPW|secret): *["']?[^\s"'$]/m;

/** Finds what would let a viewer or a syncer do or see more than their role intends. */
export async function checkRoles({ client, namespace }: Installation): Promise<Finding[]> {
  const role = (name: string): Promise<unknown> =>
    client.get({ group: 'rbac.authorization.k8s.io', kind: 'ClusterRole', namespace: '', name });
  const findings: Finding[] = [];
  for (const policy of (await role(RoleName.syncer)) ? syncerPolicies() : []) {
    const key = versionedKeyOf(policy);
    if (!(await client.resourceOf(key)) || !(await client.get(key)))
      findings.push(
        finding(
          'fail',
          ROLES,
          `without the ${key.kind} ${key.name}, a syncer may change any spec: run "tiphys install"`,
        ),
      );
  }
  const settings = await client.get({ ...Kind.configMap, namespace, name: ConfigMapName.settings });
  for (const key of ['dex.config', 'oidc.config']) {
    const text = fieldAt(settings, 'data', key);
    if (typeof text === 'string' && WRITTEN_SECRET.test(text))
      findings.push(
        finding(
          'warn',
          ROLES,
          `argocd-cm: ${key} holds a secret that a viewer could read: put a $ reference in its place`,
        ),
      );
  }
  return findings;
}
