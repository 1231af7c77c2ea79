import { expect, test } from 'vitest';
import { deletedWith, prunedBy } from '../../src/offline/diff/deletions.ts';
import { configMap } from '../support/objects.ts';
import { app } from './fixtures.ts';

const web = app('web', {}, {}, { finalizers: ['resources-finalizer.argocd.argoproj.io'] });
const annotated = (key: string, value: string) => configMap('a', {}, { annotations: { [key]: value } });
const withOption = (option: string) => annotated('argocd.argoproj.io/sync-options', option);
const definition = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'a' },
};

test.each([
  ['a plain resource', configMap('a'), 1, 1],
  ['a CRD', definition, 1, 0],
  ['what Helm would keep', annotated('helm.sh/resource-policy', 'Keep'), 0, 0],
  ['Prune=false', withOption('Prune=false'), 0, 1],
  ['Delete=false', withOption('Delete=false'), 1, 0],
  ['Prune=confirm', withOption('Prune=confirm'), 1, 1],
  ['a hook', annotated('argocd.argoproj.io/hook', 'PreSync'), 0, 0],
])('a diff tells what the controller deletes: %s', (_, object, pruned, deleted) => {
  expect(prunedBy(web, [object], [])).toHaveLength(pruned);
  expect(deletedWith(web, [object])).toHaveLength(deleted);
});
