// Lays a cloud's sources over each other in openstacksdk's order: profile, clouds.yaml, secure.yaml, region.
import { misconfigured, OpenStackError } from './errors.ts';
import { Settings, type Mapping } from './settings.ts';

/** Reads `clouds-public.yaml`. Called only for a cloud that names a profile. */
export type ReadProfiles = () => Promise<unknown>;

/** The settings for which a value outside `auth` wins over one inside. For all others the inside wins. */
const OUTSIDE_WINS = /^((user_|project_)?domain|project|tenant)_(id|name)$/;

interface Region {
  readonly name: unknown;
  readonly values: Mapping;
}

/** The entry of that name, in which what `secure.yaml` says wins. */
export function entryOf(name: string, cloudsYaml: unknown, secureYaml: unknown): Mapping {
  if (!(child(cloudsYaml, 'clouds') instanceof Map)) throw misconfigured('clouds.yaml has no "clouds" mapping');
  const entries = [cloudsYaml, secureYaml].map((file) => child(child(file, 'clouds'), name));
  if (entries.every((entry) => entry === undefined)) {
    throw new OpenStackError('not-configured', `clouds.yaml has no cloud "${name}"`);
  }
  return overlay(...entries.map(mappingOf));
}

export async function settingsOf(entry: Mapping, readProfiles: ReadProfiles): Promise<Settings> {
  const profileName = entry.get('profile') ?? entry.get('cloud');
  const found = typeof profileName === 'string' && child(child(await readProfiles(), 'public-clouds'), profileName);
  const profile = mappingOf(found);
  const region = regionOf(entry) ?? regionOf(profile);
  const merged = overlay(profile, entry, region?.values ?? new Map());
  const auth = mappingOf(merged.get('auth'));
  const winners = [...merged].filter(([name]) => OUTSIDE_WINS.test(name));
  const values = new Map([...merged, ...auth, ...winners]);
  const overridden = winners.flatMap(([name, value]) => (auth.has(name) && auth.get(name) !== value ? name : []));
  if (region) values.set('region_name', region.name);
  const settings = new Settings(values, overridden);
  if (profileName && !found && !settings.firstOf('auth_url')) {
    throw misconfigured(
      'profile names no entry of clouds-public.yaml, and no profile is built in: add that file, or write out auth_url, region_name, user_domain_name and project_domain_name',
    );
  }
  return settings;
}

/** The first of `regions`, even beside a `region_name`, as in openstacksdk. Otherwise the first of `region_name`. */
function regionOf(entry: Mapping): Region | undefined {
  const named = entry.get('region_name');
  const regions = entry.get('regions') ?? (typeof named === 'string' ? named.split(',') : named);
  if (regions === undefined) return undefined;
  if (!Array.isArray(regions)) throw misconfigured('regions must be a list');
  return regions.map((item: unknown): Region => {
    if (typeof item === 'string') return { name: item, values: new Map() };
    const fields = mappingOf(item);
    if (!fields.has('name') || [...fields.keys()].some((key) => key !== 'name' && key !== 'values')) {
      throw misconfigured('each item of regions must be a name, or a mapping of name and values');
    }
    return { name: fields.get('name'), values: mappingOf(fields.get('values')) };
  })[0];
}

/** Later layers win. Their `auth` sections are merged, not replaced. */
function overlay(...layers: Mapping[]): Mapping {
  const auth = new Map(layers.flatMap((layer) => [...mappingOf(layer.get('auth'))]));
  return new Map([...layers.flatMap((layer) => [...layer]), ['auth', auth]]);
}

/** With "_" for "-" in the keys, and without empty values. */
function mappingOf(value: unknown): Mapping {
  if (!isMap(value)) return new Map();
  return new Map(
    [...value].flatMap(([key, item]) => (typeof key === 'string' && item ? [[key.replaceAll('-', '_'), item]] : [])),
  );
}

function child(value: unknown, key: string): unknown {
  return isMap(value) ? (value.get(key) ?? undefined) : undefined;
}

function isMap(value: unknown): value is ReadonlyMap<unknown, unknown> {
  return value instanceof Map;
}
