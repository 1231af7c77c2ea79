import { basename } from 'node:path';
import { AKS_METHODS } from '../../http/cloud/azure.ts';
import { googleKeyIn } from '../../http/cloud/google-key.ts';
import { CLOUD_PROGRAM } from '../../kube/exec-credentials.ts';
import { projectNameOf } from '../../model/names.ts';
import { ConditionType } from '../../state/conditions.ts';
import { chooseCluster } from '../../engine/destination/rules/choose-cluster.ts';
import { specProblems } from '../../engine/refresh/rules/spec.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { didYouMean } from '../../messages/nearest.ts';
import { type KubeObject, secretText } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import type { Settings } from '../../model/settings.ts';
import { sourcesOf } from '../../model/target.ts';
import { projectProblems } from '../../offline/validate/project.ts';
import { isExecutable, onPath } from '../../programs/locations.ts';
import { trimmedText } from '../register/registration.ts';

export type Remark = readonly [status: 'warn' | 'fail', message: string];

/** A list is undefined where it could not be read. */
export interface Known {
  readonly namespace: string;
  readonly settings: Settings;
  readonly projects: readonly string[] | undefined;
  readonly clusters: readonly ClusterInfo[] | undefined;
}

function when(applies: unknown, status: Remark[0], message: string): Remark[] {
  return applies ? [[status, message]] : [];
}

export function appRemarks(app: Application, known: Known): Remark[] {
  const { spec, metadata } = app;
  const project = projectNameOf(spec);
  const choice =
    known.clusters && chooseCluster(spec.destination, known.clusters, known.settings.inClusterEnabled);
  return [
    ...specProblems(app).map(({ type, message }): Remark => [
      type === ConditionType.invalidSpec ? 'fail' : 'warn',
      message,
    ]),
    ...(choice && choice.kind !== 'found' ? [['fail', choice.message] as const] : []),
    ...when(
      known.projects?.includes(project) === false,
      'fail',
      `there is no project "${project}"${didYouMean(project, known.projects ?? [])}`,
    ),
    ...when(
      metadata.namespace !== known.namespace,
      'warn',
      `workers need --application-namespaces ${metadata.namespace}`,
    ),
    ...sourcesOf(spec).flatMap(({ helm }) => [
      ...when(
        helm?.version && helm.version !== 'v3',
        'fail',
        `helm.version "${helm?.version}" is not supported`,
      ),
    ]),
  ];
}

export function projectRemarks(project: Project, hasServer: boolean): Remark[] {
  const { roles } = project.spec;
  const prefix = `${project.kind} ${project.metadata.name}: `;
  return [
    ...projectProblems({ object: project, origin: { locate: () => '' } }).map(({ message }): Remark => [
      'fail',
      message.replace(prefix, ''),
    ]),
    ...when(
      roles?.length && !hasServer,
      'warn',
      "spec.roles has no effect without Argo CD's API server: use Kubernetes RBAC",
    ),
  ];
}

/** Doctor cannot look into the workers' image, so it looks for a login program on this machine. */
export function clusterRemarks(secret: KubeObject, isAtWork: boolean): Remark[] {
  const config = secretText(secret, 'config') ?? '';
  const textOf = (key: string): string | undefined =>
    new RegExp(`"${key}"\\s*:\\s*"([^"]+)"`, 'i').exec(config)?.[1];
  const [command, method] = [textOf('command'), textOf('AAD_LOGIN_METHOD')];
  const isOurs = command !== undefined && basename(command) === CLOUD_PROGRAM;
  const isHere = command?.includes('/') ? isExecutable(command) : onPath(command ?? '', process.env);
  return [
    ...when(
      command && !isOurs,
      isHere || isAtWork ? 'warn' : 'fail',
      `workers need the program ${command}: add it to their image${isHere ? '' : ', and run doctor where it is installed'}`,
    ),
    ...when(
      isOurs && method && !AKS_METHODS.includes(method),
      'fail',
      `workers log in to Azure by ${AKS_METHODS.join(', ')}: change AAD_LOGIN_METHOD, or add Argo CD's ${CLOUD_PROGRAM} to their image`,
    ),
  ];
}

export function repositoryRemarks(secret: KubeObject): Remark[] {
  const googleKey = trimmedText(secret, 'gcpServiceAccountKey');
  return [
    ...when(!['', 'false'].includes(trimmedText(secret, 'enableLfs')), 'fail', 'enableLfs is not supported'),
    ...when(
      googleKey && !googleKeyIn(googleKey),
      'fail',
      'gcpServiceAccountKey must be the JSON key of a service account',
    ),
  ];
}
