import { readStaleness } from '../../state/heartbeats.ts';
import type { Installation } from '../installation.ts';
import { note } from './text.ts';

const RECHECK_MS = 10_000;

/** Runs a command that shows statuses, and warns on stderr whenever no worker is keeping them up to date. */
export async function warningOfOldStatus(
  installation: Installation,
  work: () => Promise<void>,
): Promise<void> {
  let hasWarned = false;
  async function check(): Promise<void> {
    // Ignore errors: the command itself reports an unreachable cluster.
    const warning = await readStaleness(installation.client, installation.namespace).catch(() => undefined);
    if (warning !== undefined && !hasWarned) note(warning);
    hasWarned = warning !== undefined;
  }
  const first = check();
  const timer = setInterval(() => void check(), RECHECK_MS);
  try {
    await work();
    await first;
  } finally {
    clearInterval(timer);
  }
}
