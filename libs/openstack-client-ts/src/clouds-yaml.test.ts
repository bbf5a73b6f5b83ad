import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { OpenStackError, parseCloud } from './index.ts';

const base = { auth_url: 'https://id.test/v3', username: 'ana', password: 'hunter2', project_name: 'web' };
const file = (auth = {}, rest = {}) => stringify({ clouds: { a: { auth: { ...base, ...auth }, ...rest } } });
const withPassword = (text) => file().replace('hunter2', text);
const parse = (text) => parseCloud(text, 'a');
const stock = { id: 'default' };

describe('settings', () => {
  const domains = (user, project) => ({ credentials: { user: { domain: user }, project: { domain: project } } });
  test.each([
    ['no domain', file(), domains(stock, stock)],
    ['one domain for both', file({ domain_name: 'corp' }), domains({ name: 'corp' }, { name: 'corp' })],
    ['two domains', file({ user_domain_id: 'u', project_domain_name: 'p' }), domains({ id: 'u' }, { name: 'p' })],
    [
      'an old name for the project',
      file({ project_name: null, tenant_name: 't' }),
      { credentials: { project: { name: 't' } } },
    ],
    [
      'a project and a domain outside auth too',
      file({ user_domain_id: 'in' }, { 'project-name': 'out', user_domain_id: 'out', username: 'out' }),
      {
        credentials: { user: { name: 'ana', domain: { id: 'out' } }, project: { name: 'out' } },
        overridden: ['project_name', 'user_domain_id'],
      },
    ],
    [
      'an old name for the project outside auth',
      file({}, { tenant_name: 't' }),
      { credentials: { project: { name: 'web' } } },
    ],
    ['an empty project outside auth', file({}, { project_name: '' }), { credentials: { project: { name: 'web' } } }],
    ['digits as a password', withPassword('0012e3'), { credentials: { password: '0012e3' } }],
    ['a word that YAML 1.1 takes for false', withPassword('no'), { credentials: { password: 'no' } }],
    ['the old name of the interface', file({}, { endpoint_type: 'internalURL' }), { interfaces: ['internal'] }],
    ['verify: no', file({}, { verify: 'no' }), { verify: false }],
    ['insecure: true', file({}, { insecure: true }), { verify: false }],
    ['a null region', file({}, { region_name: null }), { region: undefined, verify: true, interfaces: ['public'] }],
    [
      'an override',
      file({}, { compute_endpoint_override: 'http://n.test/v2.1/' }),
      { computeUrl: 'http://n.test/v2.1' },
    ],
    ['a profile beside an auth_url', file({}, { profile: 'ovh' }), { authUrl: 'https://id.test/v3' }],
    ['a long timeout', file({}, { api_timeout: 3600 }), { timeoutMs: 300_000 }],
    [
      'a merge key',
      `x: &x {region_name: r, interface: admin}\n${file({}, { interface: 'internal' })}    <<: *x\n`,
      { region: 'r', interfaces: ['internal'] },
    ],
  ])('%s', async (_, text, expected) => {
    expect(await parse(text)).toMatchObject(expected);
  });

  test('the id of a project wins over its name', async () => {
    expect((await parse(file({ project_id: '12' }))).credentials.project).toEqual({ id: '12' });
  });

  test('an application credential needs no auth_type, and drops the project', async () => {
    const byId = file({ application_credential_id: 'i', application_credential_secret: 's' });
    expect((await parse(byId)).credentials).toEqual({ id: 'i', secret: 's' });
    const byName = file({ application_credential_name: 'n', application_credential_secret: 's' });
    expect((await parse(byName)).credentials).toEqual({ name: 'n', secret: 's', user: { name: 'ana', domain: stock } });
  });

  test.each(['/id', '/id/', '/id/v3', '/id/v3/', '//id//v3'])('auth_url ending in %s', async (path) => {
    expect((await parse(file({ auth_url: `https://id.test${path}` }))).authUrl).toBe('https://id.test/id/v3');
  });

  test.each([
    ['under the names of the settings', { cacert: 'CA', cert: 'CERT', key: 'KEY' }],
    ['under the last parts of the paths', { 'ca.pem': 'CA', 'me.pem': 'CERT', 'me.key': 'KEY' }],
  ])('takes the files that come with it %s', async (_, files) => {
    const text = file({}, { cacert: '/x/ca.pem', cert: '/x/me.pem', key: '~/me.key' });
    expect(await parseCloud(text, 'a', (name) => files[name])).toMatchObject({
      ca: 'CA',
      clientCertificate: { cert: 'CERT', key: 'KEY' },
    });
  });

  test('refuses by name a missing key, and a file beside it that is not text', async () => {
    const read = (files) => parseCloud(file({}, { cert: 'c', key: 'k' }), 'a', (name) => files[name]);
    await expect(read({ cert: 'CERT' })).rejects.toThrow(/^key is set/);
    for (const name of ['cacert', 'secure.yaml']) {
      await expect(read({ [name]: Buffer.of(0x30, 0x82) })).rejects.toThrow(`${name}: this is not UTF-8`);
    }
  });

  test('a path to a CA is not read', async () => {
    expect(await parse(file({}, { cacert: import.meta.filename }))).not.toHaveProperty('ca');
  });
});

test.each([
  ['a byte-order mark', (text) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['big-endian UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['empty documents', (text) => `---\n${text}---\n`],
])('reads a file saved with %s', async (_, save) => {
  expect((await parse(save(withPassword('pässword')))).credentials.password).toBe('pässword');
});

const bomb = Array.from({ length: 40 }, (_, n) => `k${n + 1}: &k${n + 1} {<<: [*k${n}, *k${n}], x: [*k${n}, *k${n}]}`);

test.each([
  ['a code page', Buffer.from(withPassword('hunter2ä'), 'latin1'), /^clouds.yaml: this is not UTF-8/],
  ['UTF-16 without a mark', Buffer.from(file(), 'utf16le'), /^clouds.yaml: .*UTF-8/],
  ['aliases that multiply', `k0: &k0 {a: b}\n${bomb.join('\n')}\n${file()}`, /more than 20000 values/],
  ['regions as text', file({}, { regions: 'hunter2' }), /^regions must be a list/],
  ['a region without a name', file({}, { regions: [{ values: {} }] }), /^each item of regions/],
  ['a region with settings outside values', file({}, { regions: [{ name: 'a', verify: false }] }), /^each item/],
  ['{region_name} without a region', file({ auth_url: 'https://{region_name}.test' }), /^auth_url holds {region_name}/],
  ['{password} in an address', file({ auth_url: 'https://{password}.test' }), /^auth_url holds/],
  ['a trust beside a project', file({ trust_id: 'hunter2' }), /^trust_id/],
  ['a system scope', file({ project_name: null, system_scope: 'all' }), /^system_scope/],
  ['a token', file({ password: null, token: 'hunter2' }), /^token/],
  ['an unknown interface in a list', file({}, { interface: ['public', 'hunter2'] }), /^interface/],
  ['a timeout with a unit', file({}, { api_timeout: '30s' }), /^api_timeout/],
  ['a client certificate that does not come with it', file({}, { cert: import.meta.filename }), /^cert is set/],
  ['no password', file({ password: undefined }), /^password is missing/],
  [
    'a profile alone',
    file({ auth_url: undefined }, { profile: 'hunter2' }),
    /^profile .*clouds-public.yaml.* write out auth_url, region_name/,
  ],
  ['another auth_type', file({}, { auth_type: 'hunter2' }), /^auth_type/],
  ['a URL without a scheme', file({ auth_url: 'hunter2:5000' }), /^auth_url/],
  ['a path under verify', file({}, { verify: '/hunter2' }), /^verify/],
  ['a password read as an alias', withPassword('*hunter2'), /yaml:6: .*needs quotes/],
  ['a password read as a tag', withPassword('!hunter2'), /yaml:6: .*needs quotes/],
  ['a password read as a list', withPassword('[hunter2]'), /^password must be text/],
  ['an open quote', withPassword('"hunter2'), /closing quote/],
  ['curly quotes', withPassword('“hunter2”'), /yaml:6: .*curly/],
  ['a no-break space', file().replace('password: ', 'password:\u00a0'), /yaml:6: .*no-break/],
  ['a Markdown fence', `\`\`\`yaml\n${file()}\`\`\`\n`, /yaml:1: .*Markdown/],
  ['tabs', file().replaceAll('  ', '\t'), /tab/],
  ['a repeated key', `${file()}      password: hunter2\n`, /yaml:8: .*twice/],
  ['two documents', `${file()}---\n${file()}`, /more than one/],
  ['no clouds', '', /no "clouds"/],
  ['too many bytes', `${file()}#${'x'.repeat(256 * 1024)}`, /larger than 256 KiB/],
  ['too many tokens', `x: [${'a,'.repeat(100_000)}]`, /more than 20000 tokens/],
  ['too many bad escapes', `x: "${'\\q'.repeat(100_000)}"`, /more than 20000 tokens/],
  [
    'too many merged values',
    `x: &x {${[...Array(999).keys()].join()}}\ny: [${'{<<: *x},'.repeat(99)}]`,
    /more than 20000/,
  ],
  ['deep nesting', `x: ${'['.repeat(101)}${']'.repeat(101)}`, /nested/],
  ['nesting beyond the stack', `x: ${'['.repeat(9000)}${']'.repeat(9000)}`, /nested/],
])('refuses %s, quoting nothing', async (_, text, message) => {
  const error = await parse(text).catch((error) => error);
  expect(error).toMatchObject({ kind: 'misconfigured', message: expect.stringMatching(message) });
  expect(error.stack).not.toContain('hunter2');
});

test('a cloud that is not there is named', async () => {
  await expect(parseCloud(file(), 'constructor')).rejects.toMatchObject({
    kind: 'not-configured',
    message: 'clouds.yaml has no cloud "constructor"',
  });
});

test('a damaged file gives a cloud, or an error of ours without the password', async () => {
  const text = file();
  const damage = fc.string({ unit: fc.constantFrom(...'[]{}&*!|>\'"%@`#:,?- \n\t\\'), maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(fc.nat(text.length), damage, async (at, inserted) => {
      const result = await parse(text.slice(0, at) + inserted + text.slice(at)).catch((error) => error);
      if (!(result instanceof Error)) return void expect(result.authUrl).toMatch(/\/v3$/);
      expect(result).toBeInstanceOf(OpenStackError);
      expect(result.message).not.toMatch(/hunt|ter2/);
    }),
    { seed: 1, numRuns: 500 },
  );
});
