// `check` on repositories as people lay them out. Kustomizations are built by the real kubectl.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../harness/index.ts';
import { flotilla, folderWith, main, mesh } from './command.ts';

const orders = (spec = '{}', name = 'orders') => mesh(`${name}, namespace: shop`, spec);
const sized = (size) => orders(`{deploymentPlan: {size: ${size}}}`);
const imaged = (image) => orders(`{deploymentPlan: {image: "${image}"}}`);
const WRONG = sized('three');
const USER = orders('{users: logins}');
const object = (kind, name, rest = '', apiVersion = 'v1') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: ${name}}\n${rest}\n`;
const SHOP = object('Namespace', 'shop');
const logins = (password, name = 'logins') =>
  object('Secret', `${name}, namespace: shop`, `stringData: {app: ${password}}`);
const sops = (name, data) => object('Secret', `${name}, namespace: shop`, `data: {app: "ENC[${data}]"}\nsops: {}`);
const web = (replicas) => object('Deployment', 'web', `spec: {replicas: ${replicas}}`, 'apps/v1');
const kustomization = (resources, more = '') => `resources: [${resources}]\n${more}`;
const chart = (folder, template, values = 'a: 1') => ({
  [`${folder}/Chart.yaml`]: 'apiVersion: v2\nname: chart\n',
  [`${folder}/values.yaml`]: values,
  [`${folder}/templates/all.yaml`]: template,
});
const indented = (text, spaces) => text.trimEnd().replaceAll('\n', `\n${' '.repeat(spaces)}`);
const template = (inner, parameters = '[]') =>
  object('Template', 't', `parameters: ${parameters}\nobjects:\n- ${indented(inner, 2)}`, 'template.openshift.io/v1');
const policy = (inner, compliance = 'musthave', name = 'p') => `apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata: {name: ${name}}
spec:
  policy-templates:
  - objectDefinition:
      apiVersion: policy.open-cluster-management.io/v1
      kind: ConfigurationPolicy
      spec:
        object-templates:
        - complianceType: ${compliance}
          objectDefinition:
            ${indented(inner, 12)}
`;
const flux = (spec) => object('Kustomization', 'apps', `spec: {${spec}}`, 'kustomize.toolkit.fluxcd.io/v1');
const source = (tag) =>
  object('OCIRepository', 'flotilla', `spec: {ref: {tag: "${tag}"}}`, 'source.toolkit.fluxcd.io/v1');
const link = (target) => ({ target });

/** A file's content is text, a `link`, or null for none. */
function write(files, folder) {
  const entries = Object.entries(files).filter(([, content]) => content !== null);
  folderWith(Object.fromEntries(entries.filter(([, content]) => !content.target)), folder);
  for (const [path, { target }] of entries.filter(([, content]) => content.target)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    symlinkSync(target, join(folder, path));
  }
  return folder;
}

async function run(cwd, flags, env) {
  const { code, stdout, stderr } = await flotilla(`check ${flags} -o json`, { cwd, env });
  const { resources, findings, changes = [], unread } = stdout ? JSON.parse(stdout) : expect.fail(stderr);
  const placeOf = ({ file, line }) => [file, line].filter(Boolean).join(':');
  const shown = changes.filter(({ kind, effect }) => kind === 'Interconnect' || effect === 'restart');
  return {
    code,
    stdout,
    resources,
    errors: findings.filter(({ severity }) => severity === 'error').map(placeOf),
    changes: shown.map(({ effect, namespace, name, folder }) =>
      [effect, `${namespace}/${name}`, folder].join(' ').trim(),
    ),
    unread: unread.map(({ file, changed }) => `${file}${changed ? ' changed' : ''}`),
  };
}

const check = (files, flags = '', env = {}) => run(write(files, scratchFolder()), `-f . ${flags}`, env);

/** `edits` turns the base into the head. */
function gate(files, edits, flags = '', env = {}) {
  const folder = scratchFolder();
  write(files, join(folder, 'base'));
  const head = write({ ...files, ...edits }, join(folder, 'head'));
  mkdirSync(head, { recursive: true });
  return run(head, `-f . --base ../base --fail-on restart,delete ${flags}`, env);
}

describe.concurrent('what is judged', () => {
  test.for([
    [
      "other applications' duplicates and faults",
      {
        'a.yaml': orders(),
        'b.yaml': web(1),
        'c.yaml': web(2),
        'd.yaml': object('Secret', 'x', 'data: {a: "%"}'),
        'e.yaml': `${web(1)}\tbroken`,
      },
      1,
      [],
    ],
    ['a fault in a Secret that a mesh reads', { 'a.yaml': USER, 'b.yaml': logins(1234) }, 1, ['b.yaml:4']],
    [
      'two forms of a Secret that a mesh reads',
      { 'a.yaml': USER, 'b.yaml': logins('a'), 'c.yaml': logins('b') },
      1,
      ['c.yaml:1'],
    ],
    ['one mesh in two clusters', { 'east/a.yaml': orders(), 'west/a.yaml': orders() }, 2, []],
    [
      'one mesh twice in one cluster',
      { 'east/a.yaml': orders(), 'east/b.yaml': orders(), 'west/a.yaml': orders() },
      3,
      ['east/b.yaml:1'],
    ],
    [
      "another cluster's object in a child's place",
      { 'clusters/a/a.yaml': orders(), 'clusters/b/a.yaml': object('Service', 'orders, namespace: shop') },
      1,
      [],
    ],
    [
      "the same cluster's",
      { 'clusters/a/a.yaml': orders(), 'clusters/a/web/a.yaml': object('Service', 'orders, namespace: shop') },
      1,
      ['clusters/a/a.yaml:1'],
    ],
    ['a List', { 'a.yaml': `apiVersion: v1\nkind: List\nitems:\n- ${indented(WRONG, 2)}` }, 1, ['a.yaml:7']],
    ['a Template', { 'a.yaml': template(WRONG) }, 1, ['a.yaml:9']],
    [
      "a Template's parameters",
      {
        'a.yaml': template(sized('"${{SIZE}}"'), '[{name: SIZE, value: "2"}]'),
        'b/a.yaml': template(sized('"${{SIZE}}"'), '[{name: SIZE, value: "-2"}]'),
      },
      2,
      ['b/a.yaml:9'],
    ],
    ['a Policy', { 'a.yaml': policy(WRONG) }, 1, ['a.yaml:16']],
    [
      'Policies for different clusters, filled in there',
      {
        'a.yaml': policy(orders()),
        'b.yaml': policy(orders('{deploymentPlan: {image: "{{hub .Image hub}}"}}'), 'musthave', 'q'),
      },
      2,
      [],
    ],
    [
      'a linked folder, and a link that leads round',
      { 'shared/a.yaml': WRONG, 'shared/up': link('..'), 'east/meshes': link('../shared') },
      2,
      ['east/meshes/a.yaml:4', 'shared/a.yaml:4'],
    ],
    ['a link to a file beside it', { 'a.yaml': orders(), 'b.yaml': link('a.yaml') }, 2, []],
    ['UTF-16', { 'a.yaml': Buffer.from(`\uFEFF${WRONG}`, 'utf16le') }, 1, ['a.yaml:4']],
    [
      'a base that only its overlay completes',
      {
        'base/a.yaml': WRONG,
        'base/kustomization.yaml': kustomization('a.yaml'),
        'prod/b.yaml': sized(2),
        'prod/kustomization.yaml': kustomization('../base', 'patches: [{path: b.yaml}]'),
      },
      1,
      [],
    ],
    [
      'a fault in a base of two overlays',
      {
        'base/a.yaml': WRONG,
        'base/kustomization.yaml': kustomization('a.yaml'),
        'a/kustomization.yaml': kustomization('../base'),
        'b/kustomization.yml': 'Resources: [../base]',
      },
      2,
      ['base/a.yaml:4'],
    ],
    [
      'a fault in a patch',
      {
        'base/a.yaml': sized(2),
        'base/kustomization.yaml': kustomization('a.yaml'),
        'prod/b.yaml': `#\n${WRONG}`,
        'prod/kustomization.yaml': kustomization('../base', 'namePrefix: x-\npatches: [{path: b.yaml}]'),
      },
      1,
      ['prod/b.yaml:5'],
    ],
    [
      'a fault in an inline patch',
      {
        'a.yaml': sized(2),
        'kustomization.yaml': kustomization(
          'a.yaml',
          'patches:\n- target: {kind: Interconnect}\n  patch: |\n    - {op: replace, path: /spec/deploymentPlan/size, value: x}\n',
        ),
      },
      1,
      ['kustomization.yaml'],
    ],
    [
      'a file above its kustomization',
      { 'a.yaml': WRONG, 'prod/kustomization.yaml': kustomization('../a.yaml') },
      1,
      ['a.yaml:4'],
    ],
    [
      "another project's KeyPair that is not YAML",
      { 'a.yaml': orders(), 'b.yaml': object('KeyPair', 'a', '\tbroken', 'ec2.aws.upbound.io/v1') },
      1,
      [],
    ],
  ])('%s', async ([, files, resources, errors]) => {
    expect(await check(files)).toMatchObject({ resources, errors, unread: [], code: errors.length > 0 ? 1 : 0 });
  });

  test.for(['test', './test/', 'test/**', '*.bad.yaml', '**/deep', 'test/deep/.a.bad.yaml'])(
    '--exclude %s',
    async (pattern) => {
      const files = { 'a.yaml': orders(), 'test/deep/.a.bad.yaml': orders('{typo: 1}', 'other') };
      expect(await gate(files, { 'test/deep/.a.bad.yaml': WRONG }, `--exclude ${pattern}`)).toMatchObject({
        code: 0,
        changes: [],
      });
    },
  );
});

describe.concurrent('variables', () => {
  test.for([
    ['without a value', '', {}, 0],
    ['from --set', '--set N=2', { N: 'x' }, 0],
    ['a wrong one from --set', '--set N=x', {}, 1],
    ['a wrong one from the environment', '', { N: '-1' }, 1],
  ])('%s', async ([name, flags, env, code]) => {
    const unread = name === 'without a value' ? ['a.yaml'] : [];
    expect(await check({ 'a.yaml': sized('${N}') }, flags, env)).toMatchObject({ code, unread });
  });

  test('hide no other fault, and a default counts', async () => {
    const files = {
      'a.yaml': orders('{typo: 1, deploymentPlan: {size: ${N}}}'),
      'b.yaml': mesh('b', '{deploymentPlan: {size: ${M:=x}}}'),
    };
    expect((await check(files)).errors).toEqual(['a.yaml:4', 'b.yaml:4']);
  });

  test('a number is text where the field takes text', async () => {
    expect((await check({ 'a.yaml': orders('{users: "${N}"}') }, '--set N=1')).code).toBe(0);
  });

  test('one that stands for text does not stop the comparison', async () => {
    const named = (image) => mesh('"orders-${ENV}", namespace: "${NS}"', `{deploymentPlan: {image: "${image}"}}`);
    expect((await gate({ 'a.yaml': named('${A}') }, { 'a.yaml': named('${B}') })).changes).toContain(
      'restart ${NS}/orders-${ENV}',
    );
  });

  test("a pull request cannot have the environment's secrets printed", async () => {
    const files = {
      'a.yaml': orders('{"${CI_TOKEN}": 1, "${CI_TOKEN:0:5}": 1}'),
      'b.yaml': mesh('b', '{users: "${CI_TOKEN}", sslProfiles: [{name: a, caCert: "x${CI_TOKEN}"}]}'),
    };
    const { stdout } = await check(files, '', { CI_TOKEN: 'hunter2' });
    expect(stdout).toContain('spec.${CI_TOKEN}: unknown field');
    expect(stdout).not.toContain('hunte');
  });
});

const KUSTOMIZED = {
  'base/a.yaml': orders(),
  'base/ns.yaml': SHOP,
  'base/kustomization.yaml': kustomization('a.yaml, ns.yaml'),
};
const OVERLAYS = {
  ...KUSTOMIZED,
  'prod/kustomization.yaml': kustomization('../base'),
  'stage/kustomization.yaml': kustomization('../base'),
};
const secrets = (folder, password) => ({
  [`${folder}/kustomization.yaml`]: `namespace: shop\nsecretGenerator: [{name: logins, literals: [app=${password}], options: {disableNameSuffixHash: true}}]`,
});
const DELETED = ['delete shop/orders'];

describe.concurrent('what a change does', () => {
  test.for([
    [
      'a mesh is dropped from its kustomization',
      KUSTOMIZED,
      { 'base/kustomization.yaml': kustomization('ns.yaml') },
      DELETED,
    ],
    [
      'its folder is',
      {
        'm/a.yaml': orders(),
        'm/kustomization.yaml': kustomization('a.yaml'),
        'b.yaml': web(1),
        'kustomization.yaml': kustomization('m, b.yaml'),
      },
      { 'kustomization.yaml': kustomization('b.yaml') },
      DELETED,
    ],
    [
      'its namespace changes',
      KUSTOMIZED,
      { 'base/kustomization.yaml': kustomization('a.yaml, ns.yaml', 'namespace: x') },
      [...DELETED, 'create x/orders'],
    ],
    ['its Namespace is dropped', KUSTOMIZED, { 'base/kustomization.yaml': kustomization('a.yaml') }, DELETED],
    [
      'its Namespace is dropped from another kustomization',
      {
        'm/a.yaml': orders(),
        'infra/ns.yaml': SHOP,
        'infra/b.yaml': web(1),
        'infra/kustomization.yaml': kustomization('ns.yaml, b.yaml'),
      },
      { 'infra/kustomization.yaml': kustomization('b.yaml') },
      DELETED,
    ],
    ['its Namespace moves', { 'a.yaml': orders(), 'ns.yaml': SHOP }, { 'ns.yaml': null, 'infra/ns.yaml': SHOP }, []],
    [
      'one of two copies of its Namespace goes',
      { 'a/a.yaml': orders(), 'a/ns.yaml': SHOP, 'b/ns.yaml': SHOP },
      { 'a/ns.yaml': null },
      [],
    ],
    [
      'its CRD is removed',
      {
        'a.yaml': orders(),
        'crd.yaml': object(
          'CustomResourceDefinition',
          'interconnects.interconnectedcloud.github.io',
          '',
          'apiextensions.k8s.io/v1',
        ),
      },
      { 'crd.yaml': null },
      DELETED,
    ],
    ['one overlay goes', OVERLAYS, { 'stage/kustomization.yaml': null }, ['delete shop/orders stage']],
    [
      'the last overlay goes',
      { ...OVERLAYS, 'stage/kustomization.yaml': null },
      { 'prod/kustomization.yaml': null },
      DELETED,
    ],
    [
      'an overlay is renamed',
      OVERLAYS,
      { 'stage/kustomization.yaml': null, 'test/kustomization.yaml': kustomization('../base') },
      [],
    ],
    ['plain files get a kustomization', { 'base/a.yaml': orders(), 'base/ns.yaml': SHOP }, KUSTOMIZED, []],
    ['they lose it', KUSTOMIZED, { 'base/kustomization.yaml': null }, []],
    ['a file moves', { 'a/a.yaml': orders() }, { 'a/a.yaml': null, 'b/b.yaml': orders() }, []],
    [
      'it moves to another cluster',
      { 'clusters/a/a.yaml': orders() },
      { 'clusters/a/a.yaml': null, 'clusters/b/a.yaml': orders() },
      ['delete shop/orders clusters/a', 'create shop/orders clusters/b'],
    ],
    [
      'one of two clusters loses it',
      { 'east/a.yaml': orders(), 'west/a.yaml': orders() },
      { 'west/a.yaml': null },
      ['delete shop/orders west'],
    ],
    [
      'a cluster loses its link to it',
      { 'shared/a.yaml': orders(), 'east/m': link('../shared') },
      { 'east/m': null },
      ['delete shop/orders east'],
    ],
    ['the last file goes', { 'a.yaml': orders() }, { 'a.yaml': null }, DELETED],
    ['a mesh that was refused goes', { 'a.yaml': WRONG }, { 'a.yaml': web(1) }, DELETED],
    [
      "one cluster's Secret changes",
      {
        'apps/east/a.yaml': USER,
        'apps/west/a.yaml': USER,
        ...secrets('secrets/east', 'a'),
        ...secrets('secrets/west', 'a'),
      },
      secrets('secrets/west', 'b'),
      ['restart shop/orders apps/west'],
    ],
    [
      "another application's first Route comes",
      { 'a.yaml': orders('{listeners: [{port: 8080, http: true, expose: true}]}') },
      { 'b.yaml': object('Route', 'web, namespace: shop', '', 'route.openshift.io/v1') },
      [],
    ],
    [
      'Flux gives it a namespace, which is removed',
      { 'm/a.yaml': mesh('orders'), 'ns.yaml': SHOP, 'f.yaml': flux('path: ./m, targetNamespace: shop') },
      { 'ns.yaml': null },
      DELETED,
    ],
    [
      'it moves out of what Flux applies',
      { 'm/a.yaml': orders(), 'm/b.yaml': web(1), 'f.yaml': flux('path: ./m') },
      { 'm/a.yaml': null, 'old/a.yaml': orders() },
      ['delete shop/orders m', 'create shop/orders .'],
    ],
    [
      'it moves to a subfolder that its kustomization leaves out',
      KUSTOMIZED,
      { 'base/a.yaml': null, 'base/old/a.yaml': orders(), 'base/kustomization.yaml': kustomization('ns.yaml') },
      ['delete shop/orders base', 'create shop/orders base/old'],
    ],
    [
      'a base that Flux applies changes, under an overlay that hides that',
      {
        ...KUSTOMIZED,
        'f.yaml': flux('path: ./base'),
        'x/b.yaml': imaged('x'),
        'x/kustomization.yaml': kustomization('../base', 'patches: [{path: b.yaml}]'),
      },
      { 'base/a.yaml': imaged('y') },
      ['restart shop/orders base', 'change shop/orders base'],
    ],
    [
      'a kustomization that only kustomize can read drops it',
      { ...KUSTOMIZED, 'x/kustomization.yaml': kustomization('../base', 'namespace: a\nnamespace: a') },
      { 'x/kustomization.yaml': kustomization('../base', 'namespace: b\nnamespace: b') },
      ['delete a/orders x', 'create b/orders x'],
    ],
    [
      'its Secret changes in a folder beside it',
      {
        'cluster/apps/a.yaml': USER,
        'cluster/s/s.yaml': logins('a', 'ins'),
        'cluster/s/kustomization.yaml': kustomization('s.yaml', 'namePrefix: log'),
      },
      { 'cluster/s/s.yaml': logins('b', 'ins') },
      ['restart shop/orders'],
    ],
  ])('%s', async ([, files, edits, changes]) => {
    expect(await gate(files, edits)).toMatchObject({
      changes,
      errors: [],
      unread: [],
      code: changes.length > 0 ? 1 : 0,
    });
  });

  test.for([WRONG, `${orders()}\tbroken`])(
    'an error in one file does not hide what happens in another',
    async (broken) => {
      const files = { 'a.yaml': orders(), 'b.yaml': orders('{}', 'billing') };
      expect((await gate(files, { 'a.yaml': broken, 'b.yaml': null })).changes).toEqual(['delete shop/billing']);
    },
  );
});

describe.concurrent('what cannot be read', () => {
  const BROKEN = { 'm/a.yaml': orders(), 'm/kustomization.yaml': kustomization('a.yaml, absent.yaml') };
  const remote = (ref) => ({ 'm/kustomization.yaml': kustomization(`"file:///nonexistent//x?ref=${ref}"`) });
  const sealed = (data) =>
    object('SealedSecret', 'logins, namespace: shop', `spec: {a: ${data}}`, 'bitnami.com/v1alpha1');

  test.for([
    ['a chart with a mesh', chart('c', mesh('{{ .Release.Name }}')), { 'c/values.yaml': 'a: 2' }, 'c/Chart.yaml'],
    ['such a chart goes', chart('c', mesh('{{ .Release.Name }}')), { 'c/templates/all.yaml': null }, 'c/Chart.yaml'],
    [
      "a chart with a mesh's Secret",
      chart('c', logins('{{ .Values.a }}')),
      { 'c/values.yaml': 'a: 2' },
      'c/Chart.yaml',
    ],
    ['another template', { 'm.yaml.j2': sized('{{ a }}') }, { 'm.yaml.j2': sized('{{ b }}') }, 'm.yaml.j2'],
    [
      'a mesh in values',
      { 'values.yaml': `extra:\n- ${indented(sized(1), 2)}` },
      { 'values.yaml': 'extra: []' },
      'values.yaml',
    ],
    ['an encrypted Secret', { 's.yaml': sops('logins', 'a') }, { 's.yaml': sops('logins', 'b') }, 's.yaml'],
    ['a SealedSecret', { 's.yaml': sealed('a') }, { 's.yaml': sealed('b') }, 's.yaml'],
    ['a kustomization that cannot be built', BROKEN, { 'm/a.yaml': sized(2) }, 'm/kustomization.yaml'],
    ['a remote base', remote('a'), remote('b'), 'm/kustomization.yaml'],
    [
      'a variable that is no text',
      { 'm.yaml': mesh('m', '{hardened: ${A}}') },
      { 'm.yaml': mesh('m', '{hardened: ${B}}') },
      'm.yaml',
    ],
    [
      "one of two Secrets that may be the mesh's",
      { 'x/s.yaml': logins('a'), 'y/s.yaml': logins('b') },
      { 'y/s.yaml': logins('c') },
      'y/s.yaml',
    ],
  ])('%s is listed, and fails --fail-on if it changes', async ([, more, edits, file]) => {
    const files = { 'user.yaml': mesh('user, namespace: shop', '{users: logins}'), ...more };
    const [same, changed] = await Promise.all([gate(files, { 'web.yaml': web(1) }), gate(files, edits)]);
    expect(same).toMatchObject({ code: 0, unread: [file] });
    expect(changed).toMatchObject({ code: 1, errors: [], changes: [] });
    expect(changed.unread).toEqual([expect.stringMatching(`${file} changed$`)]);
  });

  test.for([
    ['a kustomization stops building', { ...BROKEN, 'm/absent.yaml': web(1) }, { 'm/absent.yaml': null }],
    ['a Policy comes to forbid a mesh', { 'a.yaml': policy(orders()) }, { 'a.yaml': policy(orders(), 'mustnothave') }],
    [
      'Flux is to rename what it applies',
      { 'm/a.yaml': orders(), 'f.yaml': flux('path: ./m') },
      { 'f.yaml': flux('path: ./m, namePrefix: x') },
    ],
    ['one comes to forbid its Namespace', { 'a.yaml': orders() }, { 'p.yaml': policy(SHOP, 'mustnothave') }],
    ['Flux is to stop applying it', { 'm/a.yaml': orders(), 'f.yaml': flux('path: ./m') }, { 'f.yaml': null }],
    [
      'one of two clusters stops applying it',
      { 'm/a.yaml': orders(), 'a/f.yaml': flux('path: ./m'), 'b/f.yaml': flux('path: ./m') },
      { 'b/f.yaml': null },
    ],
    [
      'an overlay patches what applies it',
      {
        'm/a.yaml': orders(),
        'f/f.yaml': flux('path: ./m'),
        'f/kustomization.yaml': kustomization('f.yaml'),
        'x/kustomization.yaml': kustomization('../f'),
      },
      { 'x/kustomization.yaml': kustomization('../f', 'patches: [{path: p.yaml}]'), 'x/p.yaml': flux('namePrefix: x') },
    ],
    [
      'nothing applies its Namespace any more',
      { 'm/a.yaml': orders(), 'ns/ns.yaml': SHOP, 'f.yaml': flux('path: ./ns') },
      { 'f.yaml': null },
    ],
    [
      'a chart of Applications drops its folder',
      {
        'shop/a.yaml': orders(),
        ...chart('c', object('Application', '{{ . }}', '', 'argoproj.io/v1alpha1'), 'apps: [shop, web]'),
      },
      { 'c/values.yaml': 'apps: [web]' },
    ],
    [
      "a variable's value changes",
      { 'a.yaml': imaged('${IMAGE}'), 'v.yaml': object('ConfigMap', 'v', 'data: {IMAGE: a}') },
      { 'v.yaml': object('ConfigMap', 'v', 'data: {IMAGE: b}') },
    ],
    [
      'a Secret changes that a variable may name',
      { 'a.yaml': orders('{users: "${A}ins"}'), 's.yaml': logins('a') },
      { 's.yaml': logins('b') },
    ],
    [
      'a Secret changes that a mesh without a namespace may read',
      { 'a.yaml': mesh('orders', '{users: logins}'), 's.yaml': logins('a') },
      { 's.yaml': logins('b') },
    ],
    [
      "the operator's chart has another version",
      { 'a.yaml': orders(), 'o.yaml': source('1') },
      { 'o.yaml': source('2') },
    ],
    [
      'a SealedSecret changes in a kustomization of its own',
      { 'm/a.yaml': USER, 's/s.yaml': sealed('a'), 's/kustomization.yaml': kustomization('s.yaml') },
      { 's/s.yaml': sealed('b') },
    ],
    [
      'its Namespace goes from beside a remote base',
      {
        'm/a.yaml': orders(),
        'i/ns.yaml': SHOP,
        'i/kustomization.yaml': kustomization('ns.yaml, "file:///nonexistent//x"'),
      },
      { 'i/ns.yaml': web(1) },
    ],
    [
      'a mesh changes in a Template with another extension',
      { 't.yaml.tmpl': template(sized(1)) },
      { 't.yaml.tmpl': template(sized(2)) },
    ],
  ])('--fail-on fails if %s', async ([, files, edits]) => {
    expect(await gate(files, edits)).toMatchObject({
      code: 1,
      changes: [],
      unread: [expect.stringContaining('changed')],
    });
  });

  test.for([
    [
      'a second Flux object applies a mesh to another namespace',
      { 'm/a.yaml': mesh('orders'), 'f/a.yaml': flux('path: ./m, targetNamespace: shop') },
      { 'f/b.yaml': flux('path: ./m, targetNamespace: x') },
    ],
    [
      'a new cluster gives a variable its own value',
      { 'a.yaml': imaged('${IMAGE}'), 'a/v.yaml': object('ConfigMap', 'v', 'data: {IMAGE: a}') },
      { 'b/v.yaml': object('ConfigMap', 'v', 'data: {IMAGE: b}') },
    ],
    [
      'a new mesh comes with its encrypted Secret',
      { 'web.yaml': web(1) },
      { 'a.yaml': USER, 's.yaml': sops('logins', 'a') },
    ],
    [
      "Flux gets another application's image and patch",
      { 'm/a.yaml': orders(), 'f/a.yaml': flux('path: ./m') },
      {
        'f/a.yaml': flux(
          'path: m, images: [{name: web, newTag: v2}], patches: [{target: {kind: HelmRelease, name: web}, patch: x}]',
        ),
      },
    ],
    [
      'another object changes in a Template with another extension',
      { 't.yaml.tmpl': `${template(orders())}- ${indented(web(1), 2)}` },
      { 't.yaml.tmpl': `${template(orders())}- ${indented(web(2), 2)}` },
    ],
    [
      'another file changes in an unbuildable kustomization that has its Namespace',
      {
        'm/a.yaml': orders(),
        'i/ns.yaml': SHOP,
        'i/b.yaml': web(1),
        'i/kustomization.yaml': kustomization('ns.yaml, b.yaml, absent'),
      },
      { 'i/b.yaml': web(2) },
    ],
  ])('--fail-on passes if %s', async ([, files, edits]) => {
    expect((await gate(files, edits)).code).toBe(0);
  });

  test("none of it matters if it is another application's", async () => {
    const others = (n) => ({
      ...chart('c', logins('{{ .Values.a }}', 'web'), `a: ${n}`),
      ...chart(
        'd',
        `${object('Namespace', '{{ .Values.ns | default "x" }}')}---\n${logins('a', '{{ .Release.Name }}ins')}`,
        `logins: ${n}`,
      ),
      's.yaml': sops('web', n),
      'a.yaml': object(
        'Application',
        'web',
        `spec: {source: {path: ., targetRevision: v${n}}}`,
        'argoproj.io/v1alpha1',
      ),
      'k/kustomization.yaml': kustomization(`absent-${n}.yaml`),
      'flux/f.yaml': `${flux(`path: ./k, targetNamespace: n${n}`)}---\n${flux(`path: ./m, interval: ${n}m, postBuild: {substitute: {WEB: v${n}}}`)}`,
    });
    expect(await gate({ 'm/a.yaml': USER, ...others(1) }, others(2))).toMatchObject({ code: 0, unread: [] });
  });

  test("a chart's mesh is not read, so neither is a change to the Secret that it names", async () => {
    const { code, unread } = await gate({ ...chart('c', USER), 's.yaml': logins('a') }, { 's.yaml': logins('b') });
    expect({ code, unread }).toEqual({ code: 1, unread: ['s.yaml changed', 'c/Chart.yaml'] });
  });

  test('an encrypted Secret is the same in two renderings of a chart', async () => {
    const rendered = `${USER}---\n${sops('logins', 'a')}`;
    const cwd = write({ 'before.yaml': rendered, 'after.yaml': rendered }, scratchFolder());
    expect(await run(cwd, '-f after.yaml --base before.yaml --fail-on restart')).toMatchObject({
      code: 0,
      unread: ['after.yaml'],
    });
  });

  test('a resource that keeps its kustomization from being built is an error, with its line', async () => {
    expect((await check({ ...KUSTOMIZED, 'base/a.yaml': `${orders()}\tbroken` })).errors).toEqual(['base/a.yaml:5']);
  });

  test("the Namespace of a FlowCollector's children counts too", async () => {
    const collector = object('FlowCollector', 'cluster', 'spec: {namespace: shop}', 'flows.netobserv.io/v1beta2');
    const { code, stdout } = await gate({ 'a.yaml': collector, 'ns.yaml': SHOP }, { 'ns.yaml': null });
    expect(JSON.parse(stdout).changes).toEqual([{ effect: 'delete', kind: 'Namespace', name: 'shop' }]);
    expect(code).toBe(1);
  });

  test('without kustomize or kubectl, a kustomization is not guessed at', async () => {
    const { code, stdout } = await gate(KUSTOMIZED, { 'base/a.yaml': sized(2) }, '', { PATH: scratchFolder() });
    expect(stdout).toContain('neither kustomize nor kubectl is installed');
    expect(code).toBe(1);
  });

  test("kustomize's message is not shown, as it may quote a Secret", async () => {
    const files = { ...KUSTOMIZED, 'base/ns.yaml': 'apiVersion: v1\nkind: Secret\nstringData: {a: hunter2}' };
    expect(await check(files)).toMatchObject({
      unread: ['base/kustomization.yaml'],
      stdout: expect.not.stringContaining('hunter2'),
    });
  });

  test('nothing outside a git repository is read', async () => {
    const folder = write(
      {
        'outside/a.yaml': WRONG,
        'repo/m': link('../outside'),
        'repo/k/kustomization.yaml': kustomization('a.yaml, ../../outside/a.yaml'),
        'repo/k/a.yaml': mesh('k'),
      },
      scratchFolder(),
    );
    execFileSync('git', ['init', '-q', join(folder, 'repo')]);
    expect(await run(join(folder, 'repo'), '-f .')).toMatchObject({
      resources: 0,
      unread: ['k/kustomization.yaml', 'm'],
    });
  });

  test('input past the limit is refused before it has been read whole', async () => {
    const child = spawn(process.execPath, [main, 'check', '-f', '-'], { stdio: ['pipe', 'ignore', 'ignore'] });
    const exited = once(child, 'exit');
    child.stdin.on('error', () => undefined);
    let mebibytes = 0;
    while (mebibytes < 400 && !(await new Promise((done) => child.stdin.write(Buffer.alloc(2 ** 20, '#'), done))))
      mebibytes++;
    child.stdin.end();
    expect((await exited)[0]).toBe(2);
    expect(mebibytes).toBeLessThan(80);
  });
});
