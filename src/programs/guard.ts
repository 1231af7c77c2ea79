import { execa } from 'execa';

/**
 * Kills a process group when the returned function is called or this process ends, even by SIGKILL. A helper shell does
 * the killing, as soon as our end of its stdin pipe closes.
 */
export function guardGroup(pid: number): () => void {
  const guard = execa('/bin/sh', ['-c', 'read line; kill -s KILL -- "-$1"', 'guard', String(pid)], {
    detached: true,
    stdout: 'ignore',
    stderr: 'ignore',
    reject: false,
  });
  return () => guard.stdin.destroy();
}
