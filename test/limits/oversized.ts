// Inputs past each limit, as large as Kubernetes would store them. Each gives what the user is then told.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { Obj } from '@flotilla/runtime';
import { runPlan, type TestOutcome } from '@flotilla/runtime/testing';
import { Compute, OpenStackError, parseCloud } from 'openstack-client-ts';
import * as netobserv from '../../apps/console-plugin/src/fixtures.ts';
import { PrometheusRule } from '../../apps/console-plugin/src/kinds.ts';
import * as sdn from '../../apps/contrail-provisioner/src/fixtures.ts';
import { Interconnect } from '../../apps/interconnect/src/api.ts';
import { interconnectController } from '../../apps/interconnect/src/controller.ts';
import * as ocm from '../../apps/ocm-agent/src/fixtures.ts';

const KiB = 1024;
const MiB = 1024 * KiB;

const fill = (unit: string, bytes: number): string => unit.repeat(Math.floor(bytes / unit.length));
const many = <T>(length: number, make: (index: number) => T): T[] => Array.from({ length }, (_, index) => make(index));

function told({ problems = [], events = [] }: TestOutcome): string {
  return [...problems.slice(0, 10), ...events].map(({ reason, message }) => `${reason}: ${message}`).join('\n');
}

async function refusal(work: Promise<unknown>): Promise<string> {
  try {
    await work;
    return 'accepted';
  } catch (error) {
    if (error instanceof OpenStackError) return error.message;
    throw error;
  }
}

const cloudsYaml = (text: string): Promise<string> => refusal(parseCloud(text, 'cloud'));

/** Lists keypairs from a server of our own, which is a sound Keystone, and a Nova that gives these pages. */
async function novaReplies(page: (index: number) => string | Buffer): Promise<string> {
  let pages = 0;
  const token = JSON.stringify({ token: { expires_at: '2100-01-01T00:00:00Z', user: { id: 'user' } } });
  const server = createServer((request, response) => {
    response.setHeader('x-subject-token', 'token').end(request.method === 'POST' ? token : page(pages++));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = server.address();
  if (typeof address !== 'object' || !address) throw new Error('The server has no port');
  const url = `http://127.0.0.1:${address.port}`;
  const auth = { auth_url: url, application_credential_id: 'id', application_credential_secret: 'secret' };
  const cloud = await parseCloud(JSON.stringify({ clouds: { a: { auth, compute_endpoint_override: url } } }), 'a');
  return refusal(new Compute(cloud, { proxyEnv: {} }).listKeypairs()).finally(() => server.close());
}

function pageOf(index: number, publicKey: string): string {
  const keypairs = [{ keypair: { name: 'key', public_key: publicKey } }];
  return JSON.stringify({ keypairs, keypairs_links: [{ rel: 'next', href: `?marker=${index}` }] });
}

const pullSecret = async (secret: Obj): Promise<string> =>
  told(await ocm.planAgent(ocm.agent(), [...ocm.HEALTHY, secret]));

async function healthRules(count: number, text: string): Promise<string> {
  const spec = { groups: [{ rules: [{ record: 'rate', labels: { netobserv: 'true' } }] }] };
  const metadata = { labels: { netobserv: 'true' }, annotations: { 'netobserv.io/network-health': text } };
  const objects = many(count, (index) => netobserv.object(PrometheusRule, `team/rule-${index}`, { spec }, metadata));
  return told(await netobserv.planFor({}, { objects, serves: [PrometheusRule] }));
}

/** The Vrouter has no status, so the plan has to read the stored list. */
async function nodeList(text: string): Promise<string> {
  const name = 'prov-provisionmanager-configmap-vrouternodes';
  const stored = sdn.stored(sdn.configMap(name, { 'vrouternodes.yaml': text }));
  const outcome = await sdn.plan([sdn.lead(), stored, sdn.contrail('Vrouter', 'restored')]);
  const written = outcome.objects.find(({ metadata }) => metadata.name === name);
  if (!written) return told(outcome);
  return `It lists ${JSON.stringify(written).split('hostname').length - 1} machines`;
}

async function mesh(spec: object, status?: object): Promise<string> {
  const { apiVersion, kind } = Interconnect;
  const resource = { apiVersion, kind, metadata: { name: 'mesh', namespace: 'team', uid: 'uid' }, spec, status };
  return told(await runPlan(interconnectController('router'), resource));
}

const provisioner = async (service: object): Promise<string> =>
  told(await sdn.plan([sdn.lead()], { of: sdn.resource(service) }));

const wideMap = (count: number, value: unknown): object =>
  Object.fromEntries(many(count, (index) => [index.toString(36), value]));

export const OVERSIZED: Readonly<Record<string, readonly [() => Promise<string>, RegExp]>> = {
  'clouds.yaml of 1 MiB': [() => cloudsYaml(fill('a: b\n', MiB)), /larger than 256 KiB/],
  'clouds.yaml of mistakes': [() => cloudsYaml(`[${fill(',', 250 * KiB)}]`), /more than 20000 tokens/],
  'clouds.yaml nested deeply': [() => cloudsYaml(fill('[', 5000) + fill(']', 5000)), /nested more than 100 levels/],
  'clouds.yaml of as many mistakes as it may have': [() => cloudsYaml(`[${fill(',', 19_000)}]`), /not valid YAML/],
  'clouds.yaml that merges one map over and over': [
    () => cloudsYaml(`a: &a ${JSON.stringify(wideMap(1000, 1))}\nb:\n${'- <<: *a\n'.repeat(1000)}`),
    /more than 20000 values/,
  ],

  'a reply of 64 MiB': [() => novaReplies(() => Buffer.alloc(64 * MiB, ' ')), /larger than 4 MiB/],
  'a reply of empty objects': [() => novaReplies(() => `[${fill('{},', 3 * MiB)}0]`), /over 100000 objects/],
  'a reply of wrong items': [
    () => novaReplies(() => `{"keypairs":[${fill('0,', 3 * MiB)}0]}`),
    /not of the expected form/,
  ],
  'large pages without end': [() => novaReplies((index) => pageOf(index, fill('k', MiB))), /larger than 8 MiB/],
  'small pages without end': [() => novaReplies((index) => pageOf(index, 'k')), /more than 1000 pages/],

  'a pull secret with a token of 1 MiB': [
    () => pullSecret(ocm.pullSecretWith(fill('t', MiB - KiB))),
    /PullSecretUnusable: .* over 65536 characters/,
  ],
  'a pull secret nested deeply': [
    () => pullSecret(ocm.pullSecret(fill('[', MiB / 2) + fill(']', MiB / 2))),
    /PullSecretUnusable: .* does not hold JSON/,
  ],

  'health annotations of 5 MiB together': [
    () => healthRules(20, JSON.stringify({ rate: { summary: fill('s', 250 * KiB) } })),
    /HealthRulesSkipped: .*share of 512 KiB/,
  ],
  'health annotations of 25,000 values each': [
    () => healthRules(20, JSON.stringify({ rate: wideMap(25_000, '') })),
    /HealthRulesSkipped: .*more than 64 values/,
  ],
  'a health annotation of wrong values': [
    () => healthRules(1, JSON.stringify({ rate: wideMap(30_000, 0) })),
    /HealthRulesSkipped: .*not JSON from rule names/,
  ],
  'a health annotation nested deeply': [
    () => healthRules(1, fill('[', 128 * KiB) + fill(']', 128 * KiB)),
    /HealthRulesSkipped: .*not JSON from rule names/,
  ],

  "a node list of 18,000 machines in the original's format": [
    () => nodeList(many(18_000, (index) => `- ipAddress: 10.0.0.1\n  hostname: h${index}\n  asn: 1\n`).join('')),
    /It lists 18000 machines/,
  ],
  'a node list of brackets': [() => nodeList(fill('[', MiB)), /It lists 0 machines/],
  'a node list of items full of brackets': [
    () => nodeList(fill(`- ipAddress: hostname \n  x: ${fill('[', 4000)}\n`, MiB)),
    /It lists 0 machines/,
  ],
  'a node list of wrong items, as YAML': [() => nodeList(fill('- a\n', MiB)), /It lists 0 machines/],
  'a node list of wrong items, as JSON': [() => nodeList(`[${fill('0,', MiB - 3)}0]`), /It lists 0 machines/],

  'a stored list of 500,000 wrong items': [
    () => mesh({ listeners: many(500_000, () => 0) }),
    /InvalidSpec: spec\.listeners/,
  ],
  'a stored list of 300,000 empty items': [
    () => mesh({ connectors: many(300_000, () => ({})) }),
    /InvalidSpec: spec\.connectors/,
  ],
  'a stored map of 165,000 wrong values': [
    () => mesh({ deploymentPlan: { nodeSelector: wideMap(165_000, 0) } }),
    /InvalidSpec: spec\.deploymentPlan\.nodeSelector/,
  ],
  'a stored status of 500,000 wrong conditions': [() => mesh({}, { conditions: many(500_000, () => 0) }), /RollingOut/],
  'a stored list of 16,384 pull Secrets': [
    () => mesh({ deploymentPlan: { imagePullSecrets: many(16 * KiB, (index) => ({ name: `s${index}` })) } }),
    /InvalidSpec: spec\.deploymentPlan\.imagePullSecrets/,
  ],
  'the longest lists that the CRD of Interconnect admits': [
    () => {
      const [ports, empty] = [many(128, () => ({ port: 1 })), many(4096, () => ({}))];
      const listeners = { listeners: ports, edgeListeners: ports, interRouterListeners: ports };
      return mesh({ ...listeners, addresses: empty, linkRoutes: many(4096, () => ({ direction: 'in' })) });
    },
    /InvalidSpec: spec/,
  ],
  'a list of 300,000 containers, which the CRD cannot check': [
    () => provisioner({ containers: many(300_000, () => ({})) }),
    /InvalidSpec: spec\.serviceConfiguration\.containers/,
  ],
  'a list of 500,000 numbers for containers': [
    () => provisioner({ containers: many(500_000, () => 0) }),
    /InvalidSpec: spec\.serviceConfiguration\.containers: .*too large/,
  ],
  'a command of 500,000 numbers, which the CRD cannot check': [
    () => provisioner({ containers: { provisioner: { image: 'a', command: many(500_000, () => 0) } } }),
    /InvalidSpec: spec\.serviceConfiguration\.containers/,
  ],
};
