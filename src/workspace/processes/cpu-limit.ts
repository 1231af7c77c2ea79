import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';

function read(file: string): string {
  try {
    return readFileSync(file, 'utf8').trim();
  } catch {
    return '';
  }
}

/** The number of CPUs that this process may use. Node 20's own count ignores a container's CPU limit. */
export function processorCount(cgroup = '/sys/fs/cgroup', machine = availableParallelism()): number {
  const version1 = (): string =>
    ['quota', 'period'].map((name) => read(join(cgroup, `cpu/cpu.cfs_${name}_us`))).join(' ');
  const [quota = 0, period = 0] = (read(join(cgroup, 'cpu.max')) || version1()).split(' ').map(Number);
  return quota > 0 && period > 0 ? Math.min(machine, Math.ceil(quota / period)) : machine;
}
