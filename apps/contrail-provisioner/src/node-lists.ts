// The five ConfigMaps that list the machines of the SDN.
import { stalled } from '@flotilla/runtime';
import type { Child, Context, Kind, Labels, Obj, ObjectOf, Problem } from '@flotilla/runtime';
import { ConfigMap } from '@flotilla/runtime/kinds';
import { countOf, type Entry } from './entry.ts';
import { configMapChild, yamlSequence } from './files.ts';
import type { History } from './first-release.ts';
import { decideCreation, decideUpdate, peerTitles, type Source } from './holds.ts';
import { hostnameOf } from './hostnames.ts';
import { Cassandra, Config, Control, Vrouter, type Peer, type Pod } from './kinds.ts';
import { historyAnnotation } from './list-history.ts';
import { dataAddresses, machines, type Item } from './machines.ts';
import { namedByAnnotation, peerId } from './named-by.ts';
import { feedName, FEEDS, type Feed } from './names.ts';
import { nodesOf, peersOf } from './peers.ts';
import { dataAddressesAnnotation, readPublished } from './published.ts';
import { numberOf, textOf } from './values.ts';

export interface NodeLists {
  readonly children: readonly Child[];
  /** Why a list cannot be written. */
  readonly problems: readonly Problem[];
  /** Each list that waits for approval, with the cause. */
  readonly heldLists: readonly string[];
  /** The peers that have not said which machines they have. */
  readonly doubts: readonly string[];
  readonly peers: readonly string[];
  /** How many machines each list has, by the kind of its peers. A list that is not written is left out. */
  readonly counts: Readonly<Record<string, number>>;
  readonly areEmpty: boolean;
  /** False while one is missing and is not made again. A new pod cannot mount it until then. */
  readonly areComplete: boolean;
}

interface Inputs {
  readonly resource: Obj;
  readonly pods: readonly Pod[];
  readonly history: History;
}

const MAX_CONFIG_MAP_BYTES = 1024 * 1024;
const DEFAULT_ASN = 64512;

export function nodeLists(inputs: Inputs, context: Context): NodeLists {
  const sources = sourcesOf(inputs, context);
  const lists = sources.map((source) => nodeList(source, inputs, context));
  const files = lists.flatMap((list) => list.files);
  return {
    children: files.map(({ child }) => child),
    problems: files.flatMap(({ problem }) => problem ?? []),
    heldLists: lists.flatMap(({ heldLists }) => heldLists),
    doubts: sources.flatMap(({ doubt }) => doubt ?? []),
    peers: sources.flatMap(peerTitles),
    counts: Object.fromEntries(lists.flatMap(({ kind, entries }) => (entries ? [[kind, countOf(entries)]] : []))),
    areEmpty: lists.every(({ entries }) => !entries?.length),
    areComplete: lists.every(({ entries }) => entries),
  };
}

interface File {
  readonly child: Child;
  readonly problem?: Problem;
}

interface NodeList {
  readonly kind: string;
  readonly entries: readonly Entry[] | undefined;
  readonly heldLists: readonly string[];
  readonly files: readonly File[];
}

function nodeList(source: Source, { resource, history }: Inputs, context: Context): NodeList {
  const published = readPublished(resource, source.feeds, context);
  const found = machines(source.items, published);
  const decision = published.exists
    ? decideUpdate(source, found, published, context)
    : decideCreation(source, found, history, context);
  const { entries, dropped = [], hold } = decision;
  const heldLists = hold ? source.feeds.map((feed) => `${feed.key()}: ${hold}`) : [];
  const list = { kind: source.kind.kind, entries, heldLists };
  if (!entries) return { ...list, files: [] };

  // On the list's own ConfigMap, so that one write stores both, and a backup has both or neither.
  const annotations = {
    ...dataAddressesAnnotation(dataAddresses(source.items, entries, published)),
    ...namedByAnnotation(entries, found.namedBy, published.namedBy),
    ...historyAnnotation({ entries, dropped, renamed: found.renamed }, published, context.now),
  };
  return { ...list, files: filesOf(resource, source, entries, annotations) };
}

function sourcesOf({ resource, pods }: Inputs, context: Context): Source[] {
  const podsByName = new Map(pods.map((pod) => [pod.metadata.name, pod]));
  function sourceOf<T extends Peer>(
    kind: Kind<T>,
    feeds: Feed[],
    extras?: (peer: T, pod?: Pod) => Partial<Item>,
  ): Source {
    const peers = peersOf(kind, resource, context).map((peer) => ({ peer, nodes: nodesOf(peer) }));
    const items = peers.flatMap(({ peer, nodes }) =>
      nodes.map(({ podName, address }) => {
        const pod = podsByName.get(podName);
        return { peer: peerId(peer), address, ...hostnameOf(pod, context), ...extras?.(peer, pod) };
      }),
    );
    const silent = peers.find(({ nodes }) => nodes.length === 0)?.peer;
    const doubt = silent && `${kind.kind} ${silent.metadata.name} names no pods in status.nodes`;
    return { kind, feeds, items, doubt, peers: peers.map(({ peer }) => peer) };
  }
  return [
    sourceOf(Control, [FEEDS.control], controlExtras),
    sourceOf(Config, [FEEDS.config, FEEDS.analytics]),
    sourceOf(Vrouter, [FEEDS.vrouter]),
    sourceOf(Cassandra, [FEEDS.database]),
  ];
}

function controlExtras({ spec, status }: ObjectOf<typeof Control>, pod?: Pod): Partial<Item> {
  return {
    asn: numberOf(status?.ports?.asnNumber) ?? numberOf(spec?.serviceConfiguration?.asnNumber) ?? DEFAULT_ASN,
    dataAddress: textOf(pod?.metadata.annotations?.dataSubnetIP),
  };
}

function filesOf(resource: Obj, { feeds }: Source, entries: readonly Entry[], annotations: Labels): File[] {
  const text = yamlSequence(entries);
  const bytes = Buffer.byteLength(text);
  return feeds.map((feed) => {
    if (bytes <= MAX_CONFIG_MAP_BYTES)
      return { child: { ...configMapChild(resource, feed, { [feed.key()]: text }, annotations), suitsOriginal: true } };
    const name = feedName(resource, feed);
    const message = `ConfigMap ${name} stays as it is: its ${entries.length} machines need ${bytes} bytes, over the limit of 1 MiB`;
    return { child: { keep: ConfigMap, name }, problem: stalled('ListTooLarge', message) };
  });
}
