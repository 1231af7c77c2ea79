import { fieldAt, listAt } from '../formats/fields.ts';
import type { KubeObject } from './object.ts';

const LABEL = /(?:^|argo.*-)application(?:set)?-controller$/;
const COMMAND = /^(?:\S*entrypoint\.sh )?(?:\S*\/)?argocd-application(?:set)?-controller(?: |$)/;

/**
 * Whether a workload or pod is one of Argo CD's two controllers. The Helm chart lets users change the labels, so the
 * command counts too.
 */
export function isArgoCdController(object: KubeObject): boolean {
  const { labels } = object.metadata;
  const pod = fieldAt(object, 'spec', 'template', 'spec') ?? object['spec'];
  return (
    ['name', 'component'].some((label) => LABEL.test(labels?.[`app.kubernetes.io/${label}`] ?? '')) ||
    listAt(pod, 'containers').some((container) =>
      COMMAND.test([...listAt(container, 'command'), ...listAt(container, 'args')].join(' ')),
    )
  );
}

export function isArgoCdControllerPod(pod: KubeObject): boolean {
  return (
    isArgoCdController(pod) && !['Succeeded', 'Failed'].includes(String(fieldAt(pod, 'status', 'phase')))
  );
}
