import type { Command } from 'commander';
import { register as add } from './repo/add.ts';
import { register as list } from './repo/list.ts';

export function register(program: Command): void {
  const repo = program.command('repo').description('Register and list repositories');
  add(repo);
  list(repo);
}
