// A small Contrail cluster for the plan's table tests.
import { issueCa, type KeyPair } from '@flotilla/pki';
import { secretData, type Kind, type Obj } from '@flotilla/runtime';
import { ConfigMap, Secret } from '@flotilla/runtime/kinds';
import { runPlan, type TestOutcome } from '@flotilla/runtime/testing';
import * as z from 'zod';
import { API_VERSION } from './api.ts';
import { provisionManagers } from './controller.ts';
import { DEFAULT_INIT_IMAGE } from './init-image.ts';
import { Cassandra, Config, Control, CustomResourceDefinition, Keystone, Manager, Vrouter } from './kinds.ts';

export const NOW = new Date('2030-01-01T00:00:00Z');
export const day = (count: number): Date => new Date(NOW.getTime() + count * 864e5);

const namespace = 'sdn';
export const KINDS: readonly Kind[] = [Config, Control, Vrouter, Cassandra, Keystone, Manager];

type Meta = Partial<Obj['metadata']>;
const meta = (name: string, more?: Meta): Obj['metadata'] => ({ name, namespace, ...more });

export const contrail = (kind: string, name: string, body: object = {}, more?: Meta): Obj => ({
  apiVersion: API_VERSION,
  kind,
  metadata: meta(name, { uid: `${name}-uid`, ...more }),
  ...body,
});

export const inCluster = (cluster: string): Meta => ({ labels: { contrail_cluster: cluster } });

export function resource(service: object = {}, common?: object, more?: Meta): Obj {
  const serviceConfiguration = { containers: { provisioner: { image: 'provisioner:1' } }, ...service };
  const spec = { commonConfiguration: common, serviceConfiguration };
  return contrail('ProvisionManager', 'prov', { spec }, { ...inCluster('east'), ...more });
}

export const LIST_FORM = { containers: [{ name: 'provisioner', image: 'provisioner:2' }] };

export function lead(serviceConfiguration: object = {}, status: object = {}): Obj {
  const body = { spec: { serviceConfiguration }, status: { active: true, nodes: { api: '10.0.0.1' }, ...status } };
  return contrail('Config', 'config', body, inCluster('east'));
}

export const pod = (name: string, body: object = {}, more?: Meta): Obj => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: meta(name, more),
  ...body,
});

export const namedPod = (name: string, hostname: string): Obj => pod(name, {}, { annotations: { hostname } });

export function ownPod(name: string, podIP?: string, spec: object = {}, phase = 'Pending', more?: Meta): Obj {
  const labels = { contrail_manager: 'provisionmanager', provisionmanager: 'prov' };
  return pod(name, { spec, status: { podIP, phase } }, { labels, ...more });
}

export const secret = (name: string, texts: Record<string, string>): Secret =>
  Secret.of({ metadata: meta(name), data: secretData(texts) });
export const configMap = (name: string, data: Record<string, string>): ConfigMap =>
  ConfigMap.of({ metadata: meta(name), data });

export const newCa = (days = 7300): Promise<KeyPair> =>
  issueCa({ commonName: 'contrail', notBefore: day(-400), notAfter: day(days) });
export const bundle = (pem: string): Obj => configMap('csr-signer-ca', { 'ca-bundle.crt': pem });
export const caSecret = ({ certificate, key }: KeyPair): Obj =>
  secret('contrail-ca-certificate', { 'ca-bundle.crt': certificate, 'ca-priv-key.pem': key });

/** As the API server would hold a child. */
export function stored<T extends Obj>(child: T): T {
  const owner = { apiVersion: API_VERSION, kind: 'ProvisionManager', name: 'prov', uid: 'prov-uid', controller: true };
  return { ...child, metadata: { ...child.metadata, generation: 1, ownerReferences: [owner] } };
}

export const storedChildren = (outcome: TestOutcome): Obj[] => outcome.objects.map(stored);

export function definitionOf({ plural }: Kind, more?: Meta): Obj {
  return CustomResourceDefinition.of({ metadata: { name: `${plural}.contrail.juniper.net`, ...more } });
}

interface Options {
  readonly of?: Obj;
  readonly initImage?: string;
  readonly now?: Date;
  readonly serves?: readonly Kind[];
  readonly definitions?: readonly Obj[];
}

export function plan(objects: readonly Obj[], options: Options = {}): Promise<TestOutcome> {
  const { of = resource(), now = NOW, serves = KINDS, initImage = DEFAULT_INIT_IMAGE } = options;
  const definitions = options.definitions ?? serves.map((kind) => definitionOf(kind));
  const podOfLead = namedPod('api', 'controller');
  return runPlan(provisionManagers(initImage), of, { objects: [podOfLead, ...objects, ...definitions], serves, now });
}

/** The resource with the annotation that an outcome asks for. */
export function approving({ status }: TestOutcome, of: Obj = resource()): Obj {
  const token = /flotilla\.io\/approve=([\w-]+)/.exec(JSON.stringify(status))?.[1];
  if (!token) throw new Error('No approval is asked for');
  const annotations = { ...of.metadata.annotations, 'flotilla.io/approve': token };
  return { ...of, metadata: { ...of.metadata, annotations } };
}

/** The resource with the annotations that an outcome patches onto it. */
export function patched({ children = [] }: TestOutcome, of: Obj): Obj {
  const patch = z.object({ metadata: z.object({ annotations: z.record(z.string(), z.string()) }) });
  const added = children.flatMap((child) => ('patch' in child ? (patch.safeParse(child.merge).data ?? []) : []));
  const annotations = { ...of.metadata.annotations, ...added[0]?.metadata.annotations };
  return { ...of, metadata: { ...of.metadata, annotations } };
}

/** The pods that get the label `status: ready`. */
export function released({ children = [] }: TestOutcome): string[] {
  return children.flatMap((child) =>
    'patch' in child && child.patch.kind === 'Pod' ? [child.patch.metadata.name] : [],
  );
}

/** But for the rollout, which no table test finishes. */
export function complaints({ problems = [] }: TestOutcome): string[] {
  const lasting = problems.filter(({ state }) => state !== 'reconciling');
  return [...new Set(lasting.map(({ reason, message }) => `${reason}: ${message}`))];
}
