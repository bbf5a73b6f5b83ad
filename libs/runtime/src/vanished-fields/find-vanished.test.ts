import { danglingFields } from '@flotilla/informers';
import { structuralSchemaOf } from '@flotilla/manifests';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { appliedWhole } from '../preview/overlay.ts';
import { fieldsOf } from './field-paths.ts';
import { findVanished } from './find-vanished.ts';

const text = z.string();
const older = { size: z.int(), plan: z.object({ role: text }), ports: z.array(z.object({ port: z.int() })) };
const current = {
  ...older,
  safe: z.boolean(),
  plan: z.object({ role: text, zone: text }),
  ports: z.array(z.object({ port: z.int(), tls: text })),
  labels: z.record(text, text),
  opaque: z.unknown(),
};
const known = structuralSchemaOf(z.looseObject(current));
const crd = (spec, status) => structuralSchemaOf(z.object({ spec: z.object(spec), status: z.object(status) }));
const CRDS = {
  current: crd(current, { observedGeneration: z.int() }),
  older: crd(older, { observedGeneration: z.int() }),
  original: crd(older, {}),
};

const plain = { size: 1, plan: { role: 'a' }, ports: [{ port: 1 }] };
const safe = { ...plain, safe: true };
const zoned = { ...plain, plan: { role: 'a', zone: 'b' } };
const tls = { ...plain, ports: [{ port: 1, tls: 'a' }] };
const status = { observedGeneration: 1, conditions: [{ type: 'Ready', observedGeneration: 1 }] };
const recordOf = (spec) => ({ generation: 1, fields: fieldsOf(spec, known).join(' ') });

/** `named` is the spec as `managedFields` has it. Without `crd`, the cluster's schema must not be needed. */
function find({ spec = plain, named = spec, last, crd, changed = [], metadata, ...rest }) {
  const ours = { ...appliedWhole({ status: rest.wrote ?? status }, 'us'), subresource: 'status' };
  const managedFields = [appliedWhole({ spec: named }, 'user'), ours];
  const stored = { spec, status: rest.status ?? status, metadata: { generation: 1, managedFields, ...metadata } };
  const resource = { ...stored, metadata: { ...stored.metadata, managedFields: danglingFields(stored, 'us') } };
  const served = () => CRDS[crd] ?? expect.fail('the schema was fetched');
  return findVanished({ resource, last, known, served, changedParts: () => changed });
}

const edited = { generation: 2 };
const noted = { annotations: { 'flotilla.io/vanished-fields': 'safe' } };
const stalledFor = (spec) => find({ named: spec, last: recordOf(spec), crd: 'older' }).stalled;

test.each([
  ['a new resource', { spec: safe }, []],
  ['nothing is missing', { last: recordOf(plain) }, []],
  ['a field goes with no edit', { named: safe, last: recordOf(safe), crd: 'older' }, ['safe']],
  ['a nested one does', { named: zoned, last: recordOf(zoned), crd: 'older' }, ['plan.zone']],
  ['one in a list does', { last: recordOf(tls) }, ['ports[].tls']],
  ['one of a later release does', { last: { generation: 1, fields: 'future.a size' } }, ['future']],
  ['a default appears', { spec: safe, named: plain, last: recordOf(plain) }, []],
  ['a deletion is no edit', { last: recordOf(tls), metadata: { ...edited, deletionTimestamp: 'x' } }, ['ports[].tls']],

  ['a user removes a field', { last: recordOf(safe), metadata: edited }, []],
  ['or one in a list', { last: recordOf(tls), metadata: edited, crd: 'current' }, []],
  ['or empties the list', { spec: { ...plain, ports: [] }, last: recordOf(tls), metadata: edited }, []],
  ['another field is edited', { named: safe, last: recordOf(safe), metadata: edited, crd: 'current' }, ['safe']],
  ['with the loss in a list', { last: recordOf(tls), metadata: edited, crd: 'older' }, ['ports[].tls']],
  [
    'with no managers',
    { last: recordOf(safe), metadata: { ...edited, managedFields: undefined }, crd: 'older' },
    ['safe'],
  ],
  [
    'a field is lost before it is seen',
    { named: safe, last: recordOf(plain), metadata: edited, crd: 'older' },
    ['safe'],
  ],

  ['a stall outlasts the older CRD', { last: stalledFor(tls), metadata: edited }, ['ports[].tls']],
  ['it ends with the field', { spec: tls, last: stalledFor(tls), metadata: edited }, []],
  ['or with a manifest that lacks it', { last: stalledFor(safe) }, []],
  ['but not while one has it', { named: safe, last: stalledFor(safe), metadata: edited }, ['safe']],
  ['a stall outlasts a restore', { metadata: noted, status: {}, wrote: {} }, ['safe']],
  ['unless the field is back', { spec: safe, metadata: noted, status: {}, wrote: {} }, []],
  ['the record outranks the note', { metadata: noted, last: recordOf(plain) }, []],
  ['an approved loss is not found again', { named: safe, last: { ...recordOf(plain), dangling: 'safe' } }, []],

  ['with no record, a name tells', { named: zoned, crd: 'older' }, ['plan.zone']],
  ['also once the CRD is back', { named: zoned, crd: 'current' }, ['plan.zone']],
  ['but not one that we do not know', { named: { ...plain, originals: 1 } }, []],
  ['nor one that a webhook took from a new resource', { named: safe, status: {}, wrote: {}, crd: 'current' }, []],
  ['the workload tells of a list', { changed: ['ports'], crd: 'older' }, ['ports[]']],
  ['unless the CRD lacks nothing in it', { changed: ['ports'], crd: 'current' }, []],
  ['or an edit explains it, as in a diff before an upgrade', { changed: ['ports'], metadata: edited }, []],
  [
    'also if a rollback has pruned newer fields of the status',
    { changed: ['ports'], metadata: edited, wrote: { ...status, newer: 1 } },
    [],
  ],
  [
    'even then, if our status was pruned',
    { changed: ['ports'], metadata: edited, status: {}, crd: 'current' },
    ['ports[]'],
  ],
  ["under the original's CRD from the start, an edit is one", { changed: ['ports'], status: {}, wrote: {} }, []],
  ['but not if that has replaced ours', { changed: ['ports'], status: {}, crd: 'original' }, ['ports[]']],
])('%s', (_, input, expected) => {
  expect(find(input).vanished).toEqual(expected);
});

test("the record holds no key of the user's, so the schema bounds its size", () => {
  const spec = { ...tls, labels: { 'a b': 'c', d: 'e' }, opaque: [{ deep: { deeper: 1 } }], unknown: 1 };
  expect(find({ spec }).accepted.fields).toBe('labels.* opaque[].* plan.role ports[].port ports[].tls size');
});
