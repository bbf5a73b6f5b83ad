// The entry of every npm script. It is JavaScript, since it must work in a fresh clone on Node 20.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import module from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

/** @type {(message: string) => never} */
const fail = (message) => {
  console.error(message);
  process.exit(1);
};

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
function isRecord(value) {
  return typeof value === 'object' && value !== null;
}

/**
 * The packages that a lockfile requires on every platform, as `path@version`.
 * @param {string} file
 * @returns {string[]}
 */
function locked(file) {
  /** @type {unknown} */
  const lock = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  return Object.entries(isRecord(lock) && isRecord(lock.packages) ? lock.packages : {}).flatMap(([path, entry]) =>
    path.includes('node_modules/') && isRecord(entry) && !entry.optional && !entry.devOptional
      ? [`${path}@${String(entry.version)}`]
      : [],
  );
}

function installPackages() {
  const installed = new Set(locked(join(root, 'node_modules/.package-lock.json')));
  if (locked(join(root, 'package-lock.json')).every((entry) => installed.has(entry))) return;
  console.error('Installing npm packages');
  const verb = installed.size === 0 ? ['ci'] : ['install', '--no-save'];
  const args = [...verb, '--include=dev', '--ignore-scripts', '--loglevel=error'];
  if (spawnSync('npm', args, { cwd: root, stdio: ['ignore', 2, 2] }).status !== 0) {
    fail('The npm packages could not be installed. Check that `npm ci` can reach your registry.');
  }
}

if (process.platform === 'win32') fail('These commands need a POSIX system. On Windows, run them inside WSL 2.');
installPackages();
if (!process.features.typescript) {
  if (typeof module.register !== 'function') fail(`Node 20.6 or newer is needed, and this is ${process.version}.`);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Node 20 lacks its successor
  module.register('./strip-types.js', import.meta.url);
}
await import('./launch.ts');
