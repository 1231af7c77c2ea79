import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mayBeFixedFirst, precedentsOf } from '../../src/engine/sync/rules/dry-run.ts';
import { hookName, hookPhases, isHook, waveOf } from '../../src/engine/sync/rules/hooks.ts';
import { belongsTo, inventoryProblem } from '../../src/state/inventory.ts';
import { mergeResults } from '../../src/state/results.ts';
import { describeWave, planWaves } from '../../src/engine/plan/rules/waves.ts';
import { defaultSettings } from '../../src/state/settings/parse.ts';
import { markAsOwned } from '../../src/model/tracking.ts';
import { configMap, deployment, job, widgetDefinition } from '../support/objects.ts';

const argo = (annotations: Record<string, string | number>) => ({
  annotations: Object.fromEntries(
    Object.entries(annotations).map(([name, value]) => [`argocd.argoproj.io/${name}`, String(value)]),
  ),
});
const identity = { attemptId: 'op.0', attemptTag: 'abcd1234', revision: '0123456789abcdef' };
const plan = (manifests, more = {}) =>
  planWaves({
    ...identity,
    manifests,
    extraneous: [],
    options: [],
    runHooks: true,
    selects: () => true,
    ...more,
  });
const outline = ({ waves }) =>
  waves.map((wave) =>
    [...wave.prune.map(({ name }) => `-${name}`), ...wave.apply.map(({ metadata }) => metadata.name)].join(
      ' ',
    ),
  );

describe('a sync plan', () => {
  test('goes by phase, wave, kind and name', () => {
    const { waves, onFailure } = plan([
      job('post', {}, argo({ hook: 'PostSync' })),
      deployment('a'),
      configMap('z'),
      configMap('early', {}, argo({ 'sync-wave': -1 })),
      job('pre', {}, argo({ hook: 'PreSync', 'sync-wave': 9 })),
      job('alarm', {}, argo({ hook: 'SyncFail' })),
      configMap('never', {}, argo({ hook: 'Skip' })),
    ]);
    expect(outline({ waves })).toEqual(['pre', 'early', 'z a', 'post']);
    expect(waves.map(describeWave)).toEqual([
      'PreSync wave 9: 1 hook',
      'wave -1: 1 resource',
      'wave 0: 2 resources',
      'PostSync wave 0: 1 hook',
    ]);
    expect(outline({ waves: onFailure })).toEqual(['alarm']);
  });

  test('prunes in reverse, and PruneLast after all else', () => {
    const extraneous = [0, 1].map((wave) => configMap(`old-${wave}`, {}, argo({ 'sync-wave': wave })));
    expect(outline(plan([configMap('a')], { extraneous }))).toEqual(['-old-1 a', '-old-0']);
    expect(outline(plan([configMap('a')], { extraneous, options: ['PruneLast=true'] }))).toEqual([
      'a',
      '-old-1',
      '-old-0',
    ]);
  });

  test('moves a namespace or CRD up to its first user', () => {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };
    const widget = {
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      metadata: { name: 'w', namespace: 'shop', ...argo({ hook: 'PreSync' }) },
    };
    expect(outline(plan([widget, widgetDefinition('example.com'), namespace]))).toEqual([
      'shop widgets.example.com w',
    ]);
  });

  test('is the same for manifests in any order, and has each of them once', () => {
    const waves = fc.array(fc.integer({ min: -3, max: 3 }), { maxLength: 12 });
    const manifests = waves.map((all) =>
      all.map((wave, index) => configMap(`c${index}`, {}, argo({ 'sync-wave': wave }))),
    );
    fc.assert(
      fc.property(manifests, (objects) => {
        const applied = plan(objects).waves.flatMap((wave) => wave.apply);
        expect(plan(objects.toReversed())).toEqual(plan(objects));
        expect(applied.map(waveOf)).toEqual(objects.map(waveOf).toSorted((a, b) => a - b));
      }),
      { seed: 1 },
    );
  });
});

describe('hooks', () => {
  test.for([
    [{ 'argocd.argoproj.io/hook': 'PostSync, PreSync' }, true, ['PreSync', 'PostSync']],
    [{ 'helm.sh/hook': 'pre-install,pre-upgrade' }, true, ['PreSync']],
    [{ 'helm.sh/hook': 'pre-install', 'argocd.argoproj.io/hook': 'PostSync' }, true, ['PostSync']],
    [{ 'helm.sh/hook': 'test' }, true, []],
    [{ 'helm.sh/hook': 'crd-install' }, false, []],
  ] as const)('%j', ([annotations, hook, phases]) => {
    const object = configMap('a', {}, { annotations });
    expect([isHook(object), hookPhases(object)]).toEqual([hook, phases]);
  });

  test("a generated name is valid for a Job, and is its attempt's own", () => {
    fc.assert(
      fc.property(
        fc.stringMatching(/^[a-z][a-z0-9-]{0,70}$/),
        fc.constantFrom('', '1.2.3+build', 'sha256:abcdef012', 'f'.repeat(40)),
        (prefix, revision) => {
          const [first, second] = ['aaaa1111', 'bbbb2222'].map((tag) =>
            hookName(prefix, revision, 'PreSync', tag),
          );
          expect(first).toMatch(/^[a-z][a-z0-9-]{0,61}[a-z0-9]$/);
          expect(first).not.toBe(second);
        },
      ),
      { seed: 2 },
    );
  });
});

describe('a refusal of the dry run', () => {
  const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' } };
  const hook = job('pre', {}, argo({ hook: 'PreSync' }));
  const map = configMap('z');
  const unchanged = configMap('same', {}, argo({ 'sync-wave': -1 }));
  const effectOf = ({ metadata }) => ({ same: 'none', edited: 'changes' })[metadata.name] ?? 'creates';
  test.for([
    ['unknown kind', widget, {}, false],
    ['unknown kind', widget, { others: [widgetDefinition('example.com')] }, true],
    ['unknown kind', widget, { others: [hook] }, true],
    ['unknown kind', widget, { others: [unchanged] }, false],
    ['invalid', map, { others: [hook] }, false],
    ['invalid', widget, { others: [configMap('a')] }, false],
    ['invalid', widget, { others: [hook] }, true],
    ['immutable', widget, { others: [configMap('a')] }, false],
    ['immutable', widget, { others: [hook] }, true],
    ['denied', widget, {}, false],
    ['denied', widget, { others: [configMap('a')] }, true],
    ['denied', widget, { others: [unchanged] }, false],
    ['denied', map, { others: [configMap('a')] }, false],
    ['denied', map, { others: [configMap('edited')] }, true],
    ['denied', map, { extraneous: [configMap('old')] }, true],
    ['denied', map, { extraneous: [configMap('old')], options: ['PruneLast=true'] }, false],
  ] as const)('%s, case %#', ([refusal, object, { others = [], ...more }, mended]) => {
    const { waves } = plan([object, ...others], more);
    expect(mayBeFixedFirst(refusal, object, precedentsOf(waves, effectOf).at(-1)!, [])).toBe(mended);
  });
});

describe('the inventory', () => {
  test('under label tracking, what only inherited the label does not belong to the app', () => {
    const tracking = { ...defaultSettings.tracking, method: 'label' } as const;
    const claim = markAsOwned(configMap('data-db-0'), 'db', 'shop', tracking);
    const applied = {
      ...claim,
      metadata: { ...claim.metadata, managedFields: [{ manager: 'argocd-controller' }] },
    };
    expect([claim, applied].map((live) => belongsTo('db', live, tracking, true))).toEqual([false, true]);
  });

  test('has room for 5,000 resources, and not for 10,000', () => {
    const entries = (count: number) =>
      Array.from({ length: count }, (_, index) => ({
        kind: 'ConfigMap',
        namespace: 'production',
        name: `settings-${index}`,
      }));
    expect(inventoryProblem(entries(5000), 'split the app')).toBeUndefined();
    expect(inventoryProblem(entries(10_000), 'split the app')).toMatch(
      /^10000 resources are more than .* split the app$/,
    );
  });

  test('too many results drop successes, and keep failures and hooks', () => {
    const result = (name: string, more = {}) => ({
      group: '',
      version: 'v1',
      kind: 'ConfigMap',
      namespace: 'a',
      name,
      hookPhase: 'Succeeded',
      ...more,
    });
    const many = Array.from({ length: 5000 }, (_, index) => result(`ok-${index}`));
    const merged = mergeResults(many, [
      result('bad', { status: 'SyncFailed' }),
      result('hook', { hookType: 'PostSync' }),
    ]);
    expect(JSON.stringify(merged).length).toBeLessThan(250_000);
    expect(merged.slice(-2).map(({ name }) => name)).toEqual(['bad', 'hook']);
  });
});
