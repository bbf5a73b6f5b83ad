import { join } from 'node:path';
import type { Operator } from '@flotilla/runtime';
import manifest from '../../package.json' with { type: 'json' };
import { chooseOperators } from '../workspace.ts';

export const ROOT = join(import.meta.dirname, '../..');
export const VERSION = manifest.version;
export const OPERATORS = chooseOperators();

/** Imported one by one, so that a fault in one app leaves the others' files to be generated. */
export async function loadOperator(name: string): Promise<Operator> {
  const module: unknown = await import(join(ROOT, 'apps', name, 'src/operator.ts'));
  if (!exportsOperator(module)) throw new Error(`apps/${name}/src/operator.ts does not export "operator"`);
  return module.operator;
}

function exportsOperator(module: unknown): module is { operator: Operator } {
  return typeof module === 'object' && module !== null && 'operator' in module;
}
