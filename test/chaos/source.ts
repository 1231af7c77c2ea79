import { createRepo, type Files } from '../support/git.ts';
import { configMap } from '../support/objects.ts';
import type { Commit } from './checker/facts.ts';
import { CAPABILITY } from './extensions.ts';

/** A chart renders differently each time. A plain source has one wave and no hooks; the others have two and four. */
export type Style = 'chart' | 'hooks' | 'plain';

/** Labels say what each object is, so that the checker needs none of the controller's marks to tell. */
function filesOf(name: string, { version, names }: Commit, style: Style): Files {
  const isChart = style === 'chart';
  const labels = (step: string) => ({ source: name, version: `v${version}`, step });
  const hook = (phase: string, naming: object, policy: string) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      ...naming,
      labels: { ...labels(phase), rendering: isChart ? 'r{{ $random }}' : 'plain' },
      annotations: { 'argocd.argoproj.io/hook': phase, 'argocd.argoproj.io/hook-delete-policy': policy },
    },
    spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example/hook:1' }] },
  });
  const resources = names.map((own) => {
    const wave = own.endsWith('-first') || style === 'plain' ? 0 : 1;
    const annotations = { 'argocd.argoproj.io/sync-wave': String(wave) };
    return configMap(own, { value: 'from Git' }, { labels: labels(`wave-${wave}`), annotations });
  });
  if (style === 'plain') return { 'all.yaml': resources };
  const objects = [
    hook('PreSync', { name: `${name}-migrate` }, 'BeforeHookCreation'),
    ...resources,
    hook('PostSync', { generateName: `${name}-check-` }, 'HookSucceeded'),
    hook('PreDelete', { name: `${name}-drain` }, 'BeforeHookCreation'),
    hook('PostDelete', { generateName: `${name}-report-` }, 'HookSucceeded'),
  ];
  if (!isChart) return { 'all.yaml': objects };
  const gated = resources.at(-1)!;
  return {
    'Chart.yaml': { apiVersion: 'v2', name, version: '1.0.0' },
    'templates/all.yaml': [
      '{{ $random := randAlphaNum 12 }}\n',
      ...objects.filter((object) => object !== gated),
    ],
    'templates/gated.yaml': [
      `{{ if .Capabilities.APIVersions.Has "${CAPABILITY}" }}\n`,
      gated,
      '{{ end }}\n',
    ],
  };
}

/** One repository with a folder for each source. `onPush` hears of each later commit, as a webhook would. */
export async function createMonorepo(styles: readonly Style[], onPush: (url: string) => void) {
  const heads: Record<string, Commit> = {};
  const commits = new Map<string, Record<string, Commit>>();
  const repo = await createRepo();
  const served = await repo.serve();

  function filesAt(name: string, style: Style, version: number): Files {
    heads[name] = { version, names: [`${name}-first`, `${name}-extra-${version}`] };
    const files = Object.entries(filesOf(name, heads[name], style));
    return Object.fromEntries(files.map(([path, content]) => [`${name}/${path}`, content]));
  }
  async function push(files: Files) {
    commits.set(await repo.commit(files), { ...heads });
    onPush(served.url);
  }

  const sources = styles.map((style, index) => {
    const name = `s${index}`;
    return {
      name,
      style,
      served,
      head: () => heads[name]!,
      /** Changes every object, and replaces the second wave's by one with a new name. */
      commit: () => push(filesAt(name, style, heads[name]!.version + 1)),
    };
  });
  await push(Object.assign({}, ...sources.map(({ name, style }) => filesAt(name, style, 1))));
  return { served, commits, sources, commitElsewhere: () => push({ 'NOTES.md': `${commits.size}` }) };
}

export type Source = Awaited<ReturnType<typeof createMonorepo>>['sources'][number];
