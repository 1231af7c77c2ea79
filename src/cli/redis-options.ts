import { type Command, InvalidArgumentError } from 'commander';
import { REDIS_FLAGS, redisAddressOf } from '../argocd/server/redis-settings.ts';
import { didYouMean } from '../messages/nearest.ts';
import { setting } from './options.ts';

function address(value: string): string {
  try {
    if (value !== '' && value !== 'off') redisAddressOf(value);
    return value;
  } catch {
    throw new InvalidArgumentError('It must be HOST:PORT, such as argocd-redis:6379, or off.');
  }
}

function flags(value: string): string[] {
  const words = value.split(/\s+/).filter(Boolean);
  const names = words.flatMap((word) => /^--?([^=]*)/.exec(word)?.[1] ?? []);
  const unknown = names.find((name) => !REDIS_FLAGS.includes(name));
  if (unknown !== undefined)
    throw new InvalidArgumentError(
      `--${unknown} is not one of Argo CD's Redis flags${didYouMean(unknown, REDIS_FLAGS)}`,
    );
  return words;
}

export function addRedisOptions(command: Command): void {
  command
    .addOption(
      setting(
        '--argocd-redis <host:port>',
        "the Redis of Argo CD's server, or off (default: in a cluster, that of the argocd-server in the namespace)",
      ).argParser(address),
    )
    .addOption(
      setting(
        '--argocd-redis-flags <flags>',
        "Argo CD's own flags for it, such as '--redis-use-tls --redisdb=1'",
      ).argParser(flags),
    );
}
