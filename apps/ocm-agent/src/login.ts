// Whether an agent could log in with what it is given, by the rules of its OCM SDK. No message quotes a value.
import { waiting, type Problem } from '@flotilla/runtime';
import { ClusterVersion, Secret } from '@flotilla/runtime/kinds';
import type { OcmAgent } from './api.ts';
import { FLEET_KEYS, TOKEN_KEY } from './names.ts';

const REASON = 'LoginMalformed';
const EFFECT = "A classic agent would send its login to Red Hat's SSO, and exit";

// A classic agent trims both, as Go does: a last line break is harmless, and a byte-order mark is not.
const trimmed = (form: string): RegExp => new RegExp(`^\\p{White_Space}*(${form})\\p{White_Space}*$`, 'u');
const DASHED = '\\p{AHex}{8}(?:-\\p{AHex}{4}){3}-\\p{AHex}{12}';
const UUID = trimmed(`${DASHED}|\\{${DASHED}\\}|\\p{AHex}{32}`);
const BASE64 = trimmed('[A-Za-z0-9+/]+={0,2}');

/** `secret` is the one that its pods would mount. What is missing is for others to report. */
export function loginProblems(
  { spec }: OcmAgent,
  clusterId: string | undefined,
  secret: Secret | undefined,
  isFromPullSecret: boolean,
): Problem[] {
  const object = { kind: Secret.kind, name: spec.tokenSecret };
  const textOf = (key: string): string => Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();
  if (spec.fleetMode) {
    const broken = FLEET_KEYS.filter((key) => /[\r\n\uFEFF]/.test(textOf(key))).join(', ');
    const message = `Secret ${object.name} has a line break or a byte-order mark in ${broken}, which a fleet agent takes for part of the value: remove it`;
    return broken ? [waiting(REASON, message, object)] : [];
  }

  const problems: Problem[] = [];
  if (clusterId !== undefined && !UUID.test(clusterId)) {
    const cause = spec.agentConfig.clusterID
      ? "spec.agentConfig.clusterID is not a UUID: use the cluster's external ID, not OCM's internal one"
      : `The ID in ${ClusterVersion.kind} version is not a UUID: set spec.agentConfig.clusterID`;
    problems.push(waiting(REASON, `${cause}. ${EFFECT}`));
  }
  const fault = tokenFault(textOf(TOKEN_KEY));
  const place = isFromPullSecret ? "The pull secret's token" : `${TOKEN_KEY} in Secret ${object.name}`;
  if (fault) problems.push(waiting(REASON, `${place} ${fault}`, isFromPullSecret ? undefined : object));
  return problems;
}

function tokenFault(text: string): string | undefined {
  if (text === '' || isBase64(text)) return undefined;
  if (text.startsWith('\uFEFF')) return `starts with a byte-order mark: remove it. ${EFFECT}`;
  // The SDK's check skips line breaks, but no HTTP header can hold one.
  if (isBase64(text.replace(/[\r\n]/g, '')))
    return 'has a line break inside it, so the agent cannot send it: join the lines';
  const what = /^\s*eyJ[\w-]+\./.test(text) ? 'is an SSO token' : 'is not standard base64';
  return `${what}: it must be the value of auths["cloud.openshift.com"].auth in a pull secret. ${EFFECT}`;
}

function isBase64(text: string): boolean {
  const token = BASE64.exec(text)?.[1];
  return token !== undefined && token.length % 4 === 0;
}
