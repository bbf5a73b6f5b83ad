import { secretData } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { runPlan } from '@flotilla/runtime/testing';
import { OpenStackError } from 'openstack-client-ts';
import { describe, expect, test, vi } from 'vitest';
import { importName } from './calls.ts';
import { Clouds } from './clouds.ts';
import { keyPairController } from './controller.ts';
import { LoginRefusedError } from './logins.ts';
import { generateKey } from './private-key.ts';
import { secretGuard } from './secret-guard.ts';

const [A, B, C] = await Promise.all([1, 2, 3].map(async () => (await generateKey('ed25519')).publicKey));
const rsa = await generateKey('rsa');
const UID = '1a2b3c4d-0000';
const NAME = 'web-1a2b3c4d';
const ANNOTATION = 'kupenstack.io/external-keypair-name';
const RETIRED = 'kupenstack.io/retired';
const defaults = {
  pollSeconds: 60,
  defaultCredentialsNamespaces: ['team', 'other'],
  trustStatus: true,
  allowedHosts: [],
};
const deletionTimestamp = '2030-01-01T00:00:00Z';

const keyPair = (spec, status, metadata) => ({
  apiVersion: 'kupenstack.io/v1alpha1',
  kind: 'KeyPair',
  metadata: { name: 'web', namespace: 'team', uid: UID, generation: 1, ...metadata },
  spec,
  status,
});
const named = (name) => ({ annotations: { [ANNOTATION]: name } });
const recorded = { keyPairName: NAME, publicKey: A };
const made = { ...recorded, id: 'ana', region: 'one', fingerprint: 'fp', usage: { inUse: false } };
const ready = (spec, status, metadata) => keyPair(spec, { ...made, ...status }, { ...named(NAME), ...metadata });
const rival = (status, metadata) =>
  keyPair({}, status, { name: 'rival', namespace: 'other', uid: 'rival', ...metadata });
const ownerReferences = [
  { apiVersion: 'kupenstack.io/v1alpha1', kind: 'KeyPair', name: 'web', uid: UID, controller: true },
];
const secret = (name, metadata, texts) =>
  Secret.of({ metadata: { name, namespace: 'team', ...metadata }, data: secretData(texts) });
const labelled = (uid) => ({ labels: { 'kupenstack.io/keypair-uid': uid } });
const ours = secret(NAME, { ...labelled(UID), ownerReferences }, { 'ssh-publickey': A });
const failing = (kind, key) => ({ call: importName(NAME, key), error: new OpenStackError(kind, 'why') });

/** The outcome in a form that a table can state. */
async function plan(resource, { nova = {}, servers = [], error, settings, ...world } = {}) {
  const controller = keyPairController(new Clouds({ ...defaults, ...settings }));
  let observed = false;
  const keypairs = Object.entries(nova).map(([name, publicKey]) => ({ name, publicKey, fingerprint: 'fp' }));
  const observe = ({ key }) => {
    observed = true;
    if (key.startsWith('servers')) return servers instanceof Error ? { error: servers } : { value: servers };
    return error ? { error } : { value: { userId: 'ana', region: 'one', keypairs } };
  };
  const outcome = await runPlan(controller, resource, { ...world, observe });
  const [{ reason, message }] = outcome.status.conditions;
  return {
    status: outcome.status,
    reason,
    message,
    observed,
    call: outcome.call?.name,
    events: (outcome.events ?? []).map(({ reason }) => reason),
    secrets: (outcome.children ?? [])
      .filter((child) => child.apply)
      .map(
        ({ apply, owners }) =>
          `${apply.metadata.name}${owners ? '' : ' owned'}${apply.metadata.labels[RETIRED] ? ' retired' : ''}`,
      ),
    annotates: outcome.children?.find((child) => child.patch)?.merge.metadata?.annotations[ANNOTATION],
  };
}

/** A field of status that is expected to be undefined may also be missing. */
function table(rows) {
  test.each(rows)('%s', async (_, resource, world, { status = {}, ...expected }) => {
    const outcome = await plan(resource, world);
    expect(outcome).toMatchObject({ call: undefined, ...expected });
    expect(Object.fromEntries(Object.keys(status).map((field) => [field, outcome.status[field]]))).toEqual(status);
  });
}

const imports = (key, name = NAME) => importName(name, key);
const deletes = `delete keypair ${NAME}`;
const fine = 'Reconciled';

// prettier-ignore
describe('creation', () => table([
  ['a new key is stored before anything else hears of it', keyPair({ keyType: 'ed25519' }), {},
    { secrets: [NAME], status: { publicKey: undefined, usage: { unknown: true } } }],
  ['the stored key is the one imported', keyPair(), { objects: [ours] },
    { call: imports(A), events: ['PrivateKeyCreated'], status: { ...recorded, privateKey: { secret: NAME }, id: undefined } }],
  ['a given key is trimmed, and needs no Secret', keyPair({ publicKey: ` ${A}\n` }), {},
    { call: imports(A), secrets: [], status: recorded }],
  ['a long dotted name is cut', keyPair({ publicKey: A }, {}, { name: 'a.'.repeat(40) + 'a' }), {},
    { call: imports(A, `${'a-'.repeat(28)}a-1a2b3c4d`) }],
  ['the annotation comes before the id', keyPair({}, recorded), { nova: { [NAME]: A } },
    { annotates: NAME, reason: 'Creating', status: { id: undefined } }],
  ['then it is ready', keyPair({}, recorded, named(NAME)), { nova: { [NAME]: A } },
    { reason: fine, events: ['Created'], status: made }],
  ['a taken name is a conflict even with the wanted key', keyPair({ publicKey: A }), { nova: { [NAME]: A } },
    { reason: 'Conflict', status: { keyPairName: undefined } }],
  ['no key is generated for a taken name', keyPair(), { nova: { [NAME]: A } }, { reason: 'Conflict', secrets: [] }],
  ['a foreign Secret is a conflict', keyPair(), { objects: [secret(NAME, {}, { 'ssh-publickey': A })] },
    { reason: 'Conflict', secrets: [], message: expect.stringContaining(`Secret ${NAME}`) }],
  ['a full quota is tried again', keyPair({}, recorded), { failed: failing('quota', A) },
    { reason: 'QuotaExceeded', call: imports(A), events: ['CreateFailed'] }],
  ['a refused key leaves status', keyPair({ publicKey: A }, recorded), { failed: failing('invalid', A) },
    { reason: 'InvalidSpec', status: { publicKey: undefined, keyPairName: undefined } }],
  ['a refused generated key blames its type', keyPair({}, recorded), { failed: failing('invalid', A) },
    { message: expect.stringMatching(/^spec.keyType/), status: recorded }],
  ['a private key is not quoted', keyPair({ publicKey: rsa.privateKey }), {},
    { reason: 'InvalidSpec', message: expect.not.stringContaining('BEGIN') }],
]));

// prettier-ignore
describe('credentials', () => {
  const ref = { cloudCredentialsRef: { secretName: 'cloud', cloudName: 'a' } };
  table([
    ['no Secret', keyPair(ref), {}, { reason: 'CredentialsNotFound', message: 'Secret cloud does not exist' }],
    ['no key', keyPair(ref), { objects: [secret('cloud', {}, {})] }, { message: 'Secret cloud has no key clouds.yaml' }],
    ['refused', keyPair(), { error: new OpenStackError('unauthorized', 'no') }, { reason: 'AuthenticationFailed', message: 'The default cloud: no' }],
    ['an outage keeps status, and quotes no unknown error', ready(), { error: new Error('hunter2') },
      { reason: 'CloudUnavailable', message: expect.not.stringContaining('hunter2'), status: made, events: [] }],
  ]);
});

// prettier-ignore
describe('a refused login', () => {
  const record = (count) => ({ count, lastTime: deletionTimestamp, message: 'no', credentials: 'ours' });
  const error = new LoginRefusedError(record(2), false);
  const noted = { refusedLogins: record(3) };
  const ref = { cloudCredentialsRef: { secretName: 'cloud', cloudName: 'a' } };
  const credentials = (uid) => secret('cloud', { uid }, { 'clouds.yaml': 'password: hunter2' });
  table([
    ['is noted', keyPair(), { error }, { reason: 'AuthenticationFailed', status: { refusedLogins: record(2) } }],
    ['also during a deletion', ready({}, {}, { deletionTimestamp }), { error }, { status: { refusedLogins: record(2) } }],
    ['its count does not fall', ready({}, noted), { error }, { status: noted }],
    ['an outage keeps it', ready({}, noted), { error: new Error() }, { status: noted }],
    ['and so does a slip in the spec', ready(ref, noted), {}, { reason: 'CredentialsNotFound', status: noted }],
    ['a login ends it', ready({}, noted), { nova: { [NAME]: A } }, { status: { refusedLogins: undefined } }],
  ]);

  test("the record of a Secret cannot be recomputed without the Secret's uid", async () => {
    const stampOf = async (uid) => (await plan(keyPair(ref), { error, objects: [credentials(uid)] })).status.refusedLogins.credentials;
    expect(await stampOf('one')).toBe(await stampOf('one'));
    expect(await stampOf('one')).not.toBe(await stampOf('two'));
  });

  const other = (spec, namespace, reason = 'AuthenticationFailed') =>
    keyPair(spec, { ...noted, conditions: [{ type: 'Ready', reason }] }, { name: 'other', namespace, uid: 'other' });
  test.each([
    ['its own', keyPair({}, noted), [], [record(3)]],
    ['that of another KeyPair with the default credentials', keyPair(), [other({}, 'elsewhere')], [record(3)]],
    ['or with its Secret', keyPair(ref), [other(ref, 'team'), credentials('one')], [record(3)]],
    ["not another Secret's", keyPair(ref), [other(ref, 'elsewhere'), other({}, 'team'), credentials('one')], []],
    ["not a paused KeyPair's", keyPair(), [other({}, 'team', 'Paused')], []],
    ['not one that a tenant can write', keyPair(), [other({}, 'elsewhere')], [], { trustStatus: false }],
  ])('the record that a login goes by: %s', async (_, resource, objects, expected, settings = {}) => {
    const clouds = new Clouds({ ...defaults, ...settings });
    const connect = vi.spyOn(clouds, 'connect').mockRejectedValue(error);
    const observe = (source) => (source.fetch().catch(() => undefined), { error });
    await runPlan(keyPairController(clouds), resource, { objects, observe });
    expect(connect.mock.lastCall[1]).toEqual(expected);
  });
});

// prettier-ignore
describe('a namespace that is not listed', () => {
  const unlisted = (nova = { ops: A }, more) => ({ nova, settings: { defaultCredentialsNamespaces: ['admins'] }, ...more });
  const noList = { nova: { ops: A }, settings: { defaultCredentialsNamespaces: [] } };
  const ops = (spec, status, metadata) => keyPair({ name: 'ops', ...spec }, { ...made, keyPairName: 'ops', ...status }, { ...named('ops'), generation: 2, ...metadata });
  const marked = { credentials: 'Default' };
  const wasReady = (observedGeneration, reason = fine, more) =>
    ({ conditions: [{ type: 'Ready', observedGeneration, reason, ...more }] });
  const refused = { reason: 'CredentialsNotFound', message: expect.stringContaining('openstack.defaultCredentialsNamespaces') };
  const unasked = { ...refused, observed: false };
  const works = { reason: fine, status: marked };
  const ref = { cloudCredentialsRef: { secretName: 'cloud', cloudName: 'a' } };
  table([
    ['gets no keypair and no key', keyPair(), unlisted(), { ...unasked, secrets: [], status: { usage: { unknown: true } } }],
    ['unless the list has a star', keyPair({ publicKey: A }), { settings: { defaultCredentialsNamespaces: ['*'] } }, { call: imports(A) }],
    ['adopts none', keyPair({ name: 'ops', adopt: true }), unlisted(), unasked],
    ['gets none by an annotation, as in a restore', keyPair({ name: 'ops', publicKey: A }, undefined, named('ops')), unlisted(), { ...unasked, annotates: undefined }],
    ["nor by Kupenstack's", keyPair({ publicKey: A }, { id: 'ana' }, named('ops')), unlisted(), unasked],
    ['keeps the keypair in its status', ops({}, marked), unlisted(), works],
    ['unless status is not trusted', ops({}, marked), { settings: { defaultCredentialsNamespaces: [], trustStatus: false } }, unasked],
    ['repairs it', ops({}, marked), unlisted({}), { call: imports(A, 'ops') }],
    ['replaces its key', ops({ publicKey: B }, marked), unlisted(), { call: 'delete keypair ops' }],
    ['deletes it', ops({}, marked, { deletionTimestamp }), unlisted(), { call: 'delete keypair ops' }],
    ['adopts no other under that name', ops({ adopt: true }, marked), unlisted({ ops: B }), { ...refused, status: { publicKey: A } }],
    ['nor gets one by naming its key', ops({ publicKey: B }, { ...marked, fingerprint: undefined }), unlisted({ ops: B }), { reason: 'Conflict', status: { publicKey: A } }],
    ['does not follow the credentials to another user', ops({}, { ...marked, id: 'bob' }), unlisted({}), { ...refused, status: { id: 'bob' } }],
    ['notes that it uses its own credentials', ops(ref, marked), unlisted({}, { objects: [secret('cloud', {}, { 'clouds.yaml': '' })] }),
      { call: imports(A, 'ops'), status: { credentials: 'Secret' } }],
    ['also while it is paused', ops(ref, {}, { annotations: { 'flotilla.io/paused': 'true' } }), unlisted(), { reason: 'Paused', status: { credentials: 'Secret' } }],
    ['and cannot drop them, even with the same user id', ops({}, { credentials: 'Secret', ...wasReady(2) }), unlisted(), unasked],
    ['a status that names no credentials counts if the spec was never edited', ops({}, {}, { generation: 1 }), unlisted(), works],
    ['or the name holds the uid', ready({}, {}, { generation: 2 }), unlisted({ [NAME]: A }), works],
    ['or it was Ready under this spec', ops({}, wasReady(2)), unlisted(), works],
    ['which an outage does not undo', ops({}, wasReady(2)), unlisted({}, { error: new Error() }), { reason: 'CloudUnavailable', status: marked }],
    ['nor its deletion', ops({}, wasReady(2), { deletionTimestamp, generation: 3 }), unlisted(), { call: 'delete keypair ops' }],
    ['but not after an edit that nobody saw', ops({}, wasReady(1)), unlisted(), { ...unasked, status: { credentials: undefined } }],
    ['nor after one that was refused', ops({}, wasReady(2, 'CredentialsNotFound')), noList, unasked],
    ['nor after one that was paused', ops({}, wasReady(2, 'Paused')), unlisted(), unasked],
    ['it counts if the upgrade came during an outage', ops({}, wasReady(2, 'CloudUnavailable')), unlisted(), works],
    ['or during its deletion', ops({}, wasReady(3, 'CloudUnavailable'), { deletionTimestamp, generation: 3 }), unlisted(), { call: 'delete keypair ops' }],
    ['but not after an edit during its deletion', ops({}, wasReady(3, 'CloudUnavailable'), { deletionTimestamp, generation: 4 }), unlisted(), unasked],
    ['and without a list, also after a pause', ops({}, wasReady(2, 'Paused')), noList, works],
    ['or an edit that nobody saw', ops({}, wasReady(1)), noList, works],
    ['unless an older CRD has dropped the credentials', ops({}, wasReady(2, 'Paused', { observedSpec: { generation: 2, fields: '' } })), noList, unasked],
    ['one that never had a keypair can be deleted', keyPair({ name: 'ops' }, {}, { ...named('ops'), deletionTimestamp }), unlisted(), { reason: fine, observed: false }],
    ['one that may have had one waits', keyPair({}, recorded, { deletionTimestamp }), unlisted(), { ...unasked, message: expect.stringMatching(/Namespaces\. .*Retain$/) }],
  ]);
});

// prettier-ignore
describe('later', () => {
  const nova = { [NAME]: A };
  const generated = { privateKey: { secret: NAME } };
  const replacing = { publicKey: B, previousPublicKey: A };
  const server = (name, keyName = NAME, userId = 'ana') => ({ name, keyName, userId });
  const many = Array.from({ length: 101 }, (_, n) => `vm${1000 + n}`);
  table([
    ['at rest', ready({}, generated), { nova, objects: [ours] }, { reason: fine, events: [], status: { ...made, ...generated } }],
    ['a deleted Secret is not made again', ready({}, generated), { nova }, { reason: fine, secrets: [], status: { privateKey: undefined } }],
    ['the Secret loses its owner, even in an outage', ready(), { objects: [ours], error: new Error() }, { secrets: [NAME] }],
    ['only Delete gives it one', ready({ deletionPolicy: 'Delete' }), { nova, objects: [ours] }, { secrets: [`${NAME} owned`] }],
    ['usage is unknown until the servers are listed', keyPair({}, { ...recorded, usage: { inUse: false } }, named(NAME)), { nova, servers: new Error() },
      { status: { id: 'ana', usage: { unknown: true } } }],
    ["and so is another user's", ready({}, { id: 'bob' }), { nova, servers: new Error() }, { status: { id: 'ana', usage: { unknown: true } } }],
    ["or region's", ready({}, { region: 'two' }), { nova, servers: new Error() }, { status: { region: 'one', usage: { unknown: true } } }],
    ['an outage keeps what Nova has said', ready(), { nova, servers: new Error() }, { status: { usage: { inUse: false } } }],
    ['an edited annotation is put back', ready({}, {}, named('x')), { nova: { ...nova, x: A } }, { reason: fine, annotates: NAME }],
    ['a deleted keypair is imported again as it was', ready({ publicKey: `${A} new` }), {}, { call: imports(A), status: made }],
    ['a swapped keypair is left alone', ready({ publicKey: B }), { nova: { [NAME]: B } }, { reason: 'Conflict', status: made }],
    ['another comment changes nothing', ready({ publicKey: `${A} new` }), { nova }, { reason: fine, status: made }],
    ['another key is recorded, then deleted', ready({ publicKey: B }, generated), { nova, objects: [ours] },
      { call: deletes, secrets: [NAME], status: { ...replacing, privateKey: undefined } }],
    ['then imported', ready({ publicKey: B }, replacing), {}, { call: imports(B), status: replacing }],
    ['then the old one is forgotten', ready({ publicKey: B }, replacing), { nova: { [NAME]: B } }, { reason: fine, status: { publicKey: B, previousPublicKey: undefined } }],
    ['a third key before the deletion', ready({ publicKey: C }, replacing), { nova }, { call: deletes, status: { publicKey: C, previousPublicKey: A } }],
    ['a third key after the import', ready({ publicKey: C }, replacing), { nova: { [NAME]: B } }, { call: deletes, status: { publicKey: C, previousPublicKey: B } }],
    ['a change that is undone in time', ready({ publicKey: A }, replacing), { nova }, { reason: fine, status: { publicKey: A, previousPublicKey: undefined } }],
    ['a refused key gives way to the old one and its Secret', ready({ publicKey: B }, replacing), { failed: failing('invalid', B), objects: [ours] },
      { reason: 'InvalidSpec', call: imports(A), status: { publicKey: A, previousPublicKey: undefined, ...generated } }],
    ['another user', ready({}, { id: 'bob' }), { nova }, { events: ['OwnerChanged'], status: { id: 'ana' } }],
    ['usage is by key and user', ready(), { nova, servers: [server('b'), server('a'), server('c', `${NAME}x`), server('d', NAME, 'bob')] },
      { status: { usage: { inUse: true, instances: ['a', 'b'] } } }],
    ['usage is cut', ready(), { nova, servers: many.toReversed().map((name) => server(name)) },
      { status: { usage: { inUse: true, instances: many.slice(0, 100) } } }],
  ]);

  test('a refusal outlasts a restart and an outage, but not an edit', async () => {
    const spec = { publicKey: B };
    let { status } = await plan(ready(spec, replacing), { failed: failing('invalid', B) });
    ({ status } = await plan(ready(spec, status), { error: new Error() }));
    expect(await plan(ready(spec, status), { nova })).toMatchObject({ reason: 'InvalidSpec', call: undefined });
    expect(await plan(ready(spec, status))).toMatchObject({ call: imports(A) });
    expect(await plan(ready(spec, status, { generation: 2 }), { nova })).toMatchObject({ call: deletes });
  });
});

// prettier-ignore
describe('adoption', () => {
  const adopting = (spec) => keyPair({ name: 'ops', adopt: true, ...spec });
  const nova = { ops: A };
  const taken = { annotates: 'ops', status: { keyPairName: 'ops', publicKey: A } };
  table([
    ['takes the key', adopting(), { nova }, taken],
    ['waits, and generates nothing', adopting(), {}, { reason: 'KeyPairNotFound', secrets: [] }],
    ['imports a given key', adopting({ publicKey: B }), {}, { call: imports(B, 'ops') }],
    ['not with another key', adopting({ publicKey: B }), { nova }, { reason: 'Conflict' }],
    ['not what is no SSH key', adopting(), { nova: { ops: 'some text' } }, { reason: 'Conflict', status: { publicKey: undefined } }],
    ['not from another KeyPair', adopting(), { nova, objects: [rival({ keyPairName: 'ops', id: 'ana' })] }, { reason: 'Conflict' }],
    ['not from one whose reply was lost', adopting(), { nova, objects: [rival({ keyPairName: 'ops', publicKey: A })] }, { reason: 'Conflict' }],
    ["another user's KeyPair is no rival", adopting(), { nova, objects: [rival({ keyPairName: 'ops', id: 'bob' })] }, taken],
    ["nor another region's", adopting(), { nova, objects: [rival({ keyPairName: 'ops', id: 'ana', region: 'two' })] }, taken],
  ]);
});

// prettier-ignore
describe('a name on record, while Nova lacks the keypair', () => {
  const latecomer = (status, metadata) => keyPair({ name: 'ops', publicKey: B }, status, metadata);
  const holder = { keyPairName: 'ops', publicKey: A, id: 'ana', region: 'one' };
  const importing = { keyPairName: 'ops', publicKey: A };
  const refused = { reason: 'Conflict', secrets: [] };
  const given = { call: imports(B, 'ops') };
  table([
    ['is not given to a new KeyPair', latecomer(), { objects: [rival(holder)] }, refused],
    ['nor is a key generated for it', keyPair({ name: 'ops' }), { objects: [rival(holder)] }, refused],
    ['nor to one that lost the race for it', latecomer({ keyPairName: 'ops', publicKey: B }), { objects: [rival(holder)] }, refused],
    ['nor to one that comes from another user', latecomer({ ...holder, publicKey: B, id: 'bob' }), { objects: [rival(holder)] }, refused],
    ['nor in another case', latecomer(), { objects: [rival({ ...holder, keyPairName: 'OPS' })] }, refused],
    ['nor during its first import', latecomer(), { objects: [rival(importing)] }, refused],
    ['nor while its holder waits in a restore', latecomer(), { objects: [keyPair({ name: 'ops' }, {}, { name: 'rival', uid: 'rival', ...named('ops') })] }, refused],
    ['one that may not use the default user holds no name', latecomer(), { objects: [rival({}, { namespace: 'unlisted', ...named('ops') })] }, given],
    ['nor one whose status fits no schema', latecomer(), { objects: [rival({ id: 7, keyPairName: 'ops', publicKey: [], conditions: 'x' }, { namespace: 'unlisted' })] }, given],
    ['two that recorded it at once both try', latecomer({ keyPairName: 'ops', publicKey: B }), { objects: [rival(importing)] }, given],
    ['its holder repairs it', latecomer({ ...holder, publicKey: B }), { objects: [rival(importing)] }, given],
    ["another user's is free", latecomer(), { objects: [rival({ ...holder, id: 'bob' })] }, given],
  ]);
});

// prettier-ignore
describe('take-over', () => {
  const OLD = 'web-x7k2p';
  const old = (spec, metadata = named(OLD), status) => keyPair(spec, { id: 'ana', ...status }, metadata);
  const oldSecret = secret('web-9qwzd', { ownerReferences }, { privateKey: btoa(rsa.privateKey) });
  const privateKey = { secret: 'web-9qwzd' };
  const nova = { [OLD]: A };
  table([
    ['by the spec', old({ publicKey: A }), { nova }, { reason: fine, events: [], status: { keyPairName: OLD, publicKey: A } }],
    ['by the Secret', old({}, named(OLD), { privateKey }), { nova: { [OLD]: rsa.publicKey }, objects: [oldSecret] },
      { reason: fine, events: [], status: { publicKey: rsa.publicKey, privateKey } }],
    ['its usage is unknown until Nova answers', old({}, named(OLD), { usage: { inUse: false } }), { error: new Error() }, { status: { usage: { unknown: true } } }],
    ['by Nova', old({}), { nova }, { reason: fine, status: { publicKey: A } }],
    ['an edit that was ignored is a conflict', old({ publicKey: B }), { nova }, { reason: 'Conflict', status: { keyPairName: OLD } }],
    ['until the spec is corrected', old({ publicKey: A }, named(OLD), { keyPairName: OLD, publicKey: B }), { nova }, { reason: fine, status: { publicKey: A } }],
    ["not another KeyPair's keypair", old({}), { nova, objects: [rival({ keyPairName: OLD, id: 'ana' })] }, { reason: 'Conflict', status: { keyPairName: undefined } }],
    ['without the annotation, by form and key', old({ publicKey: A }, {}), { nova: { 'web-aaaaa': B, 'db-bbbbb': A, ...nova } }, { annotates: OLD, status: { keyPairName: OLD } }],
    ['unless it is claimed', old({ publicKey: A }, {}), { nova, objects: [rival({ keyPairName: OLD })] }, { call: imports(A) }],
  ]);
});

// prettier-ignore
describe('restore', () => {
  const OLD = 'web-99999999';
  const back = (spec, name = OLD, metadata) => keyPair(spec, undefined, { ...named(name), ...metadata });
  const backedUp = (metadata) => secret(OLD, { ...labelled('99999999-0000'), ...metadata }, { 'ssh-publickey': A });
  const nova = { [OLD]: A };
  const regained = { secrets: [OLD], status: { keyPairName: OLD, publicKey: A, privateKey: { secret: OLD } } };
  const inSecret = { annotations: { [ANNOTATION]: OLD, 'kupenstack.io/private-key-secret': OLD } };
  const withoutSecret = { annotations: { [ANNOTATION]: OLD, 'kupenstack.io/public-key': A } };
  const marked = { annotations: { 'flotilla.io/owner': 'KeyPair/team/web' } };
  const kupenstacks = secret('web-9qwzd', { ...labelled('99999999-0000'), ...marked }, { privateKey: btoa(rsa.privateKey) });
  const retained = secret('web-77777777', { ...labelled('77777777-0000'), creationTimestamp: '2031-01-01T00:00:00Z' }, { 'ssh-publickey': B });
  const retired = backedUp({ labels: { ...labelled('99999999-0000').labels, [RETIRED]: 'true' } });
  const sealed = { ownerReferences: [{ apiVersion: 'bitnami.com/v1alpha1', kind: 'SealedSecret', name: OLD, uid: 's', controller: true }] };
  const asNew = { secrets: [NAME], status: { keyPairName: undefined } };
  const type = { keyType: 'ed25519' };
  table([
    ['by the spec', back({ publicKey: A }), { nova }, { reason: fine, status: { keyPairName: OLD } }],
    ['by the Secret', back({}), { nova, objects: [backedUp()] }, { reason: fine, ...regained }],
    ['after a kill between the Secret and status', back({}), { nova, objects: [backedUp({ ...labelled(UID), ownerReferences })] }, regained],
    ['into an empty Nova', back({}), { objects: [backedUp()] }, { call: imports(A, OLD), ...regained }],
    ['under a chosen name', back({ name: 'ops' }, 'ops'), { nova: { ops: A }, objects: [backedUp()] }, { reason: fine, secrets: [OLD] }],
    ['a backup that names no Secret waits for one', back(type), { nova }, { reason: 'ApprovalNeeded', secrets: [] }],
    ['also if Nova has lost the keypair', back(type), {}, { reason: 'ApprovalNeeded', secrets: [] }],
    ['a new key once the runtime lets it go on without its Secret', back(type, OLD, inSecret), { nova }, asNew],
    ['or the key of its spec, under a new name', back({ publicKey: B }, OLD, inSecret), { nova }, { call: imports(B) }],
    ['by the annotation, if the Secret had been deleted', back(type, OLD, withoutSecret), {}, { call: imports(A, OLD), secrets: [] }],
    ['by the Secret that it names, not a newer retained one', back({ name: 'ops' }, 'ops', { annotations: { ...inSecret.annotations, [ANNOTATION]: 'ops' } }),
      { objects: [backedUp(), retained] }, { call: imports(A, 'ops'), secrets: [OLD] }],
    ['another key under its name is a conflict', back({}), { nova: { [OLD]: B }, objects: [backedUp()] }, { reason: 'Conflict', secrets: [] }],
    ["under Kupenstack's name", back({}, 'web-x7k2p'), { objects: [kupenstacks] }, { call: imports(rsa.publicKey, 'web-x7k2p'), secrets: ['web-9qwzd'] }],
    ['a Secret that comes after the status', keyPair({}, { ...made, keyPairName: OLD }, named(OLD)), { nova, objects: [backedUp(), retained] }, regained],
    ['a manifest takes the key and name of its Secret', keyPair(type), { nova, objects: [backedUp(), retained] }, regained],
    ['also into an empty Nova', keyPair(type), { objects: [backedUp()] }, { call: imports(A, OLD), ...regained }],
    ['also under a chosen name', keyPair({ ...type, name: 'ops' }), { nova: { ops: A }, objects: [backedUp()] }, { annotates: 'ops', secrets: [OLD] }],
    ["also Kupenstack's", keyPair(), { nova: { 'web-x7k2p': rsa.publicKey }, objects: [kupenstacks] }, { annotates: 'web-x7k2p' }],
    ['but not a name that is in use', keyPair(type), { nova, objects: [backedUp(), rival({ keyPairName: OLD })] }, { call: imports(A), secrets: [OLD] }],
    ['nor a retired key', keyPair(type), { objects: [retired] }, asNew],
    ['unless the spec has that key', keyPair({ publicKey: A }), { objects: [retired] }, { call: imports(A, OLD), ...regained }],
    ['or the KeyPair comes from a backup', back(type, OLD, inSecret), { objects: [retired] }, { call: imports(A, OLD), ...regained }],
    ['nor a key of another type', keyPair(), { nova, objects: [backedUp()] }, asNew],
    ['nor does it replace a retained keypair', keyPair({ publicKey: B }), { nova, objects: [backedUp()] }, { call: imports(B), secrets: [] }],
    ["a Secret that is marked as another's is only read", back(type, OLD, inSecret), { nova, objects: [backedUp({ annotations: { 'flotilla.io/owner': 'KeyPair/team/other' } })] },
      { ...regained, secrets: [] }],
    ['not by a Secret that goes with its former owner', back(type, OLD, inSecret), { nova, objects: [backedUp({ ownerReferences: [{ ...ownerReferences[0], uid: 'former' }] })] }, asNew],
    ['not as a copy of a live KeyPair', back({ publicKey: A }), { nova, objects: [rival({ keyPairName: OLD })] }, { call: imports(A) }],
    ['a copy has the same key, under a name of its own', back(type, OLD, inSecret), { nova, objects: [backedUp(), rival({ keyPairName: OLD })] },
      { call: imports(A), secrets: [OLD], status: { privateKey: { secret: OLD } } }],
    ['also if the Secret had been deleted', back(type, OLD, withoutSecret), { nova, objects: [rival({ keyPairName: OLD })] }, { call: imports(A), secrets: [] }],
    ['a copy with a chosen name waits for it', back({ ...type, name: 'ops' }, 'ops'), { nova: { ops: A }, objects: [backedUp(), rival({ keyPairName: 'ops', id: 'ana' })] },
      { reason: 'Conflict', secrets: [] }],
    ['by a Secret that the restoring tool owns, which is not written', back(type, OLD, inSecret), { nova, objects: [backedUp(sealed)] }, { ...regained, secrets: [] }],
    ['a Secret that has come back empty gives no new key', back(type, OLD, inSecret), { nova, objects: [secret(OLD, {}, {})] }, { reason: 'ApprovalNeeded', secrets: [] }],
    ['not under any name', back({ publicKey: A }, 'victim'), { nova: { victim: A } }, { call: imports(A) }],
  ]);
});

test('a restored Secret keeps its type, its mutability and the keys that were added', async () => {
  const body = { type: 'kubernetes.io/ssh-auth', data: secretData({ 'ssh-publickey': A, known_hosts: 'host' }) };
  const restored = Secret.of({ metadata: { name: NAME, namespace: 'team', ...labelled(UID) }, ...body });
  const outcome = await runPlan(keyPairController(new Clouds(defaults)), ready(), { objects: [restored] });
  expect(outcome.find(Secret)).toEqual({ ...restored, metadata: expect.anything() });
});

// prettier-ignore
describe('deletion', () => {
  const unowned = (annotations) => secret(NAME, { ...labelled(UID), annotations }, { 'ssh-publickey': A });
  const going = (spec, status = made, metadata) => keyPair(spec, status, { deletionTimestamp, ...metadata });
  const nova = { [NAME]: A };
  const error = new OpenStackError('unavailable', 'down');
  table([
    ['removes our keypair, and leaves its Secret', going({}), { nova, objects: [ours] }, { call: deletes, secrets: [`${NAME} retired`] }],
    ['a Delete that was just set takes the Secret too', going({ deletionPolicy: 'Delete' }), { nova, objects: [unowned({ 'kupenstack.io/outlives-keypair': 'true' })] },
      { call: deletes, secrets: [`${NAME} owned`] }],
    ['but not one that was orphaned', going({ deletionPolicy: 'Delete' }), { nova, objects: [unowned()] }, { call: deletes, secrets: [] }],
    ['also with a bad spec, before it was ready', going({ publicKey: 'junk' }, recorded), { nova }, { call: deletes }],
    ['also in the middle of a replacement', going({}, { ...made, publicKey: B, previousPublicKey: A }), { nova }, { call: deletes }],
    ["also Kupenstack's", going({ publicKey: A }, { id: 'ana' }, named(NAME)), { nova }, { call: deletes }],
    ['ignores the annotation', going({}, made, named('x')), { nova: { x: A } }, { reason: fine }],
    ['spares another key', going({}), { nova: { [NAME]: B } }, { reason: fine }],
    ['spares the same key of another KeyPair', going({ name: NAME }, recorded), { nova, objects: [rival(made)] }, { reason: fine }],
    ['does not take a misspelt policy for Delete', going({ deletionPolicy: 'retain' }), { nova, objects: [ours] }, { reason: 'InvalidSpec', secrets: [NAME] }],
    ['waits for Nova', going({}), { error }, { reason: 'CloudUnavailable', events: ['DeleteFailed'] }],
    ['needs no cloud if nothing is recorded', going({}, {}), { error }, { reason: fine }],
    ['nor under Retain', going({ deletionPolicy: 'Retain' }), { error, objects: [ours] }, { reason: fine, secrets: [NAME] }],
    ['which adopt implies', going({ adopt: true }), { nova }, { reason: fine }],
    ['also once adopt is removed', going({}, made, { annotations: { 'kupenstack.io/adopted': 'true' } }), { nova }, { reason: fine }],
    ['unless it says Delete', going({ adopt: true, deletionPolicy: 'Delete' }), { nova }, { call: deletes }],
  ]);
});

test('credentials carry the finalizer while a KeyPair refers to them', async () => {
  const user = (secretName) =>
    keyPair({ cloudCredentialsRef: { secretName, cloudName: 'a' } }, {}, { name: secretName });
  const guard = 'kupenstack.io/credentials';
  const objects = [
    ...['new', 'kept', 'going', 'missing'].map(user),
    secret('new', { finalizers: ['theirs'] }, {}),
    secret('kept', { finalizers: [guard] }, {}),
    secret('going', { deletionTimestamp: '2030-01-01T00:00:00Z' }, {}),
    secret('unused', { finalizers: [guard, 'theirs'] }, {}),
  ];
  const { children } = await runPlan(secretGuard, undefined, { objects, namespace: 'team' });
  expect(children.map(({ patch, merge }) => [patch.metadata.name, merge.metadata.finalizers])).toEqual([
    ['new', ['theirs', guard]],
    ['unused', ['theirs']],
  ]);
});

// prettier-ignore
test.each([
  ['paused', keyPair({}, {}, { annotations: { 'flotilla.io/paused': 'true' } }), [NAME]],
  ["Kupenstack's, with a bad spec", keyPair({ publicKey: 'junk' }, { privateKey: { secret: 'web-9qwzd' } }), ['web-9qwzd', NAME]],
  ['but not under Delete', keyPair({ publicKey: 'junk', deletionPolicy: 'Delete' }), []],
])('a private key loses its owner without a plan: %s', async (_, resource, names) => {
  const objects = [resource, ours, secret('web-9qwzd', { ownerReferences }, {})];
  const { children } = await runPlan(secretGuard, undefined, { objects, namespace: 'team' });
  const merge = { metadata: { ownerReferences: [], ...labelled(UID) } };
  expect(children.map((child) => [child.patch.metadata.name, child.merge])).toEqual(names.map((name) => [name, merge]));
});
