import { cpSync, existsSync, globSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from './workspace.ts';

/**
 * Copies finished packages to the user's folder. The folder of an image is replaced whole, since the image would take in
 * whatever an earlier run left there. Returns those folders.
 */
export function deliver(draft: string, output: string): string[] {
  const contexts = globSync('**/image.txt', { cwd: draft }).map(dirname);
  const earlier = contexts.map((folder) => join(output, folder)).filter((folder) => existsSync(folder));
  const foreign = earlier.find((folder) => !existsSync(join(folder, 'image.txt')));
  if (foreign !== undefined)
    throw new UserError(`${foreign} would be replaced, and packaging did not write it. Choose another --output.`);
  for (const folder of earlier) rmSync(folder, { recursive: true });
  for (const entry of readdirSync(draft)) cpSync(join(draft, entry), join(output, entry), { recursive: true });
  return contexts;
}
