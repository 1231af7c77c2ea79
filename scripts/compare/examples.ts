import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GOOD } from '../../test/scenarios/table/words.ts';
import type { Scenario } from '../../test/scenarios/types.ts';

const WITH_HOOKS = ['sync-waves', 'pre-post-sync', 'helm-hooks'];

/** Three apps of a checkout of argoproj/argocd-example-apps, unchanged, each synced twice. */
export function exampleScenarios(folder: string): Scenario[] {
  // `pre-post-sync` builds on `kustomize-guestbook`.
  const paths = [...WITH_HOOKS, 'kustomize-guestbook'].flatMap((app) =>
    readdirSync(join(folder, app)).map((file) => join(app, file)),
  );
  const commit = Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), 'utf8')]));
  return WITH_HOOKS.map((path) => ({
    name: `argocd-example-apps/${path}`,
    source: { path },
    steps: [
      { commit, sync: {}, expect: GOOD },
      { sync: {}, expect: { ...GOOD, history: 2 } },
    ],
  }));
}
