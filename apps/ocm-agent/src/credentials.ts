import {
  isControlledBy,
  isProblem,
  secretData,
  waiting,
  type Child,
  type Context,
  type Obj,
  type Problem,
} from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import type { OcmAgent } from './api.ts';
import { clusterToken } from './pull-secret.ts';

export const TOKEN_KEY = 'access_token';
const PROVIDED = 'flotilla.io/provided-secret';
const FLEET_KEYS = ['OA_OCM_CLIENT_ID', 'OA_OCM_CLIENT_SECRET', 'OA_OCM_URL'];

export interface Credentials {
  /** Unset while a restored agent waits for its Secret. */
  readonly source?: 'PullSecret' | 'Provided';
  /** Whether a pod could start with them. A problem does not rule that out: the last good token still serves. */
  readonly usable: boolean;
  /** The token Secret, if it is the operator's to write. */
  readonly secret?: Secret;
  readonly problems: readonly Problem[];
}

export function credentialsOf(agent: OcmAgent, context: Context): Credentials {
  const { tokenSecret: name, fleetMode } = agent.spec;
  const stored = context.peek(Secret, name);
  if (fleetMode) return provided(name, FLEET_KEYS, context);
  if (stored && !isOurToken(stored, agent, context)) return provided(name, [TOKEN_KEY], context);
  // A restore brings annotations back, but no status. A backup tool would skip a Secret whose name we had taken.
  if (!stored && !agent.status?.tokenSource && agent.metadata.annotations?.[PROVIDED] === name) {
    const message = `Secret ${name} was provided before, and does not exist: restore it, or remove the annotation ${PROVIDED} to use the pull secret`;
    return { usable: false, problems: [waiting('CredentialsMissing', message)] };
  }

  const holding = (data: Record<string, string>): Secret => Secret.of({ metadata: { name }, type: 'Opaque', data });
  const found = clusterToken(context);
  if (!isProblem(found)) {
    const secret = holding(secretData({ [TOKEN_KEY]: found }));
    return { source: 'PullSecret', usable: true, secret, problems: [] };
  }
  const lastGood = context.get(Secret, name)?.data?.[TOKEN_KEY];
  const advice = lastGood
    ? `Secret ${name} keeps the last good token`
    : `repair it, or provide your own Secret ${name} with the key ${TOKEN_KEY}`;
  return {
    source: 'PullSecret',
    usable: Boolean(lastGood),
    secret: lastGood ? holding({ [TOKEN_KEY]: lastGood }) : undefined,
    problems: [{ ...found, message: `${found.message}: ${advice}` }],
  };
}

/** Notes on a classic agent which Secret its user provides, so that it waits for that Secret after a restore. */
export function noteProvidedSecret(agent: OcmAgent, { source }: Credentials): Child[] {
  const name = source === 'Provided' && !agent.spec.fleetMode ? agent.spec.tokenSecret : undefined;
  if (!source || name === agent.metadata.annotations?.[PROVIDED]) return [];
  return [{ patch: agent, merge: { metadata: { annotations: { [PROVIDED]: name ?? null } } } }];
}

/**
 * A user who turns an agent to fleet mode may put the new credentials into the token Secret that it already has. The
 * agent then gives that Secret up, or they would be pruned with it, or collected when the agent goes.
 */
export function releaseFleetCredentials(agent: OcmAgent, mounted: readonly string[], context: Context): Child[] {
  const { tokenSecret, fleetMode } = agent.spec;
  const names = [...new Set([tokenSecret, ...mounted])].filter((name) => fleetMode || name !== tokenSecret);
  return names.flatMap((name) => {
    const secret = context.peek(Secret, name);
    if (!secret || !isControlledBy(secret, agent) || !holdsFleetKeys(secret, context)) return [];
    const others = secret.metadata.ownerReferences?.filter(({ uid }) => uid !== agent.metadata.uid);
    return [{ patch: secret, merge: { metadata: { ownerReferences: others?.length ? others : null } } }];
  });
}

function isOurToken(secret: Obj, agent: OcmAgent, context: Context): boolean {
  return isControlledBy(secret, agent) || (context.owns(secret) && !holdsFleetKeys(secret, context));
}

function holdsFleetKeys({ metadata }: Obj, context: Context): boolean {
  return FLEET_KEYS.some((key) => context.get(Secret, metadata.name)?.data?.[key] !== undefined);
}

function provided(name: string, keys: readonly string[], context: Context): Credentials {
  const secret = context.get(Secret, name);
  const missing = keys.filter((key) => !secret?.data?.[key]).join(', ');
  if (!missing) return { source: 'Provided', usable: true, problems: [] };
  const message = secret ? `Secret ${name} lacks ${missing}` : `Secret ${name} does not exist: it needs ${missing}`;
  return { source: 'Provided', usable: false, problems: [waiting('CredentialsMissing', message)] };
}
