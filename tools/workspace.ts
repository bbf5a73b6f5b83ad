import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';

export const root = fileURLToPath(new URL('..', import.meta.url)).replace(/\/$/, '');

const Manifest = z.looseObject({ name: z.string(), version: z.string() });
const manifestIn = (folder: string): z.infer<typeof Manifest> =>
  Manifest.parse(JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8')));

export const manifest = manifestIn('.');

/** An operator has a version of its own. All else has the suite's. */
export function declaredVersion(app?: string): string {
  return app !== undefined && chooseOperators().includes(app)
    ? manifestIn(join('apps', app)).version
    : manifest.version;
}

/** The version stamped on bundles, images and archives: the declared one, unless FLOTILLA_VERSION replaces it. */
export function version(app?: string): string {
  const chosen = process.env.FLOTILLA_VERSION ?? '';
  if (chosen === '') return declaredVersion(app);
  if (!/^\d+\.\d+\.\d+(-[\da-z.-]+)?(\+[\da-z.-]+)?$/i.test(chosen)) {
    throw new UserError(`FLOTILLA_VERSION must be a semantic version such as 1.2.3, not "${chosen}".`);
  }
  return chosen;
}

/** A mistake that the user can put right, shown without a stack trace. */
export class UserError extends Error {}

/** The operators that were named, or all of them if none was. */
export function chooseOperators(names: readonly string[] = []): readonly string[] {
  return choose(names, 'src/operator.ts');
}

/** As `chooseOperators`, with the `flotilla` command (apps/cli) among them. */
export function chooseApps(names: readonly string[] = []): readonly string[] {
  return choose(names, 'src/main.ts');
}

function choose(names: readonly string[], file: string): readonly string[] {
  const all = readdirSync(join(root, 'apps')).filter((name) => existsSync(join(root, 'apps', name, file)));
  const unknown = names.find((name) => !all.includes(name));
  if (unknown !== undefined) throw new UserError(`There is no operator "${unknown}". Choose from: ${all.join(', ')}.`);
  return names.length > 0 ? [...new Set(names)] : all;
}

/** Runs a command's body, and turns a failure into a message and exit code 1. */
export async function command(body: () => Promise<void>): Promise<void> {
  try {
    await body();
  } catch (error) {
    const badOption = error instanceof Error && 'code' in error && String(error.code).startsWith('ERR_PARSE_ARGS');
    console.error(error instanceof UserError || badOption ? error.message : error);
    process.exit(1);
  }
}
