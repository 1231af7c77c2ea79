import { readFile, stat } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { hideUrlCredentials, InputError, messageOf } from '../../messages/errors.ts';
import { normalizeRepoUrl } from '../../formats/repo-url.ts';
import { type Installation, listSecrets } from '../../operate/installation.ts';
import {
  type Registration,
  requireInstallation,
  trimmedText,
  writeRegistration,
} from '../../operate/register/registration.ts';
import { print } from '../../operate/terminal/text.ts';
import { decodeText } from '../../yaml/read.ts';
import { operate, operatingCommand, type OperatingOptions } from '../operating.ts';
import { setting } from '../options.ts';
import { wholeNumber } from '../values.ts';

/** Flags whose values are stored in the Secret unchanged, by Secret key. */
const PLAIN_FIELDS: Readonly<Record<string, () => Option>> = {
  type: () =>
    new Option('--type <type>', 'the kind of repository').choices(['git', 'helm', 'oci']).default('git'),
  name: () => new Option('--name <name>', 'a name for the repository; required for Helm'),
  project: () => new Option('--project <name>', 'scope it to a project'),
  username: () => new Option('--username <name>', 'the user to log in as'),
  password: () => new Option('--password <text>', 'visible to other processes: prefer --password-stdin'),
  bearerToken: () => setting('--bearer-token <token>', 'a token for Bitbucket Data Center'),
  githubAppID: () => new Option('--github-app-id <id>', "a GitHub App's ID").argParser(wholeNumber),
  githubAppInstallationID: () =>
    new Option('--github-app-installation-id <id>', "the GitHub App's installation ID").argParser(
      wholeNumber,
    ),
  githubAppEnterpriseBaseUrl: () =>
    new Option('--github-app-enterprise-base-url <url>', 'the API of GitHub Enterprise'),
  insecure: () => new Option('--insecure-skip-server-verification', 'check neither certificate nor host key'),
  insecureOCIForceHttp: () => new Option('--insecure-oci-force-http', 'reach an OCI registry without TLS'),
  enableOCI: () => new Option('--enable-oci', 'the Helm repository is an OCI registry'),
  forceHttpBasicAuth: () =>
    new Option('--force-http-basic-auth', 'send basic auth without waiting for a challenge'),
  proxy: () => new Option('--proxy <url>', 'reach it through this proxy'),
  // Commander would otherwise treat `--no-proxy` as the negation of `--proxy`.
  noProxy: () =>
    Object.assign(new Option('--no-proxy <hosts>', 'hosts to reach directly'), { negate: false }),
};

/** Flags that name a PEM file whose text goes into the Secret. */
const FILE_FIELDS: Readonly<Record<string, () => Option>> = {
  sshPrivateKey: () => new Option('--ssh-private-key-path <file>', 'a private SSH key'),
  tlsClientCertData: () => new Option('--tls-client-cert-path <file>', 'a client certificate'),
  tlsClientCertKey: () => new Option('--tls-client-cert-key-path <file>', "the certificate's key"),
  githubAppPrivateKey: () => new Option('--github-app-private-key-path <file>', "the GitHub App's key"),
};

const TOGETHER = [
  ['tlsClientCertData', 'tlsClientCertKey', '--tls-client-cert-path and --tls-client-cert-key-path'],
  ['githubAppID', 'githubAppPrivateKey', '--github-app-id and --github-app-private-key-path'],
] as const;
const LARGEST_KEY = 256 * 1024;

type Fields = Registration['fields'];
type Options = OperatingOptions & { readonly upsert?: boolean; readonly passwordStdin?: boolean };

/** Reads a PEM file and normalises it as ssh and curl require: UTF-8, LF line endings, and a final newline. */
async function readPem(flag: string, path: string): Promise<string> {
  const unreadable = (error: unknown): never => {
    throw new InputError(`${flag}: cannot read ${path}: ${messageOf(error)}`);
  };
  if ((await stat(path).catch(unreadable)).size > LARGEST_KEY)
    throw new InputError(`${flag}: ${path} is larger than 256 KiB`);
  const pem = decodeText(await readFile(path).catch(unreadable));
  if (!pem.includes('-----BEGIN '))
    throw new InputError(`${flag}: ${path} is not a PEM file: it has no "-----BEGIN" line`);
  return `${pem.replace(/\r\n?/g, '\n').trim()}\n`;
}

async function fieldsOf(url: string, options: Options): Promise<Fields> {
  const valueOf = (option: Option): Fields[string] =>
    Reflect.get(options, option.attributeName()) as Fields[string];
  const fields: Record<string, Fields[string]> = { url };
  for (const [key, make] of Object.entries(PLAIN_FIELDS)) fields[key] = valueOf(make());
  for (const [key, make] of Object.entries(FILE_FIELDS)) {
    const path = valueOf(make());
    if (typeof path === 'string') fields[key] = await readPem(make().long ?? '', path);
  }
  if (options.passwordStdin) fields['password'] = (await text(process.stdin)).replace(/\r?\n$/, '');
  return fields;
}

function problemOf(url: string, fields: Fields): string | undefined {
  if (/^[a-z+]+:\/\/[^/@]*:[^/@]*@/i.test(url))
    return 'the URL contains a password: give it with --username and --password-stdin';
  if (!/^[^\s-]\S*$/.test(url) || (fields['type'] === 'git' && !/^[a-z+]+:\/\/.|^[^/]+@[^/]+:/i.test(url))) {
    return `"${hideUrlCredentials(url)}" is not a repository's URL, such as https://host/org/repo.git or git@host:org/repo.git`;
  }
  if (fields['type'] === 'helm' && !fields['name']) return 'a Helm repository needs --name';
  if (fields['username'] && !fields['password'])
    return '--username needs a password: give it with --password-stdin';
  if (fields['sshPrivateKey'] && /^https?:/i.test(url)) return '--ssh-private-key-path needs an SSH URL';
  const broken = TOGETHER.find(
    ([one, other]) => (fields[one] === undefined) !== (fields[other] === undefined),
  );
  return broken && `${broken[2]} must be given together`;
}

async function add(installation: Installation, url: string, options: Options): Promise<void> {
  const fields = await fieldsOf(url, options);
  const problem = problemOf(url, fields);
  if (problem !== undefined) throw new InputError(problem);
  await requireInstallation(installation);
  const existing = (await listSecrets(installation, 'repository')).find(
    (secret) =>
      normalizeRepoUrl(trimmedText(secret, 'url')) === normalizeRepoUrl(url) &&
      trimmedText(secret, 'project') === (fields['project'] ?? ''),
  );
  const subject = hideUrlCredentials(url);
  const registration = { type: 'repository', subject, fields } as const;
  print([
    `repository ${subject} ${await writeRegistration(installation, registration, { existing, upsert: options.upsert })}`,
  ]);
}

export function register(parent: Command): void {
  const command = operatingCommand(parent, 'add', 'Register a repository and its credentials').argument(
    '<url>',
  );
  for (const make of Object.values({ ...PLAIN_FIELDS, ...FILE_FIELDS })) command.addOption(make());
  command
    .addOption(
      new Option('--password-stdin', 'read the password or token from standard input').conflicts('password'),
    )
    .option('--upsert', 'replace the registration of the same URL and project')
    .action((url: string, options: Options) =>
      operate(options, (installation) => add(installation, url, options)),
    );
}
