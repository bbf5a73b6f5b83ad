// The files that one operator's `render` and `diff` are given.
import type { Obj } from '@flotilla/kube-client';
import { outOfReach } from './admission.ts';
import { kindNames, load, placeOf, type Finding, type Loaded } from './load.ts';
import type { Setup } from './setup.ts';
import { findFiles, InputError } from './text.ts';

/** These commands run in the operator's image, under its memory limit. */
const TOTALS = { bytes: 8 * 2 ** 20, lines: 250_000, values: 150_000, objects: 5000, resources: 500, faults: 1000 };
const EACH = { maxBytes: TOTALS.bytes, maxTokens: 100_000 };

/**
 * `faults` and `warnings` are lines to print. Input without a resource is a fault, unless another object `isEnough`.
 * Throws an `InputError` for a path that has no file.
 */
export async function readInput(
  setup: Setup,
  { filename: paths, recursive }: { filename: readonly string[]; recursive: boolean },
  namespace: string,
  isEnough: (object: Obj) => boolean = () => false,
): Promise<Pick<Loaded, 'manifests'> & { faults: string[]; warnings: string[] }> {
  const found = await Promise.all(paths.map((path) => findFiles(path, recursive)));
  const empty = paths.find((_, index) => found[index]?.length === 0);
  if (empty !== undefined) throw new InputError(`${empty}: the folder has no .yaml, .yml or .json file`);
  const options = { namespace, each: EACH, totals: TOTALS };
  const { manifests, findings } = await load(setup, [...new Set(found.flat())], options);
  const linesOf = (wanted: Finding['severity']): string[] =>
    findings.filter(({ severity }) => severity === wanted).map((one) => `${placeOf(one)}: ${one.message}`);
  const unreached = [...manifests.values()].flatMap(({ object, file, lineOf }) =>
    outOfReach(setup, object).map(({ field, message }) => `${file}:${lineOf(field)}: ${message}`),
  );
  const faults = [...linesOf('error'), ...unreached];
  const hasResource = manifests
    .values()
    .some(({ kind, object }) => isEnough(object) || setup.apis.some((api) => api === kind));
  if (paths.length > 0 && !hasResource && faults.length === 0)
    faults.push(`${paths.join(', ')}: there is no ${kindNames(setup)} in the input`);
  return { manifests, faults, warnings: linesOf('warning') };
}
