// The API server gives every new object a new uid, and uids salt the digests in pod templates. So stored state is
// read from and written to the test cluster's etcd, through etcd's JSON gateway.
import * as z from 'zod';
import type { Cluster } from '../harness/index.ts';

/** What the control plane keeps for itself, or makes again. */
const NOT_RECORDED =
  /^\/registry\/(events|leases|masterleases|ranges|ipaddresses|namespaces|apiextensions\.k8s\.io|apiregistration\.k8s\.io)\/|^\/registry\/serviceaccounts\/[^/]+\/default$/;

const Range = z.object({ kvs: z.array(z.object({ key: z.string(), value: z.string() })) });

const encode = (text: string): string => Buffer.from(text).toString('base64');
const decode = (base64: string): string => Buffer.from(base64, 'base64').toString();

async function call({ controlPlane }: Cluster, method: string, body: object): Promise<unknown> {
  const reply = await fetch(`${controlPlane.etcd}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`etcd refused ${method}: ${await reply.text()}`);
  return reply.json();
}

/** The stored objects by key. They are JSON only if the API server was started with that `--storage-media-type`. */
export async function readAll(cluster: Cluster): Promise<Map<string, string>> {
  const reply = await call(cluster, 'range', { key: encode('/registry/'), range_end: encode('/registry0') });
  const entries = Range.parse(reply).kvs.map(({ key, value }) => [decode(key), decode(value)] as const);
  return new Map(entries.filter(([key]) => !NOT_RECORDED.test(key)));
}

/** The API server reads JSON whatever format it writes. */
export async function put(cluster: Cluster, key: string, object: object): Promise<void> {
  await call(cluster, 'put', { key: encode(key), value: encode(JSON.stringify(object)) });
}

/** Removes every object whose key is not in `baseline`, whatever its finalizers. */
export async function resetTo(cluster: Cluster, baseline: ReadonlySet<string>): Promise<void> {
  for (const key of (await readAll(cluster)).keys()) {
    if (!baseline.has(key)) await call(cluster, 'deleterange', { key: encode(key) });
  }
}
