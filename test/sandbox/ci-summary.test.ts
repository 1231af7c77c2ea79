import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, run } from '../support/cli.ts';
import { writeFiles } from '../support/git.ts';
import { temporaryFolder } from '../support/servers.ts';

const file = (status: string, ...tests: string[]) => ({
  status,
  assertionResults: tests.map((each) => ({ status: each })),
});
const good = file('passed', 'passed', 'passed');

test.each([
  ['all is well', [good], 0, 0, '2 passed, 0 failed'],
  ['a test failed', [good, file('failed', 'passed', 'failed')], 0, 1, '3 passed, 1 failed'],
  ['a test was skipped', [file('passed', 'passed', 'skipped')], 0, 0, '1 passed, 1 failed'],
  ['a file did not load', [good, file('failed')], 0, 1, '2 passed, 1 failed'],
  ['the linter failed', [good], 1, 0, '2 passed, 1 failed'],
  ['vitest failed outside any file', [good], 0, 1, '2 passed, 1 failed'],
  ['there is no report', undefined, 0, 0, '0 passed, 1 failed'],
])("CI's last line and exit code are true when %s", async (_, testResults, failedSteps, testsCode, line) => {
  const cwd = temporaryFolder();
  if (testResults) writeFiles(cwd, { 'report.json': JSON.stringify({ testResults }) });
  const args = [join(ROOT, 'scripts/test-summary.js'), `${failedSteps}`, 'report.json', `${testsCode}`];
  expect(await run(process.execPath, args, { cwd })).toMatchObject({
    stdout: `${line}\n`,
    code: line.endsWith(' 0 failed') ? 0 : 1,
  });
});

test("CI's last line adds up its runs, and one run's success does not hide another's crash", async () => {
  const cwd = temporaryFolder();
  writeFiles(cwd, { 'report.json': JSON.stringify({ testResults: [good] }) });
  const runs = ['report.json', '0', 'missing.json', '1', 'report.json', '0'];
  expect(
    await run(process.execPath, [join(ROOT, 'scripts/test-summary.js'), '0', ...runs], { cwd }),
  ).toMatchObject({
    stdout: '4 passed, 1 failed\n',
    code: 1,
  });
});
