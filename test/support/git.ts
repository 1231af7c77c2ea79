import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { writeYaml } from '../../src/yaml/write.ts';
import { output } from './cli.ts';
import { temporaryFolder } from './servers.ts';

/** By path: text, an object or a list of objects (written as YAML), or null to delete. */
export type Files = Record<string, string | object | null>;

const GIT_ENV = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

export function writeFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    if (content === null) {
      rmSync(path, { recursive: true, force: true });
      continue;
    }
    mkdirSync(dirname(path), { recursive: true });
    const documents = [content].flat().map((item) => (typeof item === 'string' ? item : writeYaml(item)));
    writeFileSync(path, documents.join('---\n'));
  }
}

async function answerAsGit(root: string, request: IncomingMessage, response: ServerResponse) {
  const [path, query = ''] = request.url!.split('?');
  const env = {
    ...process.env,
    ...GIT_ENV,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: request.headers['git-protocol'] as string | undefined,
    REQUEST_METHOD: request.method,
    PATH_INFO: path!.replace(/^\/repo(\.git)?/, '/repo'),
    QUERY_STRING: query,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  request.pipe(backend.stdin).on('error', () => undefined);
  const answer = await buffer(backend.stdout);
  const end = answer.indexOf('\r\n\r\n');
  const lines = answer.subarray(0, end).toString().split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(parseInt(Status, 10), headers).end(answer.subarray(end + 4));
}

/** Git's smart HTTP protocol on loopback. Set `down` for an outage; `requests` lists what was asked. */
async function serveOverHttp(root: string, login?: { username: string; password: string }) {
  const expected = login && `Basic ${btoa(`${login.username}:${login.password}`)}`;
  const server = createServer((request, response) => {
    served.requests.push(`${request.method} ${request.url}`);
    if (served.down) response.writeHead(503).end();
    else if (expected && request.headers.authorization !== expected)
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    else void answerAsGit(root, request, response);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/repo.git`;
  const served = {
    url,
    down: false,
    requests: [] as string[],
    close: () => server.close().closeAllConnections(),
  };
  return served;
}

/** A Git repository on branch `main`, with a first commit of these files. */
export async function createRepo(files: Files = {}) {
  const root = temporaryFolder('git');
  const dir = join(root, 'repo');
  mkdirSync(dir);
  const git = async (...args: string[]) => (await output('git', args, { cwd: dir, env: GIT_ENV })).trim();
  const head = () => git('rev-parse', 'HEAD');
  /** Gives the new commit's SHA. */
  const commit = async (changes: Files, message = 'Change files') => {
    writeFiles(dir, changes);
    await git('add', '--all');
    await git('commit', '--quiet', '--allow-empty', '--message', message);
    return head();
  };
  await git('init', '--quiet', '--initial-branch=main');
  await commit(files, 'Add files');
  const serve = (login?: { username: string; password: string }) => serveOverHttp(root, login);
  return { dir, url: `file://${dir}`, git, head, commit, serve };
}

export type Repo = Awaited<ReturnType<typeof createRepo>>;
