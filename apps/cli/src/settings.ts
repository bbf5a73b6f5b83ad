// The flags that an operator runs with, from its Deployment and from `--set`.
import { asError, hasLabels } from '@flotilla/kube-client';
import type { Container } from '@flotilla/kube-client/kinds';
import type { Obj, Operator } from '@flotilla/runtime';
import { Deployment } from '@flotilla/runtime/kinds';
import {
  checkFlags,
  flagName,
  readFlags,
  runFlags,
  serveFlags,
  setUp,
  UsageError,
  type Setup,
} from '@flotilla/runtime/internal';
import type * as z from 'zod';
import { expand, variablesOf, type ReadSource, type Value, type Variables } from './container-env.ts';
import { OPERATORS } from './operators.ts';

/** The charts put these on an operator's Deployment, beside its name. */
export const OPERATOR_LABELS = { 'app.kubernetes.io/part-of': 'flotilla', 'app.kubernetes.io/component': 'operator' };
const VERSION_LABEL = 'app.kubernetes.io/version';

export interface Settings {
  readonly operator: Operator;
  /** Undefined if the settings are the defaults. */
  readonly deployment: Deployment | undefined;
  /** Every flag, by its key in the schemas. */
  readonly given: Record<string, unknown>;
  readonly namespaces: readonly string[];
  readonly selector: string | undefined;
  /** Undefined without leader election, or if its name is not known. */
  readonly lease: string | undefined;
  /** Arguments of the Deployment that this version does not understand. */
  readonly ignored: readonly string[];
  /**
   * The flags whose value cannot be known, such as `--router-image`, each with the cause. The other members are a guess
   * as far as these go. Flags that concern only the running process are left out.
   */
  readonly unknown: ReadonlyMap<string, string>;
}

const schemasOf = (operator: Operator): z.ZodObject[] => [operator.flags, runFlags];

export function isDeploymentOf(operator: Operator, object: Obj): object is Deployment {
  // `nameOverride` changes the first, and only Helm is sure to set the second.
  const { 'app.kubernetes.io/name': name, 'helm.sh/chart': chart } = object.metadata.labels ?? {};
  const isNamed = name === operator.name || chart?.replace(/-v?\d.*/, '') === operator.name;
  return Deployment.is(object) && hasLabels(object, OPERATOR_LABELS) && isNamed;
}

export function containerOf(deployment: Deployment | undefined): Partial<Container> {
  const containers = deployment?.spec?.template.spec?.containers ?? [];
  return containers.find(({ name }) => name === 'operator') ?? containers[0] ?? {};
}

/** A flag and its value, which are one argument or two. */
interface Flag {
  readonly name: string;
  readonly args: readonly string[];
  readonly unknown?: string;
}

const nameOf = (arg: string): string => arg.replace(/=.*/s, '');

/** `overrides` are the values of `--set`. Without `read`, a value from a ConfigMap is not known. */
export function settingsOf(
  operator: Operator,
  deployment?: Deployment,
  overrides: readonly string[] = [],
  read: ReadSource = () => undefined,
): Settings {
  const container = containerOf(deployment);
  const variables: Variables = deployment ? variablesOf(deployment, container, read) : () => undefined;
  const own = overrides.flatMap((override) => flagOf(override, operator));
  for (const arg of own) {
    const fault = faultOf(operator, [arg]);
    if (fault) throw new UsageError(`--set ${operator.name}: ${fault}`);
  }
  // What comes before the script in `command` is for Node.
  const { command = [], args = [] } = container;
  const typed = [...command.slice(command.findIndex((arg) => /\.m?js$/.test(arg)) + 1), ...args];
  const all = flagsOf(
    operator,
    typed.map((arg) => expand(arg, variables)),
  );
  const flags = all.filter(({ name }) => !own.some((arg) => nameOf(arg) === name));
  const ignored = flags.filter(({ args, unknown }) => !unknown && faultOf(operator, args));
  const kept = flags.filter((flag) => !flag.unknown && !ignored.includes(flag));
  const readWith = (textOf: (name: string) => string | undefined): Settings['given'] => {
    const env = new Proxy({}, { get: (_, name) => textOf(String(name)) });
    return readFlags(schemasOf(operator), [...kept.flatMap(({ args }) => args), ...own], env);
  };
  const given = readWith((name) => (variables(name)?.unknown ? undefined : variables(name)?.text));

  // A flag that is not given may fall back on a variable.
  const fallbacks = Object.entries(readWith((name) => variables(name)?.unknown && `$(${name})`)).flatMap(
    ([key, reference]) =>
      typeof reference === 'string' && given[key] === undefined
        ? [{ name: flagName(key), unknown: expand(reference, variables).unknown }]
        : [],
  );
  // A list grows, and any other flag takes its last value.
  const lists = Object.keys(given).flatMap((key) => (Array.isArray(given[key]) ? flagName(key) : []));
  const counts = (flag: Flag): boolean =>
    lists.includes(flag.name) || flags.findLast(({ name }) => name === flag.name) === flag;
  const unknown = [...fallbacks, ...flags.filter(counts)].flatMap(({ name, unknown: cause }) =>
    cause ? [[name, cause] as const] : [],
  );

  const { watchNamespaces, watchLabelSelector, leaderElect, leaderElectId } = checkFlags(runFlags, given);
  const hasLease = leaderElect && !unknown.some(([name]) => name.startsWith('--leader-elect'));
  const serving = Object.keys(serveFlags.shape).map(flagName);
  return {
    operator,
    deployment,
    given,
    namespaces: watchNamespaces,
    selector: watchLabelSelector,
    lease: hasLease ? (leaderElectId ?? `flotilla-${operator.name}`) : undefined,
    ignored: ignored.map(({ name }) => name),
    unknown: new Map(unknown.filter(([name]) => !serving.includes(name))),
  };
}

function flagsOf(operator: Operator, [...args]: readonly Value[]): Flag[] {
  const flags: Flag[] = [];
  for (let arg = args.shift(); arg; arg = args.shift()) {
    const { text } = arg;
    // An argument that is not known may be any flag.
    if (!text.startsWith('-') && !arg.unknown) continue;
    const lacksValue = /^-[^=]*$/.test(text) && faultOf(operator, [text]) && !args[0]?.text.startsWith('-');
    const value = lacksValue ? args.shift() : undefined;
    flags.push({
      name: nameOf(text),
      args: value ? [text, value.text] : [text],
      unknown: arg.unknown ?? value?.unknown,
    });
  }
  return flags;
}

function faultOf(operator: Operator, args: readonly string[]): string | undefined {
  try {
    const given = readFlags(schemasOf(operator), args, {});
    for (const schema of schemasOf(operator)) checkFlags(schema, given);
    return undefined;
  } catch (error) {
    return asError(error).message;
  }
}

/** A sentence for each flag in `unknown`. */
export function unknownNotes({ operator, unknown }: Settings): string[] {
  return Array.from(unknown, ([name, cause]) => {
    const what = name.startsWith('--') ? name : `the argument ${name}`;
    return `${operator.name}: ${what} is not known, as ${cause}.`;
  });
}

/** What the Deployment's image or labels say that it runs, if that is not the version whose code this command has. */
export function otherVersionOf({ operator, deployment }: Settings): string | undefined {
  const tag = /:v?(\d+\.\d+\.\d+[\w.-]*)(@|$)/.exec(containerOf(deployment).image ?? '')?.[1];
  const labels = [deployment?.spec?.template.metadata, deployment?.metadata].map((one) => one?.labels?.[VERSION_LABEL]);
  // Neither a tag nor a label can hold a `+`.
  return [tag, ...labels].find((one) => one && one.replace(/^v/, '') !== operator.version.replaceAll('+', '_'));
}

function flagOf(override: string, operator: Operator): string[] {
  const [, name, flag] = /^([^.=]+)\.(.+)$/s.exec(override) ?? [];
  if (!OPERATORS.some((known) => known.name === name))
    throw new UsageError(
      `--set takes OPERATOR.FLAG=VALUE, for one of ${OPERATORS.map((one) => one.name).join(', ')}; check also takes VARIABLE=VALUE`,
    );
  return name === operator.name ? [`--${String(flag)}`] : [];
}

export function setupOf({ operator, given }: Settings): Setup {
  return setUp(operator, given);
}

const defaults = new Map<Operator, Setup>();

/** For what an operator declares. It is made when first asked for, and shared. */
export function defaultSetupOf(operator: Operator): Setup {
  const setup = defaults.get(operator) ?? setupOf(settingsOf(operator));
  defaults.set(operator, setup);
  return setup;
}
