// The field types of the spec. Each optional one reads an empty string or list, and most read 0, as unset.
import { schemas } from '@flotilla/runtime';
import * as z from 'zod';

// Past what fits in a router config, so that the config's own limit is the one that users meet.
const MAX_TEXT = 256 * 1024;
const MAX_RULES = 4096;
/** Of a list whose items can each bring a port, a volume or a child with them. */
const MAX_ITEMS = 128;

const isSet = <T>(value: T): value is Exclude<T, '' | 0> => value !== '' && value !== 0;

function unlessEmpty<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<Exclude<T, '' | 0> | undefined>> {
  return schema.transform((value) => (isSet(value) ? value : undefined)).optional();
}

export const flag = z.boolean().optional();
export const text = unlessEmpty(z.string().max(MAX_TEXT));
export const requiredText = z.string().min(1).max(MAX_TEXT);
export const amount = unlessEmpty(z.int32().min(0));
export const digit = z.int().min(0).max(9).optional();
export const optionalPort = unlessEmpty(z.int().min(0).max(65535));
export const duration = unlessEmpty(z.string().max(64));
export const quantity = unlessEmpty(z.union([z.int().min(0), z.string().max(64)]).transform((it) => it && String(it)));

const DNS_NAME = /^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$/;

/** A host name, or the name of an object. */
export const dnsName = unlessEmpty(
  z.string().max(253).regex(DNS_NAME, 'must be lower-case letters, digits, "-" and "."'),
);

export const secretKey = z.object({
  name: schemas.objectName.describe('The name of the Secret.'),
  key: z
    .string()
    .max(253)
    .regex(/^\.?[-\w][-.\w]*$/, 'must be a valid key of a Secret')
    .describe('The key that holds the value.'),
});

const LABEL_NAME = /^[a-z0-9]([-\w.]{0,61}[a-z0-9])?$/i;

function isLabelKey(key: string): boolean {
  const [name = '', prefix, ...more] = key.split('/').reverse();
  return LABEL_NAME.test(name) && more.length === 0 && (prefix === undefined || z.validate(schemas.objectName, prefix));
}

const isLabelValue = (value: string): boolean => value === '' || LABEL_NAME.test(value);

export const labels = schemas.stringMap
  .refine(
    (map) => Object.entries(map).every(([key, value]) => isLabelKey(key) && isLabelValue(value)),
    'must be valid labels: at most 63 letters, digits, "-", "_" and "." in each name and value',
  )
  .meta({ maxProperties: 256 })
  .optional();

const requirement = z
  .strictObject({
    key: z.string().refine(isLabelKey),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.array(z.string().refine(isLabelValue)).default([]),
  })
  .refine(({ operator, values }) => operator.endsWith('In') === values.length > 0);
const selectorShape = z.strictObject({ matchLabels: labels, matchExpressions: z.array(requirement).optional() });

export const selector = z
  .looseObject({})
  .refine(
    (value) => selectorShape.safeParse(value).success,
    'must be a label selector, with valid matchLabels or matchExpressions',
  )
  .transform((value): object => value)
  .optional();

export const cidr = z
  .string()
  .max(64)
  .refine(
    (range) => z.validate(z.cidrv4(), range) || z.validate(z.cidrv6(), range),
    'must be a range of addresses, such as 192.0.2.0/24',
  );

/** Passed to the API server as it is, which checks it. */
export const passedOn = z
  .looseObject({})
  .transform((value): object => value)
  .optional();

export function oneOf<const Value extends string>(
  ...values: Value[]
): z.ZodOptional<z.ZodType<Exclude<Value | '', '' | 0> | undefined>> {
  return unlessEmpty<Value | ''>(z.literal([...values, '']));
}

/** A list whose items are only lines of the router config. */
export const manyOf = <T>(item: z.ZodType<T>): List<T> => listOf(item, 0, MAX_RULES);

type List<T> = z.ZodOptional<z.ZodType<T[] | undefined>>;

export function listOf<T>(item: z.ZodType<T>, minItems = 0, maxItems = MAX_ITEMS): List<T> {
  const list = z.array(item).max(maxItems);
  return (minItems > 0 ? list.min(minItems) : list)
    .transform((items) => (items.length > 0 ? items : undefined))
    .optional();
}
