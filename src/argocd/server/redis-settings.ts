import { join } from 'node:path';
import { isTrueText } from '../../formats/booleans.ts';
import { InputError } from '../../messages/errors.ts';
import { flagValues } from '../parameters/container.ts';

const DEFAULT_ADDRESS = 'argocd-redis:6379';

export interface RedisAddress {
  readonly host: string;
  readonly port: number;
}

/** How Argo CD's server reaches its Redis. */
export interface RedisSettings {
  readonly address: RedisAddress;
  /** If there are Sentinels, they locate the master and `address` is not used. */
  readonly sentinels: readonly RedisAddress[];
  readonly sentinelMaster: string;
  readonly db: number;
  readonly gzip: boolean;
  readonly username?: string;
  readonly password?: string;
  readonly sentinelUsername?: string;
  readonly sentinelPassword?: string;
  readonly tls?: {
    ca?: string;
    cert?: string;
    key?: string;
    servername?: string;
    rejectUnauthorized: boolean;
  };
}

/** A process's arguments, variables and files: argocd-server's container, or what the worker was given. */
export interface ProcessView {
  readonly args: readonly string[];
  variable(name: string): Promise<string | undefined>;
  /** Undefined if there is no such file. */
  file(path: string): Promise<string | undefined>;
}

const TEXT_FLAGS = [
  'redis',
  'redisdb',
  'redis-compress',
  'sentinel',
  'sentinelmaster',
  'redis-ca-certificate',
  'redis-client-certificate',
  'redis-client-key',
] as const;
const SWITCHES = ['redis-use-tls', 'redis-insecure-skip-tls-verify'] as const;
export const REDIS_FLAGS: readonly string[] = [...TEXT_FLAGS, ...SWITCHES];

type Flag = (typeof TEXT_FLAGS | typeof SWITCHES)[number];

function valuesOf({ args }: ProcessView, flag: Flag): string[] {
  return flagValues(
    args,
    flag,
    SWITCHES.some((name) => name === flag),
  );
}

export function redisAddressOf(text: string): RedisAddress {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(text.trim()) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined || Number(port) > 65_535)
    throw new InputError(`a Redis address must be HOST:PORT, such as ${DEFAULT_ADDRESS}`);
  return { host, port: Number(port) };
}

/** Reads Redis settings from Argo CD's flags and variables. For each setting, the first view that has it wins. */
export async function redisSettingsOf(views: readonly ProcessView[]): Promise<RedisSettings> {
  async function first(
    read: (view: ProcessView) => Promise<string | undefined>,
  ): Promise<string | undefined> {
    for (const view of views) {
      const value = await read(view);
      if (value) return value;
    }
    return undefined;
  }
  const setting = (flag: Flag, variable?: string): Promise<string | undefined> =>
    first(
      async (view) => valuesOf(view, flag).at(-1) ?? (variable && (await view.variable(variable))?.trim()),
    );
  const credential = (variable: string, file: string): Promise<string | undefined> =>
    first(async (view) => {
      const folder = await view.variable('REDIS_CREDS_DIR_PATH');
      return folder ? (await view.file(join(folder, file)))?.trim() : view.variable(variable);
    });
  const pem = (flag: Flag): Promise<string | undefined> =>
    first(async (view) => {
      const path = valuesOf(view, flag).at(-1);
      const content = path && (await view.file(path));
      if (path && !content) throw new InputError(`--${flag}: ${path} cannot be read`);
      return content;
    });

  const compression = (await setting('redis-compress', 'REDIS_COMPRESSION')) ?? 'gzip';
  if (!['gzip', 'none'].includes(compression))
    throw new InputError(`the Redis compression must be gzip or none, not "${compression}"`);
  const db = (await setting('redisdb', 'REDISDB')) ?? '0';
  if (!/^\d{1,9}$/.test(db)) throw new InputError(`the Redis database must be a number, not "${db}"`);
  // The first view with either flag decides, so its `--redis` overrides a later view's Sentinels.
  const located = views.find(
    (view) => valuesOf(view, 'sentinel').length + valuesOf(view, 'redis').length > 0,
  );
  return {
    address: redisAddressOf((await setting('redis', 'REDIS_SERVER')) ?? DEFAULT_ADDRESS),
    sentinels: located ? valuesOf(located, 'sentinel').map(redisAddressOf) : [],
    sentinelMaster: (await setting('sentinelmaster')) ?? 'master',
    db: Number(db),
    gzip: compression === 'gzip',
    username: await credential('REDIS_USERNAME', 'auth_username'),
    password: await credential('REDIS_PASSWORD', 'auth'),
    sentinelUsername: await credential('REDIS_SENTINEL_USERNAME', 'sentinel_username'),
    sentinelPassword: await credential('REDIS_SENTINEL_PASSWORD', 'sentinel_auth'),
    tls: isTrueText(await setting('redis-use-tls'))
      ? {
          ca: await pem('redis-ca-certificate'),
          cert: await pem('redis-client-certificate'),
          key: await pem('redis-client-key'),
          rejectUnauthorized: !isTrueText(await setting('redis-insecure-skip-tls-verify')),
        }
      : undefined,
  };
}
