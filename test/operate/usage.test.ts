import { Command } from 'commander';
import { describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { withGoBooleans } from '../../src/cli/usage.ts';
import { output, TIPHYS, tiphys } from '../support/cli.ts';

describe.concurrent('bad usage is one line, with the nearest choice', () => {
  test.each([
    ['ap', "unknown command 'ap' (did you mean app?)"],
    ['app snyc', "unknown command 'snyc' (did you mean sync?)"],
    ['app sync web --prun', "unknown option '--prun' (did you mean --prune?)"],
    ['app list -o jsno', '(did you mean "json"?)'],
    ['app wait web --timeout soon', 'a duration such as 90s'],
    ['app rollback web latest', 'a whole number'],
    ['app get', "missing required argument 'app'"],
    ['completion zhs', 'Allowed choices are bash, zsh, fish'],
  ])('%s', async (words, message) => {
    const { code, stdout, stderr } = await tiphys(words.split(' '));
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toMatch(/^error: .*\n$/);
    expect(stderr).toContain(message);
  });
});

test('a missing kubeconfig is one line', async () => {
  expect(await tiphys(['app', 'list'])).toEqual({
    code: 20,
    stdout: '',
    stderr: expect.stringMatching(/^error: there is no kubeconfig at .*--kubeconfig\n$/),
  });
});

test('--version prints the version', async () => {
  expect(await tiphys(['--version'])).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' });
});

test('bash completes commands, flags and their values', async () => {
  const script = `
    tiphys() { "$NODE" "$TIPHYS" "$@"; }
    source <(tiphys completion bash)
    try() { COMP_WORDS=(tiphys "$@"); COMP_CWORD=$#; _tiphys; echo "\${COMPREPLY[*]}"; }
    try doc; try app ro; try app sync --dry; try app history -o ""; try app list --output = j`;
  const lines = await output('bash', ['-c', script], { env: { NODE: process.execPath, TIPHYS } });
  expect(lines.split('\n')).toEqual(['doctor', 'rollback', '--dry-run', 'wide id json yaml', 'json', '']);
});

test.each([
  ['--prune --prune=false', ''],
  ['--prune=false --prune=true', '--prune'],
  ['--cascade web --cascade=false', 'web --no-cascade'],
])('of %s, the last counts', (typed, meant) => {
  const command = new Command().option('--prune').option('--cascade').option('--no-cascade');
  expect(withGoBooleans(command, typed.split(' ')).join(' ')).toBe(meant);
});
