// A node list as it is stored. It is the only record of a machine whose pod or peer has gone quiet.
import { parseJson, type Context, type Labels, type Obj } from '@flotilla/runtime';
import { ConfigMap } from '@flotilla/runtime/kinds';
import { readYaml, YamlError } from '@flotilla/yaml';
import * as z from 'zod';
import type { Entry } from './entry.ts';
import { readHistory, type ListWithHistory } from './list-history.ts';
import { readNamedBy, type NamedBy } from './named-by.ts';
import { feedName, type Feed } from './names.ts';
import { numberOf } from './values.ts';

/** A pod's address in `status.nodes`, and the `dataSubnetIP` that it is listed under. The pod may take that with it. */
export type DataAddresses = ReadonlyMap<string, string>;

export interface Published extends ListWithHistory {
  /** Whether its ConfigMap does. */
  readonly exists: boolean;
  readonly byAddress: ReadonlyMap<string, readonly Entry[]>;
  readonly dataAddresses: DataAddresses;
  readonly namedBy: NamedBy;
}

const DATA_ADDRESSES = 'flotilla.io/data-addresses';
/** Of one item of a list in YAML. A real one takes about 60. */
const MAX_ITEM_BYTES = 4096;
const MAX_MISTAKES = 100;
/** More machines than a ConfigMap has room for. */
const MAX_ITEMS = 50_000;

const storedEntry = z.object({
  ipAddress: z.string().min(1),
  hostname: z.string().min(1),
  asn: z.unknown().optional(),
});
const storedList = z.array(z.unknown()).max(MAX_ITEMS).catch([]);
const storedAddresses = z.record(z.string(), z.string()).catch({});

/** Of feeds with the same content, the first that has its file counts. */
export function readPublished(resource: Obj, feeds: readonly Feed[], context: Context): Published {
  const stored = feeds.flatMap((feed) => {
    const configMap = context.getOwn(ConfigMap, feedName(resource, feed));
    return configMap ? { text: configMap.data?.[feed.key()], ...configMap.metadata } : [];
  });
  const first = stored.find((one) => one.text !== undefined);
  const { text = '[]', annotations } = first ?? {};
  const entries = itemsOf(text).flatMap(entryOf);
  return {
    exists: stored.length > 0,
    entries,
    byAddress: Map.groupBy(entries, ({ ipAddress }) => ipAddress),
    byHostname: Map.groupBy(entries, ({ hostname }) => hostname),
    dataAddresses: new Map(Object.entries(storedAddresses.parse(parseJson(annotations?.[DATA_ADDRESSES] ?? '{}')))),
    namedBy: readNamedBy(annotations),
    history: readHistory(entries.length > 0 ? first : undefined, context),
  };
}

export function dataAddressesAnnotation(addresses: DataAddresses): Labels {
  if (addresses.size === 0) return {};
  return { [DATA_ADDRESSES]: JSON.stringify(Object.fromEntries([...addresses].sort())) };
}

function entryOf(item: unknown): Entry[] {
  const entry = storedEntry.safeParse(item).data;
  return entry ? [{ ipAddress: entry.ipAddress, hostname: entry.hostname, asn: numberOf(entry.asn) }] : [];
}

/**
 * Our own files are JSON. Those of the Go operator take the slow way, with every scalar read as text, and one item at a
 * time: the YAML parser can need over a hundred times the size of its input.
 */
function itemsOf(text: string): unknown[] {
  const json = parseJson(text);
  if (json !== undefined) return storedList.parse(json);
  const items: unknown[] = [];
  let mistakes = 0;
  for (const item of text.split(/^(?=- )/m)) {
    if (!item.includes('ipAddress')) continue;
    try {
      const [document] = readYaml(item, { file: 'node list', scalars: 'text', maxBytes: MAX_ITEM_BYTES });
      items.push(...storedList.parse(document?.value));
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      if (++mistakes > MAX_MISTAKES) break;
    }
  }
  return items;
}
