import type { Command } from 'commander';
import { setting } from './options.ts';
import { onOrOff } from './values.ts';

/** Adds the flags of `TemporalOptions`. */
export function addTemporalOptions(command: Command): Command {
  return command
    .addOption(setting('--temporal-address <host:port>', "Temporal's frontend").default('localhost:7233'))
    .addOption(setting('--temporal-namespace <name>', 'the Temporal namespace').default('default'))
    .addOption(setting('--temporal-tls [true|false]', 'use TLS; the flags below imply it').argParser(onOrOff))
    .addOption(setting('--temporal-tls-ca <file>', "the CA of the server's certificate"))
    .addOption(setting('--temporal-tls-cert <file>', 'a client certificate, for mTLS'))
    .addOption(setting('--temporal-tls-key <file>', "the client certificate's key"))
    .addOption(setting('--temporal-tls-server-name <name>', "the name in the server's certificate"))
    .addOption(setting('--temporal-api-key <key>', 'an API key; prefer the environment variable or the file'))
    .addOption(setting('--temporal-api-key-file <file>', 'a file that holds the API key'));
}
