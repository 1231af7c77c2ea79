// `npm run test:programs`: fetches every pinned program that the tests use, ahead of their time limits.
import { findProgram, PROGRAMS, type TestProgram } from './programs.ts';

for (const [name, program] of Object.entries(PROGRAMS))
  if ('pinned' in program) console.log(await findProgram(name as TestProgram));
