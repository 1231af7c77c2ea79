import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { findProgram, PROGRAMS, type TestProgram } from './programs.ts';

/** Builds dist/, puts every program on PATH, and gives the tests a temporary folder that goes with them. */
export default async function setUp() {
  execFileSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], { stdio: 'inherit' });
  const folders = new Set(process.env['PATH']?.split(delimiter));
  for (const name of Object.keys(PROGRAMS) as TestProgram[]) folders.add(dirname(await findProgram(name)));
  process.env['PATH'] = [...folders].join(delimiter);

  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tiphys-')));
  process.env['TMPDIR'] = scratch;
  // No test may reach the developer's own cluster.
  process.env['KUBECONFIG'] = join(scratch, 'no-kubeconfig');
  delete process.env['KUBERNETES_SERVICE_HOST'];
  return () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
}
