import { kindId } from '@flotilla/informers';
import { isRecord, valueAt } from '@flotilla/json';
import { isObj, type KindInfo, type Obj } from '@flotilla/kube-client';
import type { Api, Refusal } from '@flotilla/manifests';
import type { Controller } from '../authoring/controller.ts';
import type { Decoration } from '../workloads/decoration.ts';
import { apiMeantBy, asStored, refusalsOf } from './admission.ts';
import { nameOf } from './display.ts';
import { parseManifests, type Manifest } from './input.ts';
import { InputError, LimitError, readTexts } from './text.ts';

const MAX_RESOURCES = 500;
const MAX_OBJECTS = 5000;
const MAX_FAULTS = 1000;

/** An operator with its flags applied. */
export interface Setup {
  readonly manager: string;
  readonly apis: readonly Api[];
  readonly controllers: readonly Controller[];
  readonly decoration: Decoration;
}

interface Admitted extends Pick<Manifest, 'placeOf'> {
  readonly kind: KindInfo;
  readonly object: Obj;
}

export interface Loaded {
  /** The objects that the API server would accept, of the kinds that the operator knows, by `nameOf`. */
  readonly manifests: Map<string, Admitted>;
  /** One line for each fault. */
  readonly faults: string[];
}

export function kindsOf({ apis, controllers }: Setup): KindInfo[] {
  return [...apis, ...controllers.flatMap(({ declaration }) => declaration.uses.map(({ kind }) => kind))];
}

/** One bad file or resource does not hide the faults of the others. A later object replaces one of the same name. */
export async function load(setup: Setup, paths: readonly string[], namespace: string): Promise<Loaded> {
  const { manifests, faults }: Loaded = { manifests: new Map(), faults: [] };
  const size = { values: 0, bytes: 0 };
  const ourKinds = setup.apis.map(({ kind }) => kind).join(' or ');
  let resources = 0;
  for (const text of await readTexts(paths)) {
    try {
      for (const manifest of parseManifests(text, size)) {
        const verdict = admit(setup, manifest, namespace);
        if (Array.isArray(verdict)) faults.push(...verdict);
        else {
          manifests.set(nameOf(verdict.object), verdict);
          if (setup.apis.some((api) => api === verdict.kind)) resources += 1;
        }
        const tooMany = (limit: number, what: string): Error =>
          new LimitError(`${manifest.placeOf()}: the input has more than ${limit} ${what}`);
        if (resources > MAX_RESOURCES) throw tooMany(MAX_RESOURCES, `resources (${ourKinds})`);
        if (manifests.size > MAX_OBJECTS) throw tooMany(MAX_OBJECTS, 'objects that the operator would read');
        if (faults.length > MAX_FAULTS) throw tooMany(MAX_FAULTS, 'faults');
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      faults.push(error.message);
      if (error instanceof LimitError) return { manifests: new Map(), faults };
    }
  }
  if (paths.length > 0 && resources === 0 && faults.length === 0)
    faults.push(`${paths.join(', ')}: there is no ${ourKinds} in the input`);
  return { manifests, faults };
}

/** The object as it would be stored, or its faults. One of a kind that the operator does not know has neither. */
function admit(setup: Setup, { value, placeOf }: Manifest, fallback: string): Admitted | string[] {
  if (!isRecord(value)) return [`${placeOf()}: not a Kubernetes object, which is a map with apiVersion and kind`];
  const { apiVersion, kind: kindName } = value;
  if (typeof apiVersion !== 'string' || typeof kindName !== 'string') {
    const field = typeof apiVersion === 'string' ? 'kind' : 'apiVersion';
    return [`${placeOf(field)}: ${field}: is required`];
  }
  const type = { apiVersion, kind: kindName };
  const api = apiMeantBy(type, setup.apis);
  const kind = api ?? kindsOf(setup).find((known) => kindId(known).toLowerCase() === kindId(type).toLowerCase());
  if (!kind)
    return /^[A-Za-z][A-Za-z0-9-]*$/.test(kindName)
      ? []
      : [`${placeOf('kind')}: kind: must be ASCII letters and digits`];
  if (!api && kind.kind !== kindName) return [`${placeOf('kind')}: kind: must be ${kind.kind}`];
  if (!isObj(value)) return [`${placeOf('metadata.name')}: ${kindName}: metadata.name: is required, and must be text`];

  const given = valueAt(value, ['metadata', 'namespace']) ?? '';
  const namespace = kind.namespaced ? (given === '' ? fallback : value.metadata.namespace) : undefined;
  const object = { ...value, metadata: { ...value.metadata, namespace } };
  const refusals = [...refusalsOf(api, object), ...outOfReach(setup, api, object)].slice(0, MAX_FAULTS + 1);
  if (refusals.length === 0) return { kind, object: asStored(object), placeOf };
  return refusals.map(({ field, reason }) => `${placeOf(field)}: ${nameOf(object)}: ${field}: ${reason}`);
}

function outOfReach({ controllers }: Setup, api: Api | undefined, { metadata }: Obj): Refusal[] {
  const only = api && controllers.find((controller) => controller.api === api)?.namespace;
  if (only === undefined || only === metadata.namespace) return [];
  return [{ field: 'metadata.namespace', reason: `must be ${only}, as the operator serves no other` }];
}
