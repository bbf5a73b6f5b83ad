// Every flag of the command. Parsing, `--help` and shell completion all read this table.
import { parseArgs } from 'node:util';
import { asError } from '@flotilla/kube-client';
import { UsageError } from '@flotilla/runtime/internal';

export const OPTIONS = {
  namespace: { type: 'string', short: 'n', value: 'NAME', help: "The namespace. Default: the context's." },
  'all-namespaces': { type: 'boolean', short: 'A', help: 'Every namespace.' },
  selector: { type: 'string', short: 'l', value: 'LABELS', help: 'Only the resources whose labels match.' },
  context: { type: 'string', value: 'NAME', help: 'The kubeconfig context.' },
  kubeconfig: {
    type: 'string',
    value: 'FILE',
    help: "The kubeconfig. Default: KUBECONFIG, ~/.kube/config, or else the pod's ServiceAccount.",
  },
  as: { type: 'string', value: 'USER', help: 'Act as this user, or as system:serviceaccount:NAMESPACE:NAME.' },
  'as-group': { type: 'string', multiple: true, value: 'GROUP', help: 'A group to act as. May be repeated.' },
  'as-uid': { type: 'string', value: 'UID', help: 'The uid to act as.' },
  'request-timeout': {
    type: 'string',
    value: 'TIME',
    help: 'How long to wait for one request, such as 5s or 2m; 0 is no limit. Default: 30s.',
  },
  all: { type: 'boolean', help: 'Every resource in the namespace, or with -A in the cluster. A KIND narrows that.' },
  file: { type: 'string', value: 'FILE', help: 'The backup. A restore also takes - for standard input.' },
  'keep-running': {
    type: 'string',
    multiple: true,
    value: 'NAMESPACE/NAME',
    help: 'A workload that looks like the original, but writes none of the objects that are taken over.',
  },
  output: { type: 'string', short: 'o', value: 'FORMAT', help: 'The form of the report. Default: text.' },
  watch: { type: 'boolean', short: 'w', help: 'Keep running, and show changes.' },
  filename: {
    type: 'string',
    short: 'f',
    multiple: true,
    value: 'PATH',
    help: 'A file, a folder with its subfolders, or - for standard input.',
  },
  recursive: { type: 'boolean', short: 'R', help: 'Accepted, as for kubectl. Subfolders are always read.' },
  base: { type: 'string', multiple: true, value: 'PATH', help: 'The files before the change.' },
  exclude: {
    type: 'string',
    multiple: true,
    value: 'PATTERN',
    help: "A path to leave out, such as 'test/**' or '*.tmpl'.",
  },
  'fail-on': {
    type: 'string',
    multiple: true,
    value: 'EFFECTS',
    help: 'Fail if the change has one of these effects: create, change, restart, delete.',
  },
  'api-versions': {
    type: 'string',
    short: 'a',
    multiple: true,
    value: 'APIS',
    help: 'Optional APIs that the cluster serves, such as route.openshift.io/v1.',
  },
  set: {
    type: 'string',
    multiple: true,
    value: 'NAME=VALUE',
    help: "An operator's flag, such as interconnect.router-image=IMAGE. For check, also a ${VARIABLE} of the files.",
  },
  'ignore-pause': { type: 'boolean', help: 'Show what would happen if no resource were paused.' },
  timeout: {
    type: 'string',
    value: 'TIME',
    help: 'How long to wait for the operator, such as 90s or 5m; 0 does not wait. Default: 60s.',
  },
  yes: { type: 'boolean', short: 'y', help: 'Do not ask first. Needed without a terminal.' },
  help: { type: 'boolean', short: 'h', help: 'Show this help.' },
  version: { type: 'boolean', help: 'Show the version.' },
} as const;

export type OptionName = keyof typeof OPTIONS;
export type Options = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>['values'];
export type Format = 'text' | 'json' | 'markdown';

export const CONNECTION_OPTIONS = ['context', 'kubeconfig', 'as', 'as-group', 'as-uid', 'request-timeout'] as const;
export const CLUSTER_OPTIONS = ['namespace', 'all-namespaces', 'selector', ...CONNECTION_OPTIONS] as const;

export interface Command {
  /** What follows the command's name. */
  readonly usage: string;
  readonly summary: string;
  readonly options: readonly OptionName[];
  /** What `-o` takes beside `text`. */
  readonly formats?: readonly Format[];
  /** Resolves to 0, or to 1 for findings. What it throws is exit code 2. */
  run(args: readonly string[], options: Options, format: Format): Promise<number>;
}

export function parseOptions(args: readonly string[]): { options: Options; positionals: string[] } {
  try {
    // kubectl takes `-n=shop`, where parseArgs would keep the `=`.
    const split = args.flatMap((arg) => /^(-[a-z])=(.*)$/s.exec(arg)?.slice(1) ?? arg);
    const { values, positionals } = parseArgs({ args: split, options: OPTIONS, allowPositionals: true });
    return { options: values, positionals };
  } catch (error) {
    throw new UsageError(asError(error).message.replace(/\. To specify.*/s, ''));
  }
}

/** The items of a flag that may be repeated, and takes commas. */
export function listOf(values: readonly string[] = []): string[] {
  return values.flatMap((value) => value.split(',').map((item) => item.trim())).filter(Boolean);
}

/** In milliseconds. */
export function parseTimeout(text = '60s'): number {
  const [match, hours = 0, minutes = 0, seconds = 0] = /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s?)?$/.exec(text) ?? [];
  if (!match) throw new UsageError('--timeout takes a time such as 90s or 5m');
  return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
}
