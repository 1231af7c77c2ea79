import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { output } from '../support/cli.ts';
import { createRepo, type Repo, writeFiles } from '../support/git.ts';
import { findProgram } from '../support/programs.ts';
import { folderWith, NO_ACCESS, setUp } from './support.ts';

const { renderer } = setUp();
const ids: Record<string, string> = {};
const gpgKeys: Record<string, string> = {};
let repo: Repo;
let repoURL: string;

beforeAll(async () => {
  const [home, program] = [folderWith({}), await findProgram('gpg')];
  const gpg = (...args: string[]) =>
    output(program, ['--homedir', home, '--batch', '--passphrase=', ...args]);
  for (const name of ['allowed', 'other', 'unknown']) {
    await gpg('--quick-generate-key', name, 'ed25519');
    ids[name] = /^pub:(?:[^:]*:){3}(\w+)/m.exec(await gpg('--with-colons', '--list-keys', name))![1]!;
    if (name !== 'unknown') gpgKeys[ids[name]] = await gpg('--armor', '--export', name);
  }
  writeFiles(home, { sign: `#!/bin/sh\nexec '${program}' --homedir '${home}' "$@"\n` });
  chmodSync(join(home, 'sign'), 0o700);
  repo = await createRepo();
  await repo.git('config', 'gpg.program', join(home, 'sign'));
  await repo.git('branch', 'unsigned');
  await repo.git('tag', '--local-user=allowed', '--message=Release', 'v1.0.0');
  for (const name of Object.keys(ids)) {
    await repo.git('commit', '--allow-empty', `--gpg-sign=${name}`, '--message=Signed');
    await repo.git('branch', name);
  }
  await repo.git('tag', 'light', 'allowed');
  await repo.git('tag', '--annotate', '--message=Unsigned', 'plain', 'allowed');
  writeFiles(home, {
    forged: `${(await repo.git('cat-file', 'commit', 'allowed')).replace('Signed', 'Forged')}\n`,
  });
  await repo.git(
    'branch',
    'forged',
    await repo.git('hash-object', '-w', '-t', 'commit', join(home, 'forged')),
  );
  repoURL = (await repo.serve()).url;
  await output('gpgconf', ['--homedir', home, '--kill', 'gpg-agent']);
});

async function verify(targetRevision: string, commit?: string, keyIds = [ids['allowed']!.toLowerCase()]) {
  const access = { ...NO_ACCESS, gpgKeys };
  commit ??= await renderer.resolveRevision({ repoURL, targetRevision }, access);
  return renderer.verifySignature({ repoURL, access, commit, targetRevision, keyIds });
}

test.each(['allowed', 'light', 'v1.0.0', '1.x'])('%s is signed with an allowed key', (revision) =>
  expect(verify(revision)).resolves.toBeUndefined(),
);

test.each([
  ['unsigned', /commit .* is not signed/],
  ['plain', /tag plain .* is not signed/],
  ['other', /not among signatureKeys/],
  ['unknown', /argocd-gpg-keys-cm does not hold/],
  ['forged', /bad signature/],
])('%s is refused', (revision, message) => expect(verify(revision)).rejects.toThrow(message));

test('a signed tag vouches for its own commit only', async () => {
  await expect(verify('v1.0.0', await repo.git('rev-parse', 'other'))).rejects.toThrow(
    /not among signatureKeys/,
  );
});

test('an empty or short key ID allows nothing', () =>
  expect(verify('allowed', undefined, ['', ids['allowed']!.slice(-4)])).rejects.toThrow(
    /not among signatureKeys/,
  ));
