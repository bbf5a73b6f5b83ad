// The five ConfigMaps that list the machines of the SDN.
import { stalled, type Child, type Context, type Kind, type Obj, type ObjectOf, type Problem } from '@flotilla/runtime';
import { ConfigMap } from '@flotilla/runtime/kinds';
import { configMapChild, yamlSequence } from './files.ts';
import type { History } from './first-release.ts';
import { decide, type Source } from './holds.ts';
import { hostnameOf } from './hostnames.ts';
import { Cassandra, Config, Control, Vrouter, type Peer, type Pod } from './kinds.ts';
import { dataAddresses, type Item } from './machines.ts';
import { feedName, FEEDS, type Feed } from './names.ts';
import { nodesOf, peersOf } from './peers.ts';
import { annotationsFor, readPublished, type Entry, type Published } from './published.ts';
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
  const { resource } = inputs;
  const sources = sourcesOf(inputs, context);
  const lists = sources.map((source) => {
    const published = readPublished(resource, source.feeds, context);
    const { entries, hold } = decide(source, published, inputs.history, context);
    return {
      entries,
      heldLists: hold ? source.feeds.map((feed) => `${feed.key()}: ${hold}`) : [],
      files: entries ? filesOf(resource, source, entries, published) : [],
    };
  });
  const files = lists.flatMap((list) => list.files);
  return {
    children: files.map(({ child }) => child),
    problems: files.flatMap(({ problem }) => problem ?? []),
    heldLists: lists.flatMap(({ heldLists }) => heldLists),
    doubts: sources.flatMap(({ doubt }) => doubt ?? []),
    peers: sources.flatMap(({ peers }) => peers),
    areEmpty: lists.every(({ entries }) => !entries?.length),
    areComplete: lists.every(({ entries }) => entries),
  };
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
        return { address, ...hostnameOf(pod, context), ...extras?.(peer, pod) };
      }),
    );
    const silent = peers.find(({ nodes }) => nodes.length === 0)?.peer;
    const doubt = silent && `${kind.kind} ${silent.metadata.name} names no pods in status.nodes`;
    return { kind, feeds, items, doubt, peers: peers.map(({ peer }) => `${kind.kind}/${peer.metadata.name}`) };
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

function filesOf(
  resource: Obj,
  { feeds, items }: Source,
  entries: readonly Entry[],
  published: Published,
): { readonly child: Child; readonly problem?: Problem }[] {
  const text = yamlSequence(entries);
  const bytes = Buffer.byteLength(text);
  const annotations = annotationsFor(dataAddresses(items, entries, published));
  return feeds.map((feed) => {
    if (bytes <= MAX_CONFIG_MAP_BYTES)
      return { child: configMapChild(resource, feed, { [feed.key()]: text }, annotations) };
    const name = feedName(resource, feed);
    const message = `ConfigMap ${name} stays as it is: its ${entries.length} machines need ${bytes} bytes, over the limit of 1 MiB`;
    return { child: { keep: ConfigMap, name }, problem: stalled('ListTooLarge', message) };
  });
}
