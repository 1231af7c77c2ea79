import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Annotation } from '../../src/model/names.ts';
import { versionedKeyOf } from '../../src/model/object.ts';
import { useApplier } from './bench.ts';

const { apply, compare, client, cluster, customKind, kubectl, namespace } = await useApplier();
const widget = await customKind();

const CASES = Number(process.env['TIPHYS_TEST_RUNS'] ?? 25);
const word = fc.constantFrom('a', 'b', 'c', 'd');
const text = fc.constantFrom('x', 'y', '<é&>');
const some = (fields: Record<string, fc.Arbitrary<unknown>>, ...requiredKeys: string[]) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true });
const keyed = (key: string, item: fc.Arbitrary<any>, minLength = 1) =>
  fc.uniqueArray(item, { selector: (value) => value[key], minLength, maxLength: 3 });
const labels = fc.dictionary(word, word, { minKeys: 1, noNullPrototype: true });

const container = some(
  {
    name: word,
    image: word,
    args: fc.array(text, { minLength: 1, maxLength: 2 }),
    env: keyed('name', some({ name: word, value: text }, 'name')),
    ports: keyed('containerPort', some({ containerPort: fc.integer({ min: 80, max: 83 }) }, 'containerPort')),
    resources: some({
      limits: some({ cpu: fc.constantFrom('1000m', '1', 0.5), memory: fc.constant('1024Mi') }),
    }),
  },
  'name',
  'image',
);
const volume = fc.oneof(
  some({ name: word, emptyDir: fc.constant({}) }, 'name', 'emptyDir'),
  some({ name: word, configMap: some({ name: word }, 'name') }, 'name', 'configMap'),
);
const podSpec = some(
  {
    containers: keyed('name', container),
    volumes: keyed('name', volume),
    nodeSelector: labels,
    tolerations: fc.array(some({ key: word, value: word }, 'key'), { minLength: 1, maxLength: 2 }),
  },
  'containers',
);
const metadata = some({
  labels,
  annotations: fc.dictionary(word, text),
  finalizers: fc.uniqueArray(
    word.map((name) => `example.com/${name}`),
    { minLength: 1 },
  ),
});
const tree = fc.letrec((tie) => ({
  map: fc.dictionary(
    word,
    fc.oneof({ maxDepth: 2 }, text, fc.nat(2), fc.array(word, { maxLength: 2 }), tie('map')),
  ),
})).map;

const sidecar = { name: 'sidecar', image: 'injected' };
const KINDS: Record<string, { body: fc.Arbitrary<object>; foreign: object }> = {
  PodTemplate: {
    body: podSpec.map((spec) => ({ apiVersion: 'v1', kind: 'PodTemplate', template: { spec } })),
    foreign: {
      template: { spec: { containers: [sidecar, { name: 'a', image: 'edited' }], nodeSelector: { z: 'z' } } },
    },
  },
  Service: {
    body: some(
      {
        selector: labels,
        ports: keyed(
          'port',
          word.map((name) => ({ name, port: name.charCodeAt(0) })),
        ),
      },
      'ports',
    ).map((spec) => ({
      apiVersion: 'v1',
      kind: 'Service',
      spec: { ...spec, type: 'ExternalName', externalName: 'example.com' },
    })),
    foreign: { spec: { ports: [{ name: 'z', port: 9 }] } },
  },
  Widget: {
    body: tree.map((spec) => widget('', spec as object)),
    foreign: { spec: { z: 'z', a: 'edited' } },
  },
};

test.each(Object.keys(KINDS))('a changed %s ends as it does with kubectl apply', async (kind) => {
  const { body, foreign } = KINDS[kind]!;
  const version = fc.tuple(body, metadata);
  const cases = fc.sample(fc.tuple(version, version, fc.boolean()), { seed: 7, numRuns: CASES });
  const theirs = await cluster.createNamespace('kubectl');
  const manifests = (step: 0 | 1, where: string): any[] =>
    cases.map((versions, index) => ({
      ...versions[step][0],
      metadata: { ...versions[step][1], name: `case-${index}`, namespace: where },
    }));

  for (const step of [0, 1] as const) {
    const list = { apiVersion: 'v1', kind: 'List', items: manifests(step, theirs) };
    await kubectl(['apply', '--validate=false', '-f', '-'], list);
    await Promise.all(manifests(step, namespace).map((manifest) => apply(manifest)));
    if (step === 1) break;
    const edited = [theirs, namespace].flatMap((where) =>
      manifests(0, where).filter((_, index) => cases[index]![2]),
    );
    const patch = { ...foreign, metadata: { labels: { z: 'z' } } };
    const type = kind === 'Widget' ? 'merge' : 'strategic';
    await Promise.all(
      edited.map((item) => client.patch(versionedKeyOf(item), type, patch, { fieldManager: 'other' })),
    );
  }

  const outcome = async (manifest: any) => {
    const { metadata: meta, ...rest } = (await client.get(versionedKeyOf(manifest)))!;
    const record = meta.annotations![Annotation.lastApplied]!.replace(manifest.metadata.namespace, '');
    const annotations = { ...meta.annotations, [Annotation.lastApplied]: record };
    return { ...rest, labels: meta.labels, annotations, finalizers: meta.finalizers?.toSorted() };
  };
  const kubectls = manifests(1, theirs);
  for (const [index, manifest] of manifests(1, namespace).entries()) {
    const about = JSON.stringify(cases[index]);
    expect(await outcome(manifest), about).toEqual(await outcome(kubectls[index]));
    expect(await compare(kubectls[index]), about).toMatchObject({ synced: true });
    expect(await apply(manifest), about).toMatchObject({ action: 'unchanged' });
  }
});
