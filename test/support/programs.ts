import { CATALOG, githubRelease, type Program } from '../../src/programs/catalog.ts';
import { installProgram } from '../../src/programs/installer.ts';
import { cacheDirectory, settingOf } from '../../src/programs/locations.ts';
import { locateProgram } from '../../src/programs/find.ts';

const debian = (name: string, debianPackage: string): Program => ({
  name,
  advice: `run \`apt-get install ${debianPackage}\``,
});

/** The current LTS, whose major version the image is built on. */
const NODE_LTS = '26.10.0';

/** The product's programs, and those that only tests use. */
export const PROGRAMS = {
  ...CATALOG,
  chromium: debian('chromium', 'chromium'),
  'docker-registry': debian('docker-registry', 'docker-registry'),
  sshd: debian('sshd', 'openssh-server'),
  argocd: {
    name: 'argocd',
    advice: 'get it from https://github.com/argoproj/argo-cd/releases',
    pinned: {
      version: '3.4.3',
      condaPackage: 'argocd-cli',
      download: ({ os, arch }) =>
        githubRelease('argoproj/argo-cd', 'v3.4.3', `argocd-${os}-${arch}`, 'cli_checksums.txt'),
    },
  },
  'docker-compose': {
    name: 'docker-compose',
    advice: 'get it from https://github.com/docker/compose/releases',
    pinned: {
      version: '5.5.1',
      condaPackage: 'docker-compose',
      download: ({ os, arch }) => {
        const file = `docker-compose-${os}-${arch === 'amd64' ? 'x86_64' : 'aarch64'}`;
        return githubRelease('docker/compose', 'v5.5.1', file, `${file}.sha256`);
      },
    },
  },
  'node-lts': {
    name: 'node-lts',
    file: 'node',
    advice: 'get it from https://nodejs.org/en/download',
    pinned: {
      version: NODE_LTS,
      condaPackage: 'nodejs',
      versionArgs: ['--version'],
      download: ({ os, arch }) => {
        const base = `https://nodejs.org/dist/v${NODE_LTS}`;
        const folder = `node-v${NODE_LTS}-${os}-${arch === 'amd64' ? 'x64' : arch}`;
        return {
          url: `${base}/${folder}.tar.gz`,
          checksums: `${base}/SHASUMS256.txt`,
          member: `${folder}/bin/node`,
        };
      },
    },
  },
  'redis-server': {
    ...debian('redis-server', 'redis-server'),
    pinned: { version: '8.8.0', condaPackage: 'redis-server' },
  },
} satisfies Record<string, Program>;

export type TestProgram = keyof typeof PROGRAMS;

/** A `FindProgram` that also knows the tests' own tools. */
export function findProgram(name: TestProgram) {
  const env = { ...process.env, PATH: `${process.env['PATH']}:/usr/sbin` };
  return locateProgram(PROGRAMS[name], { env, onProgress: (message) => console.error(message) });
}

/**
 * The pinned version rather than the one on PATH, for a program whose answers the tests compare with.
 * Undefined if its setting names another, or it cannot be installed.
 */
export async function findPinned(name: 'kubectl' | 'helm' | 'kustomize') {
  const program = CATALOG[name] as Required<Program>;
  if (process.env[settingOf(program)]) return undefined;
  return installProgram(program, { cacheDir: cacheDirectory(), env: process.env }).catch((error) => {
    console.error(`The tests use the ${name} on PATH: ${error}`);
    return undefined;
  });
}
