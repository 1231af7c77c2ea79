import type { Command } from 'commander';
import { createHealthJudge } from '../engine/health/judge.ts';
import { readHealthFolder } from '../engine/health/script-folder.ts';
import { readConfig } from '../offline/config/config.ts';
import { requirePaths } from '../offline/files.ts';
import { readObjectsToJudge, reportHealth } from '../offline/health.ts';
import { isDataFormat, print, printData, table } from '../operate/terminal/text.ts';
import { choice, repeatable } from './offline.ts';
import { setting } from './options.ts';

interface Flags {
  readonly output: 'text' | 'json' | 'yaml';
  readonly config?: readonly string[];
  readonly healthScripts?: string;
}

async function health(
  files: readonly string[],
  { output, config = [], healthScripts }: Flags,
): Promise<void> {
  requirePaths([...files, ...config]);
  const configuration = readConfig(
    config.map((path) => ({ path, shown: path })),
    {},
  );
  // Fail once for an unreadable folder, as the worker does at start-up, instead of once for each object.
  if (healthScripts) await readHealthFolder(healthScripts);
  const judge = createHealthJudge({ scriptsDir: healthScripts });
  const reports = await reportHealth(judge, files.flatMap(readObjectsToJudge), configuration);
  if (isDataFormat(output)) return printData(reports, output);
  const rows = reports.map(({ kind, namespace, name, status, rule, message }) => [
    kind,
    namespace,
    name,
    status ?? '-',
    rule ?? '-',
    message,
  ]);
  print(table([['KIND', 'NAMESPACE', 'NAME', 'HEALTH', 'RULE', 'MESSAGE'], ...rows]));
}

export function register(program: Command): void {
  program
    .command('health')
    .description('Assess the health of objects in files as the worker does, with no cluster')
    .argument('<file...>', 'YAML or JSON files, or - for stdin')
    .addOption(choice('-o, --output <format>', 'the format', ['text', 'json', 'yaml']))
    .addOption(repeatable(setting('--config <path>', 'argocd-cm with health scripts, and CRDs (repeatable)')))
    .addOption(setting('--health-scripts <dir>', 'a folder of <group>/<Kind>/health.lua'))
    .addHelpText('after', '\nExits with 0 whatever the health is, and with 2 if a file cannot be read.')
    .action(health);
}
