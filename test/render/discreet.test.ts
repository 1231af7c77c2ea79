import { expect, test } from 'vitest';
import type { Source } from '../../src/model/source.ts';
import { parseSettings } from '../../src/state/settings/parse.ts';
import type { Files } from '../support/git.ts';
import { configMap, deployment, secret } from '../support/objects.ts';
import { chartFiles, failureOf, workingTree } from '../support/renderer.ts';

const CANARY = 'canary-7f3a';
const template = (text: string): Files => ({ ...chartFiles('app'), 'app/templates/bad.yaml': text });
const values = { helm: { valuesObject: { password: CANARY } } };
const kustomization = (fields: object, files: Files = {}): Files => ({
  'app/kustomization.yaml': { resources: ['secret.yaml'], ...fields },
  'app/secret.yaml': secret('login', { password: CANARY }),
  ...files,
});
const schema = { properties: { password: { pattern: '^x$' } } };

test.each<[string, Files, Partial<Source>, RegExp]>([
  [
    'fail',
    template('{{ fail (printf "password is too weak: %s" .Values.password) }}'),
    values,
    /bad.yaml:1.*password is too weak/,
  ],
  ['fail with an encoded value', template('{{ fail (.Values.password | b64enc) }}'), values, /bad.yaml:1/],
  [
    'required',
    template('{{ required "set image.tag, please" .Values.tag }}'),
    values,
    /bad.yaml:1.*set image.tag, please/,
  ],
  [
    'a nil pointer',
    template('{{ .Values.image.tag }}'),
    values,
    /bad.yaml:1.*<.Values.image.tag>.*nil pointer/,
  ],
  [
    'range',
    template('{{ range (.Values.password | b64enc) }}{{ end }}'),
    values,
    /bad.yaml:1.*can't iterate/,
  ],
  ['a function', template('{{ mustToDate "2006" .Values.password }}'), values, /bad.yaml:1.*mustToDate/],
  [
    'tpl',
    template('{{ tpl (printf "%s {{ nope }}" .Values.password) . }}'),
    values,
    /bad.yaml:1.*"nope" not defined/,
  ],
  [
    'a template as a key',
    template('? {a: {{ .Values.password }} }\n: b'),
    values,
    /bad.yaml.*invalid map key/,
  ],
  ['an alias', template('a: *{{ .Values.password }}'), values, /bad.yaml.*unknown anchor/],
  [
    'a schema',
    { ...chartFiles('app'), 'app/values.schema.json': JSON.stringify(schema) },
    values,
    /password.*does not match pattern/,
  ],
  ['broken values', chartFiles('app'), { helm: { values: `a: *${CANARY}` } }, /helm.values.*unknown anchor/],
  ['index', template('{{ index .Values.missing "a" }}'), values, /bad.yaml:1.*index of untyped nil/],
  [
    'a dependency',
    {
      ...chartFiles('app', { dependencies: [{ name: 'lib', version: '1.x', repository: 'file://../lib' }] }),
      ...chartFiles('lib', { name: 'lib' }),
      'lib/templates/bad.yaml': '{{ required "set the host" .Values.host }}',
    },
    values,
    /lib\/templates\/bad.yaml:1.*set the host/,
  ],
  [
    'a parameter',
    chartFiles('app'),
    { helm: { parameters: [{ name: 'a', value: `{b},${CANARY},{c}` }] } },
    /helm.parameters/,
  ],
  [
    'a literal',
    kustomization({ secretGenerator: [{ name: 's', literals: [`a=${CANARY}`, CANARY] }] }),
    {},
    /literal/,
  ],
  [
    'a patch with no target',
    kustomization({ patches: [{ patch: JSON.stringify(secret('other', { a: CANARY })) }] }),
    {},
    /no matches for Id Secret.*other/,
  ],
  [
    'a broken patch',
    kustomization({ patches: [{ patch: `password: ${CANARY}\n- x` }] }),
    {},
    /unable to parse/,
  ],
  [
    'a broken patch file',
    kustomization({ patches: [{ path: 'p.yaml' }] }, { 'app/p.yaml': `password: ${CANARY}\n- x` }),
    {},
    /p.yaml/,
  ],
  [
    'an old-style patch',
    kustomization({ patchesStrategicMerge: [`password: ${CANARY}\n`] }),
    {},
    /patchesStrategicMerge|PatchStrategicMerge/,
  ],
  [
    'a resource with no name',
    kustomization({}, { 'app/secret.yaml': { kind: 'Secret', stringData: { a: CANARY } } }),
    {},
    /secret.yaml.*missing metadata.name/,
  ],
  [
    'a broken resource in a base',
    kustomization(
      { resources: ['../base'] },
      { 'base/kustomization.yaml': { resources: ['x.yaml'] }, 'base/x.yaml': `a: ${CANARY}\n b: [` },
    ),
    {},
    /x.yaml.*line 2|line 2.*x.yaml/,
  ],
  [
    'a resource twice',
    kustomization(
      { resources: ['secret.yaml', 'again.yaml'] },
      { 'app/again.yaml': secret('login', { a: CANARY }) },
    ),
    {},
    /again.yaml.*already registered id: Secret/,
  ],
  [
    'a missing file',
    kustomization({ configMapGenerator: [{ name: 'm', files: ['gone.txt'] }] }),
    {},
    /gone.txt.*no such file/,
  ],
  ...(
    [
      ['a Secret', { kind: 'Secret', name: 'login', fieldPath: 'stringData.password' }, {}],
      [
        'a literal',
        { kind: 'ConfigMap', name: 'made', fieldPath: 'data.a' },
        { configMapGenerator: [{ name: 'made', literals: [`a=${CANARY}`] }] },
      ],
      [
        'a generated Secret',
        { kind: 'Secret', name: 'made', fieldPath: 'data.a' },
        { secretGenerator: [{ name: 'made', literals: [`a=${CANARY}`] }] },
      ],
    ] as const
  ).map(([what, source, fields]): [string, Files, Partial<Source>, RegExp] => [
    `a replacement from ${what}`,
    kustomization({
      ...fields,
      replacements: [
        {
          source: { ...source, options: { delimiter: ':', index: 5 } },
          targets: [{ select: { kind: 'Secret' }, fieldPaths: ['type'] }],
        },
      ],
    }),
    {},
    /index 5 is out of bounds/,
  ]),
  [
    'a replacement into a number',
    kustomization(
      {
        resources: ['secret.yaml', 'web.yaml'],
        replacements: [
          {
            source: { kind: 'Secret', fieldPath: 'stringData.password' },
            targets: [{ select: { kind: 'Deployment' }, fieldPaths: ['spec.replicas'] }],
          },
        ],
      },
      { 'app/web.yaml': deployment('web', { replicas: 1 }) },
    ),
    {},
    /cannot decode/,
  ],
  ['a misspelt field', kustomization({ resorces: [] }), {}, /unknown field "resorces"/],
  [
    'a file of variables',
    kustomization(
      { secretGenerator: [{ name: 's', envs: ['a.env', 'a.env'] }] },
      { 'app/a.env': `KEY=${CANARY}` },
    ),
    {},
    /repeats the key/,
  ],
  [
    'Jsonnet',
    { 'app/a.jsonnet': `error 'too weak: ' + std.base64('${CANARY}')` },
    {},
    /too weak.*app\/a.jsonnet:1/,
  ],
  ['Jsonnet syntax', { 'app/a.jsonnet': `{ a: 1 '${CANARY}' }` }, {}, /app\/a.jsonnet:1.*comma/],
  [
    'a manifest',
    { 'app/a.yaml': configMap('a', {}, { labels: [CANARY] }) },
    {},
    /app\/a.yaml:\d+: metadata.labels/,
  ],
])('an error from %s names its place and cause, and no value', async (_, files, source, cause) => {
  const { render } = workingTree(files, { discreet: true });
  for (const helm4 of 'app/Chart.yaml' in files ? [false, true] : [false]) {
    const { message } = await failureOf(render(source, { settings: parseSettings({}, { helm4 }) }));
    expect(message).not.toContain(CANARY);
    expect(message).not.toContain(btoa(CANARY).slice(0, 12));
    expect(message).toMatch(cause);
  }
});

test('the command line gets the whole message', async () => {
  await expect(workingTree(template('{{ fail .Values.password }}')).render(values)).rejects.toThrow(CANARY);
});
