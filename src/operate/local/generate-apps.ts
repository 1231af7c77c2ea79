import { statSync } from 'node:fs';
import type { SetSettings } from '../../engine/sets/settings.ts';
import { generatorSources } from '../../engine/sets/sources.ts';
import { expandApplicationSet } from '../../generators/expand.ts';
import { InputError } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { readInputs, STDIN } from '../../offline/files.ts';
import { takeInventory } from '../../offline/inventory.ts';
import type { Problem } from '../../offline/problem.ts';
import type { Installation } from '../installation.ts';
import { withLocalEngine } from './engine.ts';
import { getSet } from '../sets.ts';
import { note } from '../terminal/text.ts';

function textOf({ where, message }: Problem): string {
  return [where, message].filter(Boolean).join(': ');
}

function isFile(subject: string): boolean {
  const exists = statSync(subject, { throwIfNoEntry: false })?.isDirectory() === false;
  return exists || subject === STDIN || /\.(?:ya?ml|json)$/i.test(subject);
}

async function setsIn(path: string, namespace: string): Promise<ApplicationSet[]> {
  const { found, problems } = readInputs([{ path, shown: path }]);
  const inventory = await takeInventory(found, namespace);
  const faults = [...problems, ...inventory.problems];
  if (faults.length > 0) throw new InputError(faults.map(textOf).join('; '));
  if (inventory.sets.length === 0) throw new InputError(`${path} contains no ApplicationSet`);
  for (const unknown of inventory.unknownFields) note(`warning: ${textOf(unknown)}`);
  return inventory.sets.map(({ object }) => object);
}

/**
 * Generates the apps of the sets in a file, or of a set in the cluster. Any generator error fails the command,
 * because a partial list would look like deletions.
 */
export async function generateApps(
  installation: Installation,
  subject: string,
  { newGitFileGlobbing }: Pick<SetSettings, 'newGitFileGlobbing'>,
): Promise<Application[]> {
  const { home, namespace, appNamespace } = installation;
  const sets = isFile(subject)
    ? await setsIn(subject, appNamespace ?? namespace)
    : [await getSet(installation, subject)];
  return withLocalEngine(
    { ...home, namespace, sets: { namespaces: [], newGitFileGlobbing } },
    async (context) => {
      const { configuration } = context;
      const sources = {
        ...generatorSources(context, { clusterSecrets: [], projects: await configuration.projects.fresh() }),
        // Read lazily, so that only a set with a cluster generator needs permission to read the Secrets.
        clusterSecrets: () => configuration.clusterSecrets.recent(),
      };
      const apps: Application[] = [];
      for (const set of sets) {
        const { applications, problems } = await expandApplicationSet(set, sources);
        if (problems.length > 0)
          throw new InputError(
            `ApplicationSet ${set.metadata.name}: ${problems.map(({ message }) => message).join('; ')}`,
          );
        apps.push(...applications);
      }
      return apps;
    },
  );
}
