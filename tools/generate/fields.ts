// A schema's fields as Markdown, for the reference pages of resources and of charts' values.
import { INT_OR_STRING, PRESERVE, type Schema } from '@flotilla/manifests/generate';

export interface FieldRow {
  readonly field: string;
  readonly type: string;
  readonly default: string;
  readonly limits: string;
  readonly description: string;
}

/** Says in a sentence what is inside a field that gets no rows for its own fields. */
export type Summary = (path: string, block: Schema) => string | undefined;

const LONGEST_DEFAULT = 160;

/** Bounds that only stop absurd input. The reference gives them once, not in each row. */
export const LONGEST_TEXT = 256 * 1024;
const LOOSE_BOUNDS: readonly unknown[] = [LONGEST_TEXT, 2 ** 31 - 1, -(2 ** 31)];

/** One row of Markdown cells for each field below `schema`, depth first. A block that repeats has its rows once. */
export function fieldRows(schema: Schema, summary?: Summary): FieldRow[] {
  const firstAt = new Map<string, string>();
  const repeats = (path: string, { properties, required }: Schema): string | undefined => {
    const key = JSON.stringify([properties, required]);
    const first = firstAt.get(key);
    if (first === undefined) firstAt.set(key, path);
    return first && `Fields as in ${code(first)}.`;
  };
  const rowsOf = ({ properties = {}, required = [] }: Schema, prefix: string): FieldRow[] =>
    Object.entries(properties).flatMap(([name, field]) => {
      const path = prefix + name;
      const { block, steps } = blockIn(field);
      const inside = block.properties && (summary?.(path, block) ?? repeats(path, block));
      const row = {
        field: code(path),
        type: typeOf(field),
        default: required.includes(name) ? '**required**' : defaultOf(field),
        limits: limitsOf(field).join('; '),
        description: [field.description, inside].filter(Boolean).join(' '),
      };
      return inside ? [row] : [row, ...rowsOf(block, `${path}${steps}.`)];
    });
  return rowsOf(schema, '');
}

/** The schema of what a list or map holds, and the steps that a path takes to it. */
function blockIn(schema: Schema, steps = ''): { block: Schema; steps: string } {
  const { items, properties, additionalProperties: values } = schema;
  if (items) return blockIn(items, `${steps}[]`);
  return typeof values === 'object' && !properties ? blockIn(values, `${steps}.*`) : { block: schema, steps };
}

export function namesIn(block: Schema): string {
  const names = Object.keys(block.properties ?? {}).map(code);
  return `Has ${names.join(', ')}${block[PRESERVE] === true ? ' and others' : ''}.`;
}

/** A Markdown table that leaves out the columns in which no row has anything. */
export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const used = headings.map((_, column) => rows.some((row) => row[column]));
  const line = (cells: readonly string[]): string => {
    const shown = cells.filter((_, column) => used[column]);
    return `| ${shown.map((cell) => cell.replaceAll('|', '\\|').replace(/\s*\n\s*/g, ' ')).join(' | ')} |`;
  };
  return [headings, headings.map(() => '---'), ...rows].map(line).join('\n');
}

export function limitsOf(schema: Schema): string[] {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema;
  return [
    schema.enum?.map(literal).join(', '),
    range(minimum, maximum, exclusiveMinimum === true || exclusiveMaximum === true),
    range(schema.minLength, schema.maxLength),
    range(schema.minItems, schema.maxItems),
    range(schema.minProperties, schema.maxProperties),
    schema.items?.enum && `each of ${schema.items.enum.map(literal).join(', ')}`,
    schema.pattern && schema.pattern.length <= 60 && `matches ${code(schema.pattern)}`,
    schema.type === 'object' && schema[PRESERVE] === true && (schema.properties ? 'keeps other fields' : 'any fields'),
    ...(schema['x-kubernetes-validations'] ?? []).map(({ rule, message }) => message ?? code(rule)),
  ]
    .filter((limit) => typeof limit === 'string' && limit !== '')
    .map(String);
}

function typeOf(schema: Schema): string {
  const { type, items, additionalProperties: values, anyOf } = schema;
  if (schema[INT_OR_STRING]) return 'integer or string';
  if (anyOf) return [...new Set(anyOf.map(typeOf))].join(' or ');
  if (items) return items.type === 'object' ? 'list' : `list of ${typeOf(items)}`;
  if (typeof values === 'object' && (values.type ?? values.anyOf))
    return values.type === 'string' ? 'map' : `map of ${typeOf(values)}`;
  return type ?? 'any';
}

function defaultOf({ default: value, properties }: Schema): string {
  // An object's defaults stand in the rows of its fields.
  if (value === undefined || (properties && JSON.stringify(value) === '{}')) return '';
  if (Array.isArray(value) && JSON.stringify(value).length > LONGEST_DEFAULT) return 'built in';
  return literal(value);
}

function range(least: unknown, most: unknown, exclusive = false): string | undefined {
  const [low, high] = [least, most].map((bound) =>
    typeof bound === 'number' && !LOOSE_BOUNDS.includes(bound) ? bound : undefined,
  );
  const suffix = exclusive ? ', exclusive' : '';
  if (low !== undefined && high !== undefined) return `${low}–${high}${suffix}`;
  if (low !== undefined) return `≥${low}${suffix}`;
  return high === undefined ? undefined : `≤${high}${suffix}`;
}

function literal(value: unknown): string {
  return code(typeof value === 'string' && value !== '' ? value : JSON.stringify(value));
}

export function code(text: string): string {
  return text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``;
}
