// Everything that a ProvisionManager should have, and the order in which it may be written.
import {
  isProblem,
  reconciling,
  workloadProblems,
  type Applied,
  type Child,
  type Context,
  type Problem,
} from '@flotilla/runtime';
import type { StatefulSet } from '@flotilla/runtime/kinds';
import { leftovers } from './adoption.ts';
import type { ProvisionManager } from './api.ts';
import { readSigner, readTrust } from './authority.ts';
import { certificates } from './certificates.ts';
import { apiServerFiles, type ConfigApi } from './config-api.ts';
import type { Containers } from './containers.ts';
import { configMapChild } from './files.ts';
import { historyOf, mayRelease, noteRelease } from './first-release.ts';
import { globalVrouterFile } from './global-vrouter.ts';
import { addressProblems, identities, release, type OwnPod } from './handshake.ts';
import { keystoneFiles } from './keystone.ts';
import type { Pod } from './kinds.ts';
import { FEEDS } from './names.ts';
import { nodeLists } from './node-lists.ts';
import type { PodSettings } from './pod-settings.ts';
import { podTemplate } from './pod-template.ts';
import { awaitsAdoption, statefulSet } from './stateful-set.ts';

export interface Inputs {
  readonly resource: ProvisionManager;
  readonly containers: Containers;
  readonly settings: PodSettings;
  readonly api: ConfigApi;
  /** All in the namespace. */
  readonly pods: readonly Pod[];
  readonly provisioners: readonly OwnPod[];
  readonly stored: StatefulSet | undefined;
}

export interface Provisioning {
  readonly children: readonly Child[];
  readonly problems: readonly Problem[];
  readonly heldLists: readonly string[];
}

export function provision(inputs: Inputs, context: Context): Provisioning {
  const { resource, api, provisioners, settings, stored } = inputs;
  const addresses = identities(provisioners);
  const ips = addresses.map(({ ip }) => ip);
  const trust = readTrust(context);

  const history = historyOf(resource, provisioners, stored);
  const lacksPods = provisioners.length < settings.replicas;
  const lists = nodeLists({ resource, pods: inputs.pods, history }, context);
  const keystone = keystoneFiles(resource, api, ips, context);
  // After a restore, the pods that stored keys belong to may be yet to come.
  const awaitsPods = lacksPods && (history.restored || !history.note);
  const tls = certificates(resource, addresses, { trust, awaitsPods }, context);
  const globalVrouter = globalVrouterOf(inputs);
  const readAtStart = [keystone.child, ...globalVrouter.children];
  const files = [...lists.children, apiServerFiles(resource, api, ips), tls.child, ...readAtStart];

  const unwritten = [...lists.problems, ...keystone.problems];
  const mayStart = addresses.length > 0 && mayRelease(history, lists, context) && unwritten.length === 0;
  const released = provisioners.filter(({ ip }) => mayStart && tls.certified.has(ip));
  const present = { peers: lists.peers, holdsLists: lists.heldLists.length > 0, lacksPods };
  const note = noteRelease(resource, history, present, lists.children);

  // Adoption replaces the pods, so it waits until a new pod could get its files and a certificate.
  const isAdopting = stored !== undefined && awaitsAdoption(stored);
  const noList = !lists.areComplete && reconciling('Progressing', 'The take-over waits for every node list');
  const heldBy = isAdopting ? [...unwritten, readSigner(trust, context), noList].filter(isProblem) : [];
  const template = podTemplate(resource, inputs.containers, settings);
  const workload: Applied = {
    apply: statefulSet(resource, { replicas: settings.replicas, template, globalVrouter: globalVrouter.text }, stored),
    after: isAdopting ? [...readAtStart, tls.child] : readAtStart,
    heldBy,
  };

  return {
    children: [
      ...files,
      workload,
      ...leftovers(resource, workload),
      ...released.map((pod) => release(pod, files)),
      ...note,
    ],
    problems: [...unwritten, ...tls.problems, ...addressProblems(provisioners), ...workloadProblems(stored, context)],
    heldLists: lists.heldLists,
  };
}

function globalVrouterOf({ resource, containers }: Inputs): { text?: string; children: readonly Applied[] } {
  if (containers.form === 'map') return { children: [] };
  const text = globalVrouterFile(resource.spec.serviceConfiguration.globalVrouterConfiguration);
  return { text, children: [configMapChild(resource, FEEDS.globalVrouter, { [FEEDS.globalVrouter.key()]: text })] };
}
