// What the table tests share.
import type { Kind, Obj } from '@flotilla/runtime';
import { ConfigMap, Deployment } from '@flotilla/runtime/kinds';
import { runPlan, type PlanOptions, type TestOutcome } from '@flotilla/runtime/testing';
import { parse } from 'yaml';
import type * as z from 'zod';
import { consoleController } from './controller.ts';
import { flags } from './flags.ts';
import { ConsolePlugin, SecurityContextConstraints } from './kinds.ts';
import type { Mode } from './stored.ts';

const IDENTITY = { apiVersion: 'flows.netobserv.io/v1beta2', kind: 'FlowCollector' };

export const OPENSHIFT: Kind[] = [ConsolePlugin, SecurityContextConstraints];

/** The metadata of what the NetObserv operator makes. */
export const ORIGINALS = {
  labels: { 'netobserv-managed': 'true' },
  ownerReferences: [{ ...IDENTITY, name: 'cluster', uid: 'uid-1', controller: true }],
};

/** The metadata of what this operator makes. */
export const OURS = {
  ...ORIGINALS,
  annotations: { 'flotilla.io/owner': 'FlowCollector/cluster', 'flotilla.io/access': 'restricted' },
};

interface Setting extends PlanOptions {
  readonly flags?: z.input<typeof flags>;
  readonly status?: object;
  readonly annotations?: Record<string, string>;
}

export function planFor(spec: object, { status, annotations, ...setting }: Setting = {}): Promise<TestOutcome> {
  const metadata = { name: 'cluster', uid: 'uid-1', generation: 1, annotations };
  return runPlan(consoleController(flags.parse(setting.flags ?? {})), { ...IDENTITY, metadata, spec, status }, setting);
}

/** config.yaml, read by the backend's rules. */
export async function configFor(spec: object, setting?: Setting): Promise<unknown> {
  const outcome = await planFor(spec, setting);
  const text = outcome.find(ConfigMap, 'console-plugin-config')?.data?.['config.yaml'];
  if (text === undefined) throw new Error(`No config.yaml: ${JSON.stringify(outcome.problems)}`);
  return parse(text, { version: '1.1' });
}

export function object(
  { apiVersion, kind, namespaced }: Kind,
  path: string,
  body: object = {},
  metadata: object = {},
): Obj {
  const [name = '', namespace = 'netobserv'] = path.split('/').reverse();
  return { apiVersion, kind, metadata: { name, ...(namespaced && { namespace }), ...metadata }, ...body };
}

export function deploymentWith(status: object, spec: object = {}): Obj {
  const counts = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  const body = {
    spec: { replicas: 1, selector: { matchLabels: { app: 'netobserv-plugin' } }, template: {}, ...spec },
    status: { ...counts, conditions: [{ type: 'Available', status: 'True' }], ...status },
  };
  return object(Deployment, 'netobserv-plugin', body, { ...OURS, generation: 1 });
}

/** The objects that a plan applies, as they would be stored. */
export function stored({ objects }: TestOutcome): Obj[] {
  return objects.map(({ metadata, ...body }) => {
    const annotations = { ...metadata.annotations, 'flotilla.io/owner': 'FlowCollector/cluster' };
    return { ...body, metadata: { ...metadata, annotations, ownerReferences: ORIGINALS.ownerReferences } };
  });
}

/** The Deployment and the ConfigMap of a console that NetObserv runs. */
export function originalConsole(mode: Mode, image = 'old', rest = ''): Obj[] {
  const volumes = mode === 'plugin' ? [{ name: 'cert', secret: { secretName: 'netobserv-plugin-cert' } }] : [];
  const template = { spec: { containers: [{ name: 'netobserv-plugin', image }], volumes } };
  const access = mode === 'plugin' ? 'certPath: /var/serving-cert/tls.crt' : 'authCheck: none';
  const data = { 'config.yaml': `server:\n  port: 9001\n  ${access}\n${rest}` };
  return [
    object(Deployment, 'netobserv-plugin', { spec: { selector: {}, template } }, ORIGINALS),
    object(ConfigMap, 'console-plugin-config', { data }, ORIGINALS),
  ];
}

/** The children of one sort, each as `Kind name`. */
export function named({ children = [] }: TestOutcome, sort: 'apply' | 'held' | 'remove'): string[] {
  return children.flatMap((child) => {
    if ('remove' in child) return sort === 'remove' ? [`${child.remove.kind} ${child.name}`] : [];
    if (!('apply' in child) || sort !== (child.heldBy?.length ? 'held' : 'apply')) return [];
    return [`${child.apply.kind} ${child.apply.metadata.name}`];
  });
}
