import { admit, outOfReach, type Admitted } from './admission.ts';
import { nameOf } from './display.ts';
import { parseManifests, type Manifest } from './input.ts';
import type { Setup } from './setup.ts';
import { InputError, LimitError, readTexts } from './text.ts';

const MAX_RESOURCES = 500;
const MAX_OBJECTS = 5000;
const MAX_FAULTS = 1000;

export interface Loaded {
  /** The objects that the API server would accept, of the kinds that the operator knows, by `nameOf`. */
  readonly manifests: Map<string, Admitted & Pick<Manifest, 'placeOf'>>;
  /** One line for each fault. */
  readonly faults: string[];
  readonly warnings: string[];
}

/** One bad file or resource does not hide the faults of the others. A later object replaces one of the same name. */
export async function load(
  setup: Setup,
  { filename: paths, recursive }: { filename: readonly string[]; recursive: boolean },
  namespace: string,
): Promise<Loaded> {
  const { manifests, faults, warnings }: Loaded = { manifests: new Map(), faults: [], warnings: [] };
  const size = { values: 0, bytes: 0 };
  const ourKinds = setup.apis.map(({ kind }) => kind).join(' or ');
  let resources = 0;
  for (const text of await readTexts(paths, recursive)) {
    try {
      for (const { value, placeOf } of parseManifests(text, size)) {
        const admitted = admit(setup, value, namespace);
        const refusals = Array.isArray(admitted) ? admitted : outOfReach(setup, admitted.object);
        for (const { field, message } of refusals.slice(0, MAX_FAULTS + 1))
          faults.push(`${placeOf(field)}: ${message}`);
        if (!Array.isArray(admitted) && refusals.length === 0) {
          const name = nameOf(admitted.object);
          const earlier = manifests.get(name)?.placeOf();
          if (earlier) warnings.push(`${placeOf()}: ${name}: warning: it replaces the duplicate at ${earlier}`);
          manifests.set(name, { ...admitted, placeOf });
          if (setup.apis.some((api) => api === admitted.kind)) resources += 1;
        }
        const tooMany = (limit: number, what: string): Error =>
          new LimitError(`${placeOf()}: the input has more than ${limit} ${what}`);
        if (resources > MAX_RESOURCES) throw tooMany(MAX_RESOURCES, `resources (${ourKinds})`);
        if (manifests.size > MAX_OBJECTS) throw tooMany(MAX_OBJECTS, 'objects that the operator would read');
        if (faults.length > MAX_FAULTS) throw tooMany(MAX_FAULTS, 'faults');
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      faults.push(error.message);
      if (error instanceof LimitError) return { manifests: new Map(), faults, warnings };
    }
  }
  if (paths.length > 0 && resources === 0 && faults.length === 0)
    faults.push(`${paths.join(', ')}: there is no ${ourKinds} in the input`);
  return { manifests, faults, warnings };
}
