// Writes the image's files. It reads YAML 1.1, in which a bare `no` or `1:30` is not text, so every value is written
// as JSON: that is YAML too, quotes all text, and is many times quicker to write and to read back.
import { flowYaml, type Applied, type Labels, type Obj } from '@flotilla/runtime';
import { ConfigMap, Secret } from '@flotilla/runtime/kinds';
import { childMetadata, feedName, type Feed } from './names.ts';

type Data = Readonly<Record<string, string>>;

/** The keys that a Secret has for each pod address: its certificate, key, status and Keystone login. */
export const POD_KEYS = /^(server|server-key|status|keystone-auth)-[\da-f.:]+(\.(crt|pem|yaml))?$/;

/** One item a line, so that a diff shows what changed. */
export function yamlSequence(items: readonly object[]): string {
  return items.length === 0 ? '[]\n' : `[\n${items.map(flowYaml).join(',\n')}\n]\n`;
}

/** A Buffer stands for bytes that are not text. */
export function yamlMapping(fields: Readonly<Record<string, unknown>>): string {
  const write = (value: unknown): string =>
    Buffer.isBuffer(value) ? `!!binary ${flowYaml(value.toString('base64'))}` : flowYaml(value);
  return Object.entries(fields)
    .map(([key, value]) => `${key}: ${write(value)}\n`)
    .join('');
}

export function configMapChild(resource: Obj, feed: Feed, data: Data, annotations: Labels = {}): Applied {
  const hasAny = Object.keys(annotations).length > 0;
  const metadata = { ...childMetadata(resource, feedName(resource, feed)), ...(hasAny && { annotations }) };
  return { apply: ConfigMap.of({ metadata, ...unlessEmpty(data) }) };
}

/** `data` is in base64. */
export function secretChild(resource: Obj, name: string, data: Data): Applied {
  return { apply: Secret.of({ metadata: childMetadata(resource, name), ...unlessEmpty(data) }), ownKeys: POD_KEYS };
}

export function onlyKeys(data: Data | undefined, keys: readonly string[]): Data {
  return Object.fromEntries(Object.entries(data ?? {}).filter(([key]) => keys.includes(key)));
}

function unlessEmpty(data: Data): { data?: Data } {
  return Object.keys(data).length > 0 ? { data } : {};
}
