// What a benchmark reads off a process and off the API server's audit log. Linux only, as it reads /proc.
import { createReadStream, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { eventually, type Cluster, type OperatorProcess } from '../harness/index.ts';

const TICKS_A_SECOND = 100;
const LANES = 16;
const QUIET_MS = 3000;
const SAMPLE_BYTES = 256 * 1024;

export interface Usage {
  readonly cpuSeconds: number;
  readonly residentMiB: number;
  readonly peakMiB: number;
}

function cpuSecondsOf(pid: number | undefined, userField = 11): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? [];
  return (Number(fields[userField]) + Number(fields[userField + 1])) / TICKS_A_SECOND;
}

export const endedChildrenCpuSeconds = (): number => cpuSecondsOf(process.pid, 13);

export function usage({ process: { pid } }: OperatorProcess): Usage {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const mebibytes = (field: string): number => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
  return { cpuSeconds: cpuSecondsOf(pid), residentMiB: mebibytes('VmRSS'), peakMiB: mebibytes('VmHWM') };
}

/** The CPU that etcd and the API server have used so far. */
export function serverCpuSeconds({ controlPlane }: Cluster): number {
  return sum(['etcd', 'kube-apiserver'].map((program) => cpuSecondsOf(controlPlane.pidOf(program))));
}

/** The environment of an operator whose live heap is to be read. */
export const WITH_HEAP_PROBE = {
  NODE_OPTIONS: `--expose-gc --import=${pathToFileURL(join(import.meta.dirname, 'heap-probe.js')).href}`,
};

export async function liveHeapMiB(operator: OperatorProcess): Promise<number> {
  const readings = (): string[] => operator.log().match(/(?<=^live heap )\d+$/gm) ?? [];
  const { length } = readings();
  operator.process.signal('SIGUSR2');
  await eventually(() => readings().length > length);
  return Number(readings().at(-1)) / 2 ** 20;
}

/** The sum of a metric's series. */
export async function total(operator: OperatorProcess, metric: string): Promise<number> {
  const values = (await operator.metrics()).matchAll(new RegExp(`^${metric}(?:\\{.*\\})? (.+)$`, 'gm'));
  return sum(Array.from(values, ([, value]) => Number(value)));
}

/** Does the work sixteen items at a time, and resolves to the seconds that it took. */
export async function inLanes<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<number> {
  const began = performance.now();
  const rest = items.values();
  await Promise.all(
    Array.from({ length: LANES }, async () => {
      for (const item of rest) await work(item);
    }),
  );
  return (performance.now() - began) / 1000;
}

export const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

export const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

const Event = z.object({
  verb: z.string(),
  requestReceivedTimestamp: z.string(),
  stageTimestamp: z.string(),
  responseStatus: z.object({ code: z.number() }).optional(),
  objectRef: z.object({ resource: z.string(), namespace: z.string().optional() }),
});

export interface TimedRequest {
  readonly verb: string;
  readonly resource: string;
  readonly namespace?: string;
  readonly code: number;
  readonly began: number;
  readonly ended: number;
}

/** Watches, Leases and polls of discovery go on at rest, and are no sign of work. */
function isWork(line: string): boolean {
  return line.includes('"objectRef":{"resource"') && !/"verb":"watch"|"resource":"leases"/.test(line);
}

/** Runs `act`, waits until operators have stopped asking for things, and returns what they asked. */
export async function requestsDuring(
  { controlPlane: { auditLog } }: Cluster,
  act: () => Promise<unknown>,
): Promise<TimedRequest[]> {
  const start = statSync(auditLog).size;
  await act();
  // Only the log's end is read meanwhile, so that measuring takes no CPU from what is measured.
  for (let busy = true; busy;) {
    const { size } = statSync(auditLog);
    await sleep(QUIET_MS);
    busy = (await text(createReadStream(auditLog, { start: size, end: size + SAMPLE_BYTES }))).split('\n').some(isWork);
  }
  const requests: TimedRequest[] = [];
  for await (const line of createInterface(createReadStream(auditLog, { start }))) {
    if (!line.startsWith('{"kind"') || !line.endsWith('}') || !isWork(line)) continue;
    const { verb, objectRef, responseStatus, requestReceivedTimestamp, stageTimestamp } = Event.parse(JSON.parse(line));
    requests.push({
      verb,
      ...objectRef,
      code: responseStatus?.code ?? 0,
      began: Date.parse(requestReceivedTimestamp),
      ended: Date.parse(stageTimestamp),
    });
  }
  return requests;
}

export const isWrite = ({ verb }: TimedRequest): boolean => verb !== 'get' && verb !== 'list';

/** From the start of the first write to the end of the last. */
export function secondsWriting(requests: readonly TimedRequest[]): number {
  const writes = requests.filter(isWrite);
  const first = writes.reduce((time, { began }) => Math.min(time, began), Infinity);
  return (writes.reduce((time, { ended }) => Math.max(time, ended), first) - first) / 1000;
}
