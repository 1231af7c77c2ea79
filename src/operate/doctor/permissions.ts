import { identityOf, readAccount } from '../../install/identity.ts';
import { WORKER_NAME, workerRef } from '../../install/manifests.ts';
import { ARGO_GROUP } from '../../model/names.ts';
import { fieldAt } from '../../formats/fields.ts';
import { type Installation, whoAmI } from '../installation.ts';
import { attempt, type Finding, finding } from './finding.ts';

type Need = readonly [group: string, resource: string, verbs: readonly string[]];

const READ = ['get', 'list', 'watch'];
const OPERATOR_NEEDS: readonly Need[] = [[ARGO_GROUP, 'applications', [...READ, 'patch', 'delete']]];
/** What a worker needs in its own namespace. What it needs at a destination depends on the apps. */
const WORKER_NEEDS: readonly Need[] = [
  [ARGO_GROUP, 'applications', [...READ, 'create', 'update', 'patch', 'delete']],
  [ARGO_GROUP, 'applicationsets', [...READ, 'patch']],
  [ARGO_GROUP, 'applicationsets/status', ['patch']],
  [ARGO_GROUP, 'appprojects', [...READ, 'patch']],
  ['', 'configmaps', [...READ, 'create', 'update', 'delete']],
  ['', 'secrets', [...READ, 'create', 'update', 'delete']],
  ['', 'events', ['create']],
];
/** To learn Argo CD's settings and its Redis from its workloads, and see its controllers stop. */
const BESIDE_ARGO_CD: readonly Need[] = [
  ['apps', 'deployments', ['list', 'watch']],
  ['apps', 'statefulsets', ['list']],
  ['', 'pods', ['list', 'watch']],
];

/** Lists the rights that `user`, a service account, lacks. Without `user`, it checks the kubeconfig's user. */
async function lacking(
  { client, namespace }: Installation,
  needs: readonly Need[],
  user?: string,
): Promise<string> {
  const kind = user === undefined ? 'SelfSubjectAccessReview' : 'SubjectAccessReview';
  const groups = user && [
    'system:authenticated',
    'system:serviceaccounts',
    `system:serviceaccounts:${namespace}`,
  ];
  const isAllowed = async (group: string, path: string, verb: string): Promise<boolean> => {
    const [resource, subresource] = path.split('/');
    const spec = { user, groups, resourceAttributes: { namespace, group, resource, subresource, verb } };
    const review = { apiVersion: 'authorization.k8s.io/v1', kind, spec };
    const answer = await client.request(
      'POST',
      `/apis/authorization.k8s.io/v1/${kind.toLowerCase()}s`,
      review,
    );
    return fieldAt(answer, 'status', 'allowed') === true;
  };
  const gaps = needs.map(async ([group, resource, verbs]) => {
    const allowed = await Promise.all(verbs.map((verb) => isAllowed(group, resource, verb)));
    const denied = verbs.filter((_, index) => !allowed[index]);
    return denied.length > 0 ? [`${denied.join('/')} ${resource}`] : [];
  });
  return (await Promise.all(gaps)).flat().join(', ');
}

/** Assumes that workers run as the account from `tiphys install`, or as the kubeconfig's user if there is no such account. */
export async function checkPermissions(installation: Installation): Promise<Finding[]> {
  const { client, namespace } = installation;
  const you = (await whoAmI(installation)) ?? "the kubeconfig's user";
  const judge = async (
    subject: string,
    needs: readonly Need[],
    status: Finding['status'],
    user?: string,
  ): Promise<Finding[]> => {
    const gaps = await lacking(installation, needs, user);
    const verdict = gaps ? `may not ${gaps}` : 'has enough';
    return [finding(gaps ? status : 'ok', subject, `${user ?? you} ${verdict} in ${namespace}`)];
  };
  const judgeWorker = async (): Promise<Finding[]> => {
    const workers = await client.get(workerRef(namespace));
    const name = workers ? identityOf(workers).serviceAccount : WORKER_NAME;
    const user = (await readAccount(client, namespace, name)) && `system:serviceaccount:${namespace}:${name}`;
    const beside = await judge("a worker's rights beside Argo CD", BESIDE_ARGO_CD, 'warn', user);
    return [
      ...(await judge("a worker's rights", WORKER_NEEDS, 'fail', user)),
      ...beside.filter(({ status }) => status !== 'ok'),
    ];
  };
  return [
    ...(await judge('your rights', OPERATOR_NEEDS, 'warn')),
    ...(await attempt("a worker's rights", judgeWorker, 'warn')),
  ];
}
