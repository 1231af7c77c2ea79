// npm run test:temporal-chart [-- --repository URL]
// Fetches Temporal's own Helm chart, renders it with deploy/temporal-values.yaml, and checks what the guide promises.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { load, loadAll } from 'js-yaml';
import { TEMPORAL_TUNING } from '../../src/install/temporal.ts';
import { output, ROOT } from '../support/cli.ts';
import { findProgram } from '../support/programs.ts';
import { useScratchFolder } from '../support/scratch.ts';

/** The tag temporal-1.6.0. */
const COMMIT = '9f4d328c31c77c323d272d0c5f615cf02bd46dab';

const repository = { type: 'string', default: 'https://github.com/temporalio/helm-charts.git' } as const;
const { values: flags } = parseArgs({ options: { repository } });
const cwd = useScratchFolder();
const git = (...args: string[]) => output('git', args, { cwd });
await git('init', '--quiet');
await git('fetch', '--quiet', '--depth=1', flags.repository, COMMIT);
await git('checkout', '--quiet', COMMIT, '--', 'charts/temporal');

const guide = readFileSync(`${ROOT}docs/guides/install.md`, 'utf8');
const [, release, version, namespace] = /helm install (\S+) .* --version (\S+) -n (\S+)/.exec(guide)!;
const template = [
  'template',
  release!,
  'charts/temporal',
  '-n',
  namespace!,
  '-f',
  `${ROOT}deploy/temporal-values.yaml`,
];
const objects = (loadAll(await output(await findProgram('helm'), template, { cwd })) as any[]).filter(
  Boolean,
);
const find = (kind: string, name: string) =>
  objects.find((object) => object.kind === kind && object.metadata.name.startsWith(`${release}-${name}`));

const frontend = find('Service', 'frontend');
assert.equal(frontend.metadata.labels['helm.sh/chart'], `temporal-${version}`);
assert.ok(
  guide.includes(
    `--temporal-address ${frontend.metadata.name}.${namespace}.svc:${frontend.spec.ports[0].port}`,
  ),
);
console.log(`ok  the guide names this chart, ${version}, and its frontend`);

assert.deepEqual(
  load(find('ConfigMap', 'dynamic-config').data['dynamic_config.yaml']),
  Object.fromEntries(Object.entries(TEMPORAL_TUNING).map(([key, value]) => [key, [{ value }]])),
);
console.log('ok  the server gets our dynamic settings');

// The server fills in the {{ }} itself when it starts.
const config: any = load(
  find('ConfigMap', 'config').data['config_template.yaml'].replaceAll(/\{\{.*?\}\}/g, 'x'),
);
assert.deepEqual(
  Object.values<any>(config.persistence.datastores).map(({ sql }) => `${sql.pluginName} ${sql.databaseName}`),
  ['postgres12 temporal', 'postgres12 temporal_visibility'],
);
const passwords = find('Deployment', 'history').spec.template.spec.containers[0].env.filter(({ name }: any) =>
  name.endsWith('_PASSWORD'),
);
assert.deepEqual(
  passwords.map(({ valueFrom }: any) => valueFrom.secretKeyRef),
  Array(2).fill({ name: 'temporal-postgres', key: 'password' }),
);
console.log("ok  both stores are on PostgreSQL, with the guide's Secret");

assert.match(JSON.stringify(find('Job', 'schema')), /create-database.*update-schema/);
assert.match(JSON.stringify(find('Job', 'namespace')), /namespace create -n default --retention 7d/);
console.log("ok  Jobs create the databases, their schemas and the workers' namespace");
