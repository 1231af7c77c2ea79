import type { StoredRollout } from '../../rollout/rules/state.ts';

const SUFFIX = /^(.*) \[(?:step (\d+), )?target (\w+), release (\w+), run (\w+)\]$/s;

/** Release 0.1.0 kept a rollout's record at the end of the message of `RolloutState`. The next pass writes today's form. */
export function rolloutOfFormat1(stored: string): StoredRollout | undefined {
  const parts = SUFFIX.exec(stored);
  if (parts === null) return undefined;
  const [, message = '', step, target = '', release = '', run = ''] = parts;
  return { message, target, release, run, ...(step === undefined ? {} : { step: Number(step) }) };
}
