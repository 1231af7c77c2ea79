// `npm run test:lts [-- ARGUMENTS]`: runs `npm test` on the pinned Node LTS.
import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { findProgram } from './programs.ts';

// A folder with only this link: conda-forge's also holds an npm and an openssl, which would hide the machine's.
const folder = resolve('.tiphys/node-lts');
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
symlinkSync(await findProgram('node-lts'), resolve(folder, 'node'));

const env = { ...process.env, PATH: `${folder}${delimiter}${process.env['PATH']}` };
const script = 'echo "Node $(node --version)" && exec npm test -- "$@"';
process.exitCode =
  spawnSync('sh', ['-c', script, 'sh', ...process.argv.slice(2)], { env, stdio: 'inherit' }).status ?? 1;
