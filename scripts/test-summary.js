// The last line and the exit code of .ci/run, from vitest's JSON report, the count of other failed steps and
// vitest's exit code. A test that did not run, and a file that broke outside its tests, count as failures.
import { existsSync, readFileSync } from 'node:fs';

const [reportFile, failedSteps, testsCode] = process.argv.slice(2);
const files = existsSync(reportFile) ? JSON.parse(readFileSync(reportFile, 'utf8')).testResults : [];
const hasPassed = ({ status }) => status === 'passed';

const tests = files.flatMap((file) => file.assertionResults);
const passed = tests.filter(hasPassed).length;
const brokenFiles = files.filter((file) => !hasPassed(file) && file.assertionResults.every(hasPassed)).length;
const failedTests = Math.max(tests.length - passed + brokenFiles, testsCode === '0' && passed > 0 ? 0 : 1);
const failed = failedTests + Number(failedSteps);

console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
