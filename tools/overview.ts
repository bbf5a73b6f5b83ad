import { isRecord } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import * as z from 'zod';
import type { KindName } from '../test/harness/api.ts';
import type { AnyObj, Cluster } from '../test/harness/index.ts';

const Condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string().default(''),
  message: z.string().default(''),
});
type Condition = z.infer<typeof Condition>;

export interface Overview {
  readonly resource: Obj;
  readonly conditions: readonly Condition[];
  readonly children: readonly Obj[];
}

const Groups = z.object({ groups: z.array(z.object({ preferredVersion: z.object({ groupVersion: z.string() }) })) });
const Resources = z.object({ resources: z.array(z.object({ kind: z.string(), verbs: z.array(z.string()) })) });

/** Each resource of these kinds, with its conditions and what it owns. */
export async function survey(cluster: Cluster, kinds: readonly KindName[]): Promise<Overview[]> {
  const objects = await everything(cluster);
  return kinds
    .flatMap(({ apiVersion, kind }) => objects.filter((each) => each.apiVersion === apiVersion && each.kind === kind))
    .map((resource) => ({
      resource,
      conditions: conditionsOf(resource),
      children: objects.filter((each) =>
        each.metadata.ownerReferences?.some(({ uid }) => uid === resource.metadata.uid),
      ),
    }));
}

export function describe({ resource, conditions, children }: Overview): string {
  const { kind, metadata } = resource;
  const shown = conditions.filter(({ type, status }) => type === 'Ready' || status === 'True');
  const lines = shown.map(({ type, status, reason, message }, index) =>
    shown.findIndex((other) => other.message === message) < index
      ? `  ${type}=${status} ${reason}`
      : `  ${type}=${status} ${reason}${message && `: ${message}`}`,
  );
  const tree = children.map((child, index) => {
    const elsewhere = child.metadata.namespace !== metadata.namespace && child.metadata.namespace !== undefined;
    const name = elsewhere ? `${child.metadata.namespace}/${child.metadata.name}` : child.metadata.name;
    return `  ${index === children.length - 1 ? '└─' : '├─'} ${child.kind} ${name}`;
  });
  return [`${kind} ${metadata.namespace ? `${metadata.namespace}/` : ''}${metadata.name}`, ...lines, ...tree].join(
    '\n',
  );
}

/** Entries with no `status`, such as an Interconnect's history, are left out. */
function conditionsOf({ status }: AnyObj): Condition[] {
  const entries = z.array(z.unknown()).safeParse(isRecord(status) ? status.conditions : []).data ?? [];
  return entries.flatMap((entry) => Condition.safeParse(entry).data ?? []);
}

async function everything(cluster: Cluster): Promise<AnyObj[]> {
  const { groups } = Groups.parse(await cluster.api.request('GET', '/apis'));
  const apiVersions = ['v1', ...groups.map((group) => group.preferredVersion.groupVersion)];
  const lists = apiVersions.map(async (apiVersion) => {
    const path = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const { resources } = Resources.parse(await cluster.api.request('GET', path));
    // What cannot be watched is computed, not stored: nobody owns it.
    const stored = resources.filter(({ verbs }) => verbs.includes('watch'));
    return Promise.all(stored.map(({ kind }) => cluster.list({ apiVersion, kind }, { allNamespaces: true })));
  });
  return (await Promise.all(lists)).flat(2);
}
