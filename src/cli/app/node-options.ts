import type { Command } from 'commander';

/** Adds the flags of `NodeFilter`, named as in `argocd app logs`. */
export function withNodeOptions(command: Command): Command {
  return command
    .option('--kind <kind>', 'only resources of this kind, and their children')
    .option('--name <name>', 'only resources of this name, and their children')
    .option('--group <group>', 'only resources of this API group, and their children');
}
