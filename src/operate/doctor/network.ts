import { variableOf } from '../../argocd/parameters/container.ts';
import {
  type Container,
  containerOf,
  containersOf,
  listWorkloads,
  workloadName,
} from '../../argocd/workloads.ts';
import { textAt } from '../../formats/fields.ts';
import { WORKER_NAME } from '../../install/manifests.ts';
import { CA_FOLDER, CA_MAP } from '../../install/pod.ts';
import { Kind } from '../../kube/kinds.ts';
import { proxyFromEnvironment } from '../../kube/proxy.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Installation } from '../installation.ts';
import { type Finding, finding } from './finding.ts';

export const NETWORK = 'network';

const PARTS = ['application-controller', 'applicationset-controller', 'repo-server'] as const;
const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy'];
const CA_VARIABLES = ['SSL_CERT_FILE', 'SSL_CERT_DIR', 'GIT_SSL_CAINFO', 'GIT_SSL_CAPATH'];
/** Where Go and Git look for authorities, so that a mount there adds one without a variable. */
const TRUST_STORE = /^\/etc\/(?:ssl|pki)(?:\/|$)/;

type Variables = Readonly<Record<string, string>>;

/** The variables of a worker that is not installed yet come from this ConfigMap and this Secret. */
const FUTURE_WORKER = {
  env: [],
  envFrom: [
    { prefix: '', configMapRef: { name: WORKER_NAME } },
    { prefix: '', secretRef: { name: WORKER_NAME } },
  ],
};

async function variablesOf(
  { client, namespace }: Installation,
  container: Pick<Container, 'env' | 'envFrom'>,
): Promise<Variables> {
  const names = [...PROXY_VARIABLES, 'NO_PROXY', 'no_proxy', ...CA_VARIABLES];
  const found = await Promise.all(names.map((name) => variableOf(client, namespace, container, name)));
  return Object.fromEntries(
    names.flatMap((name, index) => (found[index]?.text ? [[name, found[index].text]] : [])),
  );
}

/** The proxy and the authorities that a part of Argo CD has and the workers lack. */
async function lackedBesideArgoCd(
  installation: Installation,
  workloads: readonly KubeObject[],
  own: Variables,
): Promise<string[]> {
  const [proxies, authorities]: [string[], string[]] = [[], []];
  for (const workload of workloads) {
    const container = PARTS.map((part) => containerOf(workload, part)).find(Boolean);
    if (container === undefined) continue;
    const theirs = await variablesOf(installation, container);
    const proxy = PROXY_VARIABLES.find((name) => name in theirs);
    const authority =
      CA_VARIABLES.find((name) => name in theirs) ??
      container.volumeMounts.find(({ mountPath }) => TRUST_STORE.test(mountPath))?.mountPath;
    if (proxy) proxies.push(`${workloadName(workload)} has ${proxy}`);
    if (authority) authorities.push(`${workloadName(workload)} has certificate authorities in ${authority}`);
  }
  const problems: string[] = [];
  if (proxies[0] && !PROXY_VARIABLES.some((name) => name in own))
    problems.push(
      `${proxies[0]}, and workers have no proxy: put it and NO_PROXY in the ConfigMap ${WORKER_NAME}`,
    );
  if (authorities[0] && !own['SSL_CERT_FILE'] && !own['SSL_CERT_DIR'])
    problems.push(
      `${authorities[0]}, and workers do not: put them in the ConfigMap ${CA_MAP} as ca.crt, ` +
        `and SSL_CERT_FILE=${CA_FOLDER}/ca.crt in the ConfigMap ${WORKER_NAME}`,
    );
  return problems;
}

async function wrongSettings({ client, namespace }: Installation, own: Variables): Promise<string[]> {
  const problems: string[] = [];
  const file = own['SSL_CERT_FILE'];
  if (file?.startsWith(`${CA_FOLDER}/`)) {
    const key = file.slice(CA_FOLDER.length + 1);
    const map = await client.get({ ...Kind.configMap, namespace, name: CA_MAP });
    if (!textAt(map, 'data', key).includes('-----BEGIN CERTIFICATE-----'))
      problems.push(
        `SSL_CERT_FILE is ${file}: put a certificate in PEM form in the ConfigMap ${CA_MAP}, as ${key}`,
      );
  }
  if (own['HTTPS_PROXY'] || own['https_proxy']) {
    const service = await client.get({
      group: '',
      kind: 'Service',
      namespace: 'default',
      name: 'kubernetes',
    });
    const address = textAt(service, 'spec', 'clusterIP');
    if (
      address &&
      proxyFromEnvironment(new URL(`https://${address.includes(':') ? `[${address}]` : address}`), own)
    )
      problems.push(`workers would reach their own API server through the proxy: add ${address} to NO_PROXY`);
  }
  return problems;
}

/** Proxies and certificate authorities. If workers are at work already, a difference from Argo CD is only a warning. */
export async function checkNetwork(installation: Installation, isAtWork: boolean): Promise<Finding[]> {
  const workloads = await listWorkloads(installation.client, installation.namespace);
  const workers = workloads.find(({ metadata }) => metadata.name === WORKER_NAME);
  const own = await variablesOf(installation, (workers && containersOf(workers)[0]) ?? FUTURE_WORKER);
  const problems = [
    ...(await lackedBesideArgoCd(installation, workloads, own)),
    ...(await wrongSettings(installation, own)),
  ];
  return problems.map((problem) => finding(isAtWork ? 'warn' : 'fail', NETWORK, problem));
}
