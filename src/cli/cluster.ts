import type { Command } from 'commander';
import { register as add } from './cluster/add.ts';
import { register as list } from './cluster/list.ts';

export function register(program: Command): void {
  const cluster = program.command('cluster').description('Register and list destination clusters');
  add(cluster);
  list(cluster);
}
