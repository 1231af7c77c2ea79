// Runs the two sessions of docs/guides/confirm-deletions.md, and compares what they print with the page.
import { expect, test } from 'vitest';
import { Annotation } from '../../src/model/names.ts';
import { CLAIM, dataHelpers } from '../support/data-gate.ts';
import { blocksOf } from '../support/guides.ts';
import { claim, configMap, createRepo, deployment, job, useWorld } from '../support/index.ts';

const world = await useWorld();
const { uidOf, untilAsked, untilDeleted } = dataHelpers(world);
const options = (value: string) => ({ [Annotation.syncOptions]: value });
const release = (image: string) => [
  deployment('web', { image }),
  job('seed', {}, { annotations: { ...options('Replace=true,Force=true'), image } }),
  job('migrate', {}, { annotations: { [Annotation.hook]: 'PreSync' } }),
];

test('the guide previews a sync and confirms a deletion, and both print what it shows', async () => {
  const [preview, confirm] = blocksOf('guides/confirm-deletions', 'console');
  const repo = await createRepo({
    'app.yaml': release('shop:1'),
    'old.yaml': [configMap('old'), claim('data', options('Prune=false'))],
    'prod.yaml': configMap('prod', {}, { annotations: options('Prune=confirm') }),
  });
  const app = await world.createApp({ name: 'shop', repo, syncPolicy: {} });
  await app.sync();
  async function follow(session: string, input: string) {
    const [command, ...lines] = session.trim().split('\n');
    const { stdout, stderr } = await world.tiphys(command!.split(' ').slice(2), { input });
    // The last line is the question, which names a commit or needs a terminal.
    const list = lines.slice(0, -1).join('\n').replaceAll(' shop/', ` ${app.target}/`);
    expect(stderr + stdout).toContain(list);
    return stderr;
  }

  await repo.commit({ 'app.yaml': release('shop:2'), 'old.yaml': null });
  expect(await follow(preview!, '')).toContain('[y/N] \nerror: cancelled: the input ended with no answer');
  expect(await uidOf('ConfigMap', 'old', app.target)).toBeDefined();
  await follow(preview!, 'y\n');
  await untilDeleted('ConfigMap', 'old', app.target);
  expect(await uidOf(CLAIM, 'data', app.target)).toBeDefined();

  await repo.commit({ 'prod.yaml': null });
  await world.tiphys(['app', 'sync', 'shop', '--prune', '--async']);
  await untilAsked(app);
  await follow(confirm!, '');
  await untilDeleted('ConfigMap', 'prod', app.target);
});
