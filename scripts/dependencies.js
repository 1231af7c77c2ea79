// Installs node_modules if it is missing or behind the lock file. Plain JavaScript: it runs before anything else can.
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';

const read = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {});

const { packages } = read('package-lock.json');
const wanted = Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies });
const isCurrent = wanted.every(
  (name) => read(`node_modules/${name}/package.json`).version === packages[`node_modules/${name}`].version,
);
// A linked folder belongs to another checkout, and `npm ci` would empty it.
const isLinked = lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink();

if (!isCurrent && !isLinked) {
  console.error('Installing dependencies');
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  process.exitCode = spawnSync('npm', args, { stdio: 'inherit' }).status ?? 1;
}
