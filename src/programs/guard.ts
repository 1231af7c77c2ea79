import { execa } from 'execa';

/**
 * Ends a process group once the returned function is called or this process is gone, even by SIGKILL:
 * a shell waits for our end of a pipe to close.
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
