// Everything that a ProvisionManager should have, and the order in which it may be written.
import { workloadProblems, type Applied, type Child, type Context, type Problem } from '@flotilla/runtime';
import type { StatefulSet } from '@flotilla/runtime/kinds';
import { leftovers } from './adoption.ts';
import type { ProvisionManager } from './api.ts';
import { readTrust } from './authority.ts';
import { certificates } from './certificates.ts';
import { apiServerFiles, outsideAddresses, type ConfigApi } from './config-api.ts';
import type { Containers } from './containers.ts';
import { configMapChild } from './files.ts';
import { historyOf, noteRelease } from './first-release.ts';
import { globalVrouterFile } from './global-vrouter.ts';
import { addressProblems, identities, isOutdated, release, type OwnPod } from './handshake.ts';
import { initImageOf } from './init-image.ts';
import { provisionerOf } from './image.ts';
import { keystoneFiles } from './keystone.ts';
import type { Pod } from './kinds.ts';
import { FEEDS } from './names.ts';
import { nodeLists } from './node-lists.ts';
import type { PodSettings } from './pod-settings.ts';
import { podTemplate } from './pod-template.ts';
import { missingForNewPods } from './replacement.ts';
import { startGate } from './start-gate.ts';
import { isUp, awaitsAdoption, replacesPods, statefulSet, versionOf } from './stateful-set.ts';

export interface Inputs {
  readonly resource: ProvisionManager;
  readonly containers: Containers;
  /** The operator's flag. */
  readonly initImage: string;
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
  const wanted = workloadOf(inputs, globalVrouter.text);
  const isReplacing = stored !== undefined && replacesPods(stored, wanted);
  const start = { ...inputs, history, isUnchanged: stored !== undefined && !isReplacing };
  const gate = startGate(start, lists, addresses.length > 0, context);
  const isHeld = gate.workload.length > 0;

  const readAtStart = [{ ...keystone.child, heldBy: gate.api }, ...(isHeld ? [] : globalVrouter.children)];
  const apiServer = { ...apiServerFiles(resource, api, ips), heldBy: gate.api };
  const files = [...lists.children, apiServer, tls.child, ...readAtStart];

  const unwritten = [...lists.problems, ...keystone.problems];
  const version = versionOf(history.released ? (stored ?? wanted) : wanted);
  const admitted = gate.admitsPods && unwritten.length === 0 ? provisioners : [];
  const released = admitted.filter((pod) => tls.certified.has(pod.ip) && !isOutdated(pod, version));
  const asked = { outsideApi: outsideAddresses(resource), provisioner: provisionerOf(inputs.containers) };
  const present = { ...lists, started: isHeld ? undefined : asked, holdsLists: lists.heldLists.length > 0, lacksPods };
  const note = noteRelease(resource, history, present, lists.children);

  const isGuarded = isReplacing && (awaitsAdoption(stored) || (isUp(stored, provisioners) && settings.replicas > 0));
  const lacking = isGuarded ? [...unwritten, ...missingForNewPods({ stored, wanted, trust, lists }, context)] : [];
  const workload: Applied = {
    apply: wanted,
    after: isGuarded ? [...readAtStart, tls.child] : readAtStart,
    heldBy: [...lacking, ...gate.workload],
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

function workloadOf(inputs: Inputs, globalVrouter: string | undefined): StatefulSet {
  const { resource, containers, settings, stored } = inputs;
  const { image, annotations } = initImageOf(containers.init.image, inputs.initImage, stored);
  const template = podTemplate(resource, containers, image, settings);
  return statefulSet(resource, { replicas: settings.replicas, template, globalVrouter, annotations }, stored);
}

function globalVrouterOf({ resource, containers }: Inputs): { text?: string; children: readonly Applied[] } {
  if (containers.form === 'map') return { children: [] };
  const text = globalVrouterFile(resource.spec.serviceConfiguration.globalVrouterConfiguration);
  return { text, children: [configMapChild(resource, FEEDS.globalVrouter, { [FEEDS.globalVrouter.key()]: text })] };
}
