import { parseJson } from '@flotilla/runtime';
import * as z from 'zod';
import type { GlobalVrouterConfiguration } from './api.ts';
import { textOf } from './values.ts';

const HASHED = [
  'hashingConfigured',
  'sourceIp',
  'destinationIp',
  'ipProtocol',
  'sourcePort',
  'destinationPort',
] as const;

/** The text of `globalvrouter.json`. Equal settings give equal text, since a change of it restarts the pods. */
export function globalVrouterFile(given: GlobalVrouterConfiguration = {}): string {
  const chosen = HASHED.filter((field) => given.ecmpHashingIncludeFields?.[field]);
  const hashed = chosen.length > 0 ? chosen : HASHED;
  const settings = {
    ecmpHashingIncludeFields: Object.fromEntries(HASHED.map((field) => [field, hashed.includes(field)])),
    encapPriority: textOf(given.encapPriority) ?? 'VXLAN,MPLSoGRE,MPLSoUDP',
    vxlanNetworkIdentifierMode: textOf(given.vxlanNetworkIdentifierMode) ?? 'automatic',
    linkLocalServices: given.linkLocalServices?.linkLocalServicesEntries?.length ? given.linkLocalServices : undefined,
  };
  return `${JSON.stringify(settings, undefined, 2)}\n`;
}

const storedFile = z.object({
  linkLocalServices: z.object({ linkLocalServicesEntries: z.array(z.unknown()).nullish() }).nullish(),
});

/** How many a stored file has. Undefined if it is missing or cannot be read. */
export function linkLocalServicesIn(text: string | undefined): number | undefined {
  const file = storedFile.safeParse(parseJson(text ?? 'null')).data;
  return file && (file.linkLocalServices?.linkLocalServicesEntries?.length ?? 0);
}
