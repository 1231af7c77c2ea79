// The last line and the exit code of .ci/run. Its arguments are the count of failed steps other than tests, and then the
// JSON report and exit code of each vitest run. A test that did not run, and a file that broke outside its tests, fail.
import { existsSync, readFileSync } from 'node:fs';

const hasPassed = ({ status }) => status === 'passed';

function count(reportFile, exitCode) {
  const files = existsSync(reportFile) ? JSON.parse(readFileSync(reportFile, 'utf8')).testResults : [];
  const tests = files.flatMap((file) => file.assertionResults);
  const passed = tests.filter(hasPassed).length;
  const broken = files.filter((file) => !hasPassed(file) && file.assertionResults.every(hasPassed)).length;
  return { passed, failed: Math.max(tests.length - passed + broken, exitCode === '0' && passed > 0 ? 0 : 1) };
}

const [failedSteps, ...runs] = process.argv.slice(2);
let [passed, failed] = [0, Number(failedSteps)];
for (let index = 0; index < runs.length; index += 2) {
  const run = count(runs[index], runs[index + 1]);
  passed += run.passed;
  failed += run.failed;
}

console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
