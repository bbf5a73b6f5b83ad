// What one release stored in one installation. A fixture is JSON Lines: a header, then one etcd entry on each line.
// Its keys and passwords were generated for it, and protect nothing.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isObj } from '@flotilla/kube-client';
import * as z from 'zod';
import type { AnyObj, Cluster } from '../harness/index.ts';
import type { CloudUser } from '../../tools/local/openstack.ts';
import { put } from './etcd.ts';

const FOLDER = join(import.meta.dirname, 'fixtures');

const Header = z.object({
  recordedAt: z.iso.datetime(),
  /** The OpenStack user of the recording, and its public keys in Nova by name. */
  cloud: z.object({ userId: z.string(), cloudsYaml: z.string(), keys: z.record(z.string(), z.string()) }).optional(),
});
const Entry = z.object({ key: z.string(), object: z.custom<AnyObj>(isObj) });

export type Fixture = z.infer<typeof Header> & { readonly entries: readonly z.infer<typeof Entry>[] };

const pathOf = (release: string, installation: string): string => join(FOLDER, release, `${installation}.jsonl`);

export const recordedReleases = (): string[] => readdirSync(FOLDER);

export const isRecorded = (release: string, installation: string): boolean => existsSync(pathOf(release, installation));

export function entryOf(key: string, json: string): z.infer<typeof Entry> {
  return { key, object: Entry.shape.object.parse(JSON.parse(json)) };
}

export function writeFixture(release: string, installation: string, { entries, ...header }: Fixture): void {
  const path = pathOf(release, installation);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, [header, ...entries].map((line) => `${JSON.stringify(line)}\n`).join(''));
}

export function readFixture(release: string, installation: string): Fixture {
  const lines = readFileSync(pathOf(release, installation), 'utf8').trim().split('\n');
  const [header, ...entries] = lines.map((line): unknown => JSON.parse(line));
  return { ...Header.parse(header), entries: z.array(Entry).parse(entries) };
}

/** One login under both of the names that the examples give their cloud. */
export function cloudsYamlOf(user: CloudUser): string {
  return `${user.cloudsYaml().replace('openstack:', 'openstack: &cloud')}  production: *cloud\n`;
}

/** Stores every object as it was, with its uid, owners, managedFields and status, and returns those objects. */
export async function restore(cluster: Cluster, fixture: Fixture, user?: CloudUser): Promise<AnyObj[]> {
  const entries = user ? await moveToUser(fixture, user) : fixture.entries;
  for (const namespace of new Set(entries.flatMap(({ object }) => object.metadata.namespace ?? [])))
    await cluster.createNamespace(namespace);
  // Owners first, or the garbage collector would take their dependents.
  const owners = ({ metadata }: AnyObj): number => metadata.ownerReferences?.length ?? 0;
  for (const { key, object } of entries.toSorted((a, b) => owners(a.object) - owners(b.object)))
    await put(cluster, key, object);
  return entries.map(({ object }) => object);
}

/** Keystone chooses a user's id, so a new user takes the recorded one's place, in Nova and in the objects. */
async function moveToUser({ cloud, entries }: Fixture, user: CloudUser): Promise<Fixture['entries']> {
  if (!cloud) return entries;
  for (const [name, publicKey] of Object.entries(cloud.keys)) await user.importKey(name, publicKey);
  const moved = (json: string): string =>
    json.replaceAll(cloud.userId, user.id).replaceAll(btoa(cloud.cloudsYaml), btoa(cloudsYamlOf(user)));
  return entries.map(({ key, object }) => entryOf(key, moved(JSON.stringify(object))));
}
