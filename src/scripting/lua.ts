import { createContext, Script } from 'node:vm';
import { messageOf } from '../messages/errors.ts';
import { fieldAt } from '../formats/fields.ts';
import type { LuaMachine, LuaResult } from './lua-machine.ts';

const TIME_LIMIT_MS = 1000;
/**
 * A script that timed out is refused for this long, because each try on another object would block the event
 * loop again.
 */
const BAN_MS = 30_000;
const MOST_ATTEMPTS = 3;
const TOO_SLOW: LuaResult = { error: `it ran for more than ${TIME_LIMIT_MS} ms` };

export type RunLua = (...call: Parameters<LuaMachine>) => Promise<LuaResult>;

/**
 * Runs scripts with limits on time and memory, and returns a failure as a result. The timeout is V8's,
 * because Lua's own hooks can be caught with `pcall` and never fire inside a pattern match.
 */
export function createLuaRunner(): RunLua {
  const bannedUntil = new Map<string, number>();
  const trampoline = new Script('call()');
  const context = createContext();
  let loading: Promise<LuaMachine> | undefined;

  const attempt = async (call: Parameters<LuaMachine>, attemptsLeft: number): Promise<LuaResult> => {
    const [script] = call;
    const mine = (loading ??= import('./lua-machine.ts').then((module) => module.createLuaMachine()));
    const machine = await mine;
    if (mine !== loading) return attempt(call, attemptsLeft);
    if (Date.now() < (bannedUntil.get(script) ?? 0)) return TOO_SLOW;
    bannedUntil.delete(script);
    const cpuBefore = process.cpuUsage();
    try {
      context['call'] = (): LuaResult => machine(...call);
      return trampoline.runInContext(context, { timeout: TIME_LIMIT_MS }) as LuaResult;
    } catch (error) {
      // The interpreter was stopped at an arbitrary point, so its memory cannot be trusted. Load a new one.
      loading = undefined;
      if (fieldAt(error, 'code') !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') return { error: messageOf(error) };
      const starved = process.cpuUsage(cpuBefore).user / 1000 < TIME_LIMIT_MS / 4;
      if (starved && attemptsLeft > 1) return await attempt(call, attemptsLeft - 1);
      bannedUntil.set(script, Date.now() + BAN_MS);
      return TOO_SLOW;
    }
  };
  return (...call) => attempt(call, MOST_ATTEMPTS);
}
