// `npm run test:servers`: keeps one set of shared servers up between test runs, until Ctrl-C.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { offerSharedServers, temporaryFolder } from './servers.ts';

const scratch = temporaryFolder('tiphys-servers');
process.env['TMPDIR'] = scratch;
const socket = join(scratch, 'servers');
const stop = offerSharedServers(socket);
console.log(`export TIPHYS_TEST_SERVERS=${socket}`);
await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
await stop();
rmSync(scratch, { recursive: true, force: true });
