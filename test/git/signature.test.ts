import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { signaturePolicyOf } from '../../src/model/signature-policy.ts';
import { output } from '../support/cli.ts';
import { createRepo, type Repo, writeFiles } from '../support/git.ts';
import { findProgram } from '../support/programs.ts';
import { accessWith, folderWith, NO_ACCESS, setUp } from '../support/renderer.ts';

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
  const sign = (key: string, message = 'Change') =>
    repo.git('commit', '--allow-empty', `--gpg-sign=${key}`, `--message=${message}`);
  for (const [branch, key, message] of [
    ['sealed', 'allowed', 'Review\n\nArgocd-gpg-seal: all is well'],
    ['sealed-by-other', 'other', 'Review\n\nArgocd-gpg-seal: all is well'],
    ['seal-in-prose', 'allowed', 'Explain what Argocd-gpg-seal: means'],
  ] as const) {
    await repo.git('checkout', '-b', branch, 'unsigned');
    await sign(key, message);
    await sign('allowed');
  }
  await repo.git('tag', '--local-user=allowed', '--message=Release', 'web/v3.0.0', 'unsigned');
  await repo.git('checkout', '-b', 'merged', 'sealed');
  await repo.git('merge', '--no-ff', '--gpg-sign=allowed', '--message=Merge', 'other');
  repoURL = (await repo.serve()).url;
  await output('gpgconf', ['--homedir', home, '--kill', 'gpg-agent']);
});

async function verify(
  targetRevision: string,
  commit?: string,
  keyIds = [ids['allowed']!.toLowerCase()],
  more = {},
) {
  const access = { ...NO_ACCESS, gpgKeys };
  commit ??= await renderer.resolveRevision({ repoURL, targetRevision, ...more }, access);
  return renderer.verifySignature({ repoURL, access, commit, targetRevision, keyIds, ...more });
}

test.each(['allowed', 'light', 'v1.0.0', '1.x'])('%s is signed with an allowed key', (revision) =>
  expect(verify(revision)).resolves.toBeUndefined(),
);

test.each([
  ['unsigned', /commit .* is not signed/],
  ['plain', /tag plain .* is not signed/],
  ['other', /not among the project's keys/],
  ['unknown', /argocd-gpg-keys-cm does not contain/],
  ['forged', /bad signature/],
])('%s is refused', (revision, message) => expect(verify(revision)).rejects.toThrow(message));

test('a signed tag vouches for its own commit only', async () => {
  await expect(verify('v1.0.0', await repo.git('rev-parse', 'other'))).rejects.toThrow(
    /not among the project's keys/,
  );
});

test('an empty or short key ID allows nothing', () =>
  expect(verify('allowed', undefined, ['', ids['allowed']!.slice(-4)])).rejects.toThrow(
    /not among the project's keys/,
  ));

test('the signed tag that a tagPrefix chose vouches for its commit', async () => {
  for (const revision of ['3.x', 'v3.0.0'])
    await expect(verify(revision, undefined, undefined, { tagPrefix: 'web/' })).resolves.toBeUndefined();
});

test("strict mode fetches the whole history, whatever the repository's depth", async () => {
  const access = { ...accessWith({ url: repoURL, depth: '1' }), gpgKeys };
  const claim = { targetRevision: 'sealed', keyIds: [ids['allowed']!], wholeHistory: true };
  const commit = await repo.git('rev-parse', 'sealed');
  await expect(renderer.verifySignature({ repoURL, access, commit, ...claim })).resolves.toBeUndefined();
});

test('strict mode takes a history that is signed back to a seal', () =>
  expect(verify('sealed', undefined, undefined, { wholeHistory: true })).resolves.toBeUndefined());

test.each(['allowed', 'v1.0.0', 'sealed-by-other', 'seal-in-prose', 'merged'])(
  'only strict mode refuses the history of %s',
  async (revision) => {
    await verify(revision);
    await expect(verify(revision, undefined, undefined, { wholeHistory: true })).rejects.toThrow(
      /commit \w{40} in the history of .* has no good signature/,
    );
  },
);

const TEAM = 'https://git.example.com/team';
const policy = (mode: string, ...urls: string[]) => ({
  repos: urls.map((url) => ({ url })),
  gpg: { mode, keys: ['A'] },
});
const policyOf = (policies: object[], source: object = {}) =>
  signaturePolicyOf(
    {
      metadata: { name: 'p' },
      spec: { sourceIntegrity: { git: { policies } }, signatureKeys: [{ keyID: 'OLD' }] },
    } as any,
    { repoURL: `${TEAM}/web.git`, ...source },
  );

test.each<[string, object[], boolean | undefined, object?]>([
  ['a glob', [policy('head', `${TEAM}/*`)], false],
  ['strict', [policy('strict', '*')], true],
  ['none', [policy('none', '*')], undefined],
  ['an exception', [policy('head', `!${TEAM}/web.git`, '*')], undefined],
  [
    'an exception with its own policy',
    [policy('head', '*', '!*web.git'), policy('strict', '*web.git')],
    true,
  ],
  ['another repository', [policy('head', `${TEAM}/db.git`)], undefined],
  ['another spelling', [policy('head', `${TEAM}/web.git`)], false, { repoURL: `${TEAM}/Web/` }],
  ['a chart', [policy('head', '*')], undefined, { chart: 'web' }],
])('sourceIntegrity with %s', (_, policies, wholeHistory, source) => {
  expect(policyOf(policies, source)).toEqual(
    wholeHistory === undefined ? undefined : { keyIds: ['A'], wholeHistory },
  );
});

test.each([
  [[policy('head', '*'), policy('none', `${TEAM}/*`)], 'more than one policy matches'],
  [[policy('Strict', '*')], 'gpg.mode "Strict" is not none, head or strict'],
  [[policy('head', '[')], 'is a bad pattern'],
])('a sourceIntegrity that is unclear refuses the source: %#', (policies, message) => {
  expect(() => policyOf(policies)).toThrow(message);
});
