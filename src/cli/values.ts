import { InvalidArgumentError } from 'commander';
import { parseDuration } from '../formats/duration.ts';
import { LONGEST_REASON } from '../model/signed.ts';
import type { Address } from '../worker/http/server.ts';

/** Node's timers overflow above this value. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(value: string): number {
  if (!/^\d{1,9}$/.test(value)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(value);
}

export function durationText(value: string): string {
  if (parseDuration(value) !== undefined) return value;
  throw new InvalidArgumentError('It must be a number of seconds, or a duration such as 90s or 5m.');
}

/** Parses `--reason`. */
export function reasonText(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  if (value.length > LONGEST_REASON)
    throw new InvalidArgumentError(`It may have at most ${LONGEST_REASON} characters.`);
  return value.trim();
}

export function timeoutMs(value: string): number {
  return Math.min(Math.ceil(parseDuration(durationText(value)) ?? 0), LONGEST_TIMEOUT_MS);
}

/** Parses a repeatable `KEY=VALUE`. */
export function pairs(value: string, earlier: Readonly<Record<string, string>> = {}): Record<string, string> {
  const cut = value.indexOf('=');
  if (cut < 1) throw new InvalidArgumentError('It must be KEY=VALUE.');
  return { ...earlier, [value.slice(0, cut)]: value.slice(cut + 1) };
}

export function onOrOff(value: string): boolean {
  if (/^(?:true|1)$/i.test(value)) return true;
  if (/^(?:false|0|)$/i.test(value)) return false;
  throw new InvalidArgumentError('It must be true or false.');
}

/** Parses `HOST:PORT`. A bare `:PORT` uses `defaultHost`. */
export function address(value: string, defaultHost = '0.0.0.0'): Address {
  const [, bracketed, plain, port = ''] = /^(?:\[([\da-f:]+)\]|([\w.-]*)):(\d{1,5})$/i.exec(value) ?? [];
  if (port === '' || Number(port) > 65_535)
    throw new InvalidArgumentError('It must be HOST:PORT, such as 127.0.0.1:8080.');
  return { host: bracketed ?? (plain || defaultHost), port: Number(port) };
}
