import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Lease } from '@flotilla/kube-client/kinds';
import { FaultProxy } from '../../harness/fault-proxy.ts';
import { eventually, type OperatorProcess } from '../../harness/index.ts';
import { isStoring, type TestEnvironment } from '../environment.ts';
import type { FaultClass, Reference } from '../reference.ts';
import { differences, type State } from '../state.ts';

/** How long a standby is watched for writes. */
const STANDING_BY_MS = 1500;

interface Replica {
  readonly process: OperatorProcess;
  readonly proxy: FaultProxy;
}

/** Removes the leader of two replicas, and returns what would bring it back. */
type Removal = (leader: Replica) => (() => void) | undefined;

const signal =
  (name: NodeJS.Signals): Removal =>
  ({ process }) => {
    process.process.signal(name);
    return undefined;
  };
const REMOVALS: readonly (readonly [name: string, limitMs: number, remove: Removal])[] = [
  ['a clean stop', 3000, signal('SIGTERM')],
  ['a kill', 20_000, signal('SIGKILL')],
  [
    'a freeze',
    20_000,
    (leader) => {
      signal('SIGSTOP')(leader);
      return () => signal('SIGCONT')(leader);
    },
  ],
  [
    'a cut',
    20_000,
    ({ proxy }) => {
      proxy.blackHole();
      return () => {
        proxy.heal();
      };
    },
  ],
  ['a cut from the Lease alone', 20_000, ({ proxy }) => void proxy.inject({ resource: 'leases' }, { type: 'hang' })],
];

export const failover: FaultClass = (env, reference) =>
  REMOVALS.map(([name, limitMs, remove]) => ({
    name,
    async run() {
      const replicas: Replica[] = [];
      const start = async (): Promise<Replica> => {
        const proxy = await FaultProxy.start(env.cluster.api.credentials);
        const replica = { proxy, process: await env.replica(proxy, ['--leader-elect']) };
        replicas.push(replica);
        return replica;
      };
      try {
        const leader = await start();
        await eventually(() => leads(leader));
        await handOver(env, reference, leader, await start(), limitMs, remove);
      } finally {
        for (const { process, proxy } of replicas) await process.kill().then(() => proxy.stop());
        await env.cluster.in('operators').delete(Lease, `flotilla-${env.subject.operator.name}`);
      }
    },
  }));

async function leads({ process }: Replica): Promise<boolean> {
  return /^leader_election_master_status\{.*\} 1$/m.test(await process.metrics());
}

async function handOver(
  env: TestEnvironment,
  reference: Reference,
  leader: Replica,
  standby: Replica,
  limitMs: number,
  remove: Removal,
): Promise<void> {
  const reaches = (state: State): Promise<void> =>
    env.until(async () => {
      assert.deepEqual(differences(state, await env.state()), []);
    });
  await env.apply(env.subject.first);
  await reaches(reference.first);
  await sleep(STANDING_BY_MS);
  assert.deepEqual(standby.proxy.requests(isStoring), [], 'the standby wrote');

  const bringBack = remove(leader);
  await eventually(() => leads(standby), { timeoutMs: limitMs, intervalMs: 200 });
  const before = leader.proxy.requests(isStoring).length;
  await env.apply(env.subject.second);
  bringBack?.();
  await reaches(reference.second);
  await eventually(() => !leader.process.running);
  await sleep(200);
  assert.equal(leader.proxy.requests(isStoring).length, before, 'the former leader wrote');
}
