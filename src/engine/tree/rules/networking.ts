import { isTrueText } from '../../../formats/booleans.ts';
import { fieldAt, isRecord, listAt, textAt } from '../../../formats/fields.ts';
import { keyOf, keyText, type KubeObject, type ResourceKey } from '../../../model/object.ts';

const LINK_PREFIX = 'link.argocd.argoproj.io/';
const IGNORE_DEFAULT_LINKS = 'argocd.argoproj.io/ignore-default-links';

type Labels = Readonly<Record<string, string>>;
type Address = { readonly hostname?: string; readonly ip?: string };

/** The data for the network view, as in Argo CD's `ResourceNetworkingInfo`. */
export interface NetworkingInfo {
  /** A Pod's own labels. */
  readonly labels?: Labels;
  /** The selector for the Pods that receive the traffic. */
  readonly targetLabels?: Labels;
  readonly targetRefs?: readonly Partial<ResourceKey>[];
  readonly ingress?: readonly Address[];
  /** Each is `URL` or `TITLE|URL`, with the scheme http or https. */
  readonly externalURLs?: readonly string[];
}

function labelsAt(object: KubeObject, ...path: string[]): Labels | undefined {
  const labels = fieldAt(object, ...path);
  if (!isRecord(labels)) return undefined;
  return Object.fromEntries(Object.keys(labels).map((name) => [name, textAt(labels, name)]));
}

function addressesOf(object: KubeObject): Address[] {
  return listAt(object, 'status', 'loadBalancer', 'ingress').flatMap((entry): Address[] => {
    const [hostname, ip] = [textAt(entry, 'hostname'), textAt(entry, 'ip')];
    return hostname ? [{ hostname }] : ip ? [{ ip }] : [];
  });
}

function services(targets: readonly { namespace?: string; name?: string }[]): Partial<ResourceKey>[] {
  const named = targets.filter(({ name }) => name).map((target) => ({ kind: 'Service', ...target }));
  return [...new Map(named.map((target) => [keyText(target), target])).values()];
}

function ingressInfo(ingress: KubeObject): NetworkingInfo {
  const { namespace, annotations } = ingress.metadata;
  const addresses = addressesOf(ingress);
  const routes = listAt(ingress, 'spec', 'rules').flatMap((rule) => {
    const host = textAt(rule, 'host') || (addresses[0]?.hostname ?? addresses[0]?.ip);
    return listAt(rule, 'http', 'paths').map((path) => ({ host, path }));
  });
  const isSecure = (host: string): boolean =>
    listAt(ingress, 'spec', 'tls').some(
      (tls) => textAt(tls, 'secretName') || listAt(tls, 'hosts').includes(host),
    );
  const urls = routes.flatMap(({ host, path }) =>
    host ? `${isSecure(host) ? 'https' : 'http'}://${host}${textAt(path, 'path').replace(/\*$/, '')}` : [],
  );
  const backends = [
    fieldAt(ingress, 'spec', 'defaultBackend'),
    ...routes.map(({ path }) => fieldAt(path, 'backend')),
  ];
  return {
    targetRefs: services(
      backends.map((backend) => ({ namespace, name: textAt(backend, 'service', 'name') })),
    ),
    ingress: addresses,
    externalURLs: isTrueText(annotations?.[IGNORE_DEFAULT_LINKS]) ? [] : [...new Set(urls)],
  };
}

function virtualServiceInfo(object: KubeObject): NetworkingInfo {
  const routes = listAt(object, 'spec', 'http').flatMap((rule) => listAt(rule, 'route'));
  const targets = routes.map((route) => {
    const [name, namespace = object.metadata.namespace] = textAt(route, 'destination', 'host').split('.');
    return { namespace, name };
  });
  return { targetRefs: services(targets) };
}

const BY_KIND: Readonly<Record<string, (object: KubeObject) => NetworkingInfo | undefined>> = {
  '/Pod': (pod) => ({ labels: pod.metadata.labels }),
  '/Service': (service) => ({
    targetLabels: labelsAt(service, 'spec', 'selector'),
    ingress: textAt(service, 'spec', 'type') === 'LoadBalancer' ? addressesOf(service) : [],
  }),
  'networking.k8s.io/Ingress': ingressInfo,
  'networking.istio.io/VirtualService': virtualServiceInfo,
  'networking.istio.io/ServiceEntry': (entry) => {
    const targetLabels = labelsAt(entry, 'spec', 'workloadSelector', 'labels');
    return targetLabels && { targetLabels, targetRefs: [{ kind: 'Pod' }] };
  },
};

/** The links in an object's annotations. Each becomes an `href` in a browser, so only http and https are allowed. */
function linksOf({ metadata }: KubeObject): string[] {
  return Object.entries(metadata.annotations ?? {})
    .filter(
      ([name, link]) => name.startsWith(LINK_PREFIX) && /^https?:/i.test(link.slice(link.indexOf('|') + 1)),
    )
    .map(([, link]) => link);
}

export function networkingOf(object: KubeObject): NetworkingInfo | undefined {
  const { group, kind } = keyOf(object);
  const info = BY_KIND[`${group}/${kind}`]?.(object);
  const links = linksOf(object);
  return links.length > 0 ? { ...info, externalURLs: [...links, ...(info?.externalURLs ?? [])] } : info;
}
