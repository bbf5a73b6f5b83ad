// Command-line flags from a zod object: `pollSeconds` is `--poll-seconds`.
import { parseArgs, type ParseArgsOptionDescriptor } from 'node:util';
import * as z from 'zod';

/** The user's mistake: shown as it is, without a stack. */
export class UsageError extends Error {}

type Shape = 'string' | 'number' | 'boolean' | 'list';

const SHAPES: Partial<Record<string, Shape>> = { boolean: 'boolean', number: 'number', array: 'list' };

interface Flag {
  readonly key: string;
  readonly name: string;
  readonly shape: Shape;
  readonly schema: z.core.$ZodType;
  readonly meta: z.core.GlobalMeta;
}

export const flagName = (key: string): string => `--${key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;

/** A schema and those that it wraps, outermost first. */
function layersOf(schema: z.core.$ZodType): z.core.$ZodType[] {
  const wraps = schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault || schema instanceof z.ZodOptional;
  if (wraps) return [schema, ...layersOf(schema.unwrap())];
  return schema instanceof z.ZodPipe ? [schema, ...layersOf(schema.in)] : [schema];
}

function flagsOf(object: z.ZodObject): Flag[] {
  return Object.entries<z.core.$ZodType>(object.shape).map(([key, schema]) => {
    const layers = layersOf(schema);
    const shape = SHAPES[layers.at(-1)?._zod.def.type ?? ''] ?? 'string';
    const meta = layers.reduceRight<z.core.GlobalMeta>(
      (inner, layer) => ({ ...inner, ...z.globalRegistry.get(layer) }),
      {},
    );
    return { key, name: flagName(key), shape, schema, meta };
  });
}

/**
 * The text given for each flag, by key. A list that is given twice grows; any other flag takes its last value.
 * An operator's flag that has the name of one of the runtime's gets the same text.
 */
export function readFlags(
  objects: readonly z.ZodObject[],
  args: readonly string[],
  env: NodeJS.ProcessEnv,
): Record<string, unknown> {
  const flags = objects.flatMap(flagsOf);
  const texts = new Map<string, string>();
  const optionOf = ({ shape, meta: { short } }: Flag): ParseArgsOptionDescriptor => ({
    type: shape === 'boolean' ? 'boolean' : 'string',
    ...(typeof short === 'string' && { short: short.slice(1) }),
  });
  const options = Object.fromEntries(flags.toReversed().map((flag) => [flag.name.slice(2), optionOf(flag)]));
  // Strict parsing would refuse `--leader-elect=false`.
  for (const token of parseArgs({ args: [...args], options, strict: false, tokens: true }).tokens) {
    const [written = ''] = args[token.index]?.split('=') ?? [];
    const flag = token.kind === 'option' && flags.find(({ name }) => name === `--${token.name}`);
    if (!flag) throw new UsageError(`unknown ${written.startsWith('-') ? 'flag' : 'argument'} ${written}`);
    // As for kubectl, `-f=FILE` is `-f FILE`.
    const value = written === flag.meta.short && token.inlineValue ? token.value.slice(1) : token.value;
    const text = value ?? (flag.shape === 'boolean' ? 'true' : undefined);
    if (text === undefined) throw new UsageError(`${flag.name} needs a value`);
    texts.set(flag.key, flag.shape === 'list' ? `${texts.get(flag.key) ?? ''},${text}` : text);
  }
  const fallback = ({ meta }: Flag): string | undefined =>
    typeof meta.env === 'string' && env[meta.env] !== '' ? env[meta.env] : undefined;
  return Object.fromEntries(flags.map((flag) => [flag.key, typed(flag, texts.get(flag.key) ?? fallback(flag))]));
}

/** Text that does not fit the shape stays text, for the schema to refuse. */
function typed({ shape, schema }: Flag, text: string | undefined): unknown {
  // As from `--flag=$(NAME)`, where there is no other way to leave a flag out.
  if (text === '' && schema instanceof z.ZodOptional) return undefined;
  if (text === undefined || shape === 'string') return text;
  if (shape === 'list')
    return text
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean);
  if (shape === 'number') return text.trim() === '' || Number.isNaN(Number(text)) ? text : Number(text);
  return ['true', 'false'].includes(text) ? text === 'true' : text;
}

/** The arguments from which `readFlags` reads the same values again. */
export function argsOf(objects: readonly z.ZodObject[], given: Record<string, unknown>): string[] {
  return objects
    .flatMap(flagsOf)
    .flatMap(({ key, name }) =>
      given[key] === undefined ? [] : `${name}=${[given[key]].flat().map(String).join(',')}`,
    );
}

export function checkFlags<Flags>(schema: z.ZodObject & z.ZodType<Flags>, given: Record<string, unknown>): Flags {
  const typedSchema: z.ZodType<Flags> = schema;
  const result = typedSchema.safeParse(Object.fromEntries(Object.keys(schema.shape).map((key) => [key, given[key]])));
  if (result.success) return result.data;
  throw new UsageError(
    result.error.issues.map(({ path, message }) => `${flagName(String(path[0] ?? ''))}: ${message}`).join('\n'),
  );
}

export interface FlagHelp {
  /** Such as `-n, --namespace=TEXT`. */
  readonly usage: string;
  readonly meaning: string;
}

export function helpOf(objects: readonly z.ZodObject[]): FlagHelp[] {
  return objects.flatMap(flagsOf).map(({ name, shape, schema, meta }) => {
    const preset = z.safeParse(schema, undefined).data;
    const shown = Array.isArray(preset)
      ? preset.join(',')
      : ['string', 'number'].includes(typeof preset)
        ? String(preset)
        : '';
    const notes = [
      typeof meta.env === 'string' && `Env: ${meta.env}.`,
      preset === true && 'On by default.',
      shown !== '' && `Default: ${shown}`,
    ];
    const short = typeof meta.short === 'string' ? `${meta.short}, ` : '';
    const value = { boolean: '', list: '=A,B', number: '=N', string: '=TEXT' }[shape];
    return { usage: `${short}${name}${value}`, meaning: [meta.description, ...notes].filter(Boolean).join(' ') };
  });
}

export function describeFlags(objects: readonly z.ZodObject[]): string {
  return helpOf(objects)
    .map(({ usage, meaning }) => `  ${usage}\n      ${meaning}\n`)
    .join('');
}
