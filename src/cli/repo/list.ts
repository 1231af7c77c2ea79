import type { Command } from 'commander';
import { hideUrlCredentials } from '../../messages/errors.ts';
import type { KubeObject } from '../../model/object.ts';
import { listSecrets } from '../../operate/installation.ts';
import { trimmedText } from '../../operate/register/registration.ts';
import { isDataFormat, print, printData, table } from '../../operate/terminal/text.ts';
import { operate, operatingCommand, type OperatingOptions, outputOption } from '../operating.ts';

const CREDENTIALS = [
  'password',
  'bearerToken',
  'sshPrivateKey',
  'tlsClientCertKey',
  'githubAppPrivateKey',
  'gcpServiceAccountKey',
];

function describe(secret: KubeObject, isTemplate: boolean): Record<string, string> {
  return {
    type: trimmedText(secret, 'type') || 'git',
    name: trimmedText(secret, 'name'),
    repo: `${hideUrlCredentials(trimmedText(secret, 'url'))}${isTemplate ? '*' : ''}`,
    credentials: CREDENTIALS.filter((key) => trimmedText(secret, key) !== '').join(),
    insecure: String(trimmedText(secret, 'insecure') === 'true'),
    project: trimmedText(secret, 'project'),
    secret: secret.metadata.name,
  };
}

export function register(parent: Command): void {
  operatingCommand(parent, 'list', 'List repositories, and credential templates with a * after their URL')
    .addOption(outputOption('wide', 'url', 'json', 'yaml'))
    .action((options: OperatingOptions & { readonly output: string }) =>
      operate(options, async (installation) => {
        const repos = [
          ...(await listSecrets(installation, 'repository')).map((secret) => describe(secret, false)),
          ...(await listSecrets(installation, 'repo-creds')).map((secret) => describe(secret, true)),
        ];
        if (isDataFormat(options.output)) return printData(repos, options.output);
        if (options.output === 'url') return print(repos.map((each) => each['repo'] ?? ''));
        const header = ['TYPE', 'NAME', 'REPO', 'CREDENTIALS', 'INSECURE', 'PROJECT', 'SECRET'];
        print(table([header, ...repos.map((each) => Object.values(each))]));
      }),
    );
}
