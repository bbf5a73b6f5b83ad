// What tells that a missing token Secret is a user's.
import type { Child, Context, Obj } from '@flotilla/runtime';
import { Deployment, Secret } from '@flotilla/runtime/kinds';
import { OcmAgent } from './api.ts';
import { PROVIDED_SECRET } from './names.ts';
import { mountedSecrets, runsInFleetMode } from './pod.ts';
import { isOperatorsToken } from './token-owner.ts';

export interface TokenOrigin {
  /** Unset while the agent waits for a Secret that it has not seen, as after a restore. */
  readonly source?: 'PullSecret' | 'Provided';
  /** The Secret in which the user provides a classic agent's token, or last did. */
  readonly providedIn?: string;
}

const noteOn = (agent: Obj): string | undefined => agent.metadata.annotations?.[PROVIDED_SECRET];

/** Keeps the note on a classic agent. Unlike the status, it survives a restore. */
export function noteProvidedSecret(agent: OcmAgent, { source, providedIn }: TokenOrigin): Child[] {
  const name = source === 'PullSecret' ? undefined : (providedIn ?? noteOn(agent));
  if (name === noteOn(agent)) return [];
  return [{ patch: agent, merge: { metadata: { annotations: { [PROVIDED_SECRET]: name ?? null } } } }];
}

/** The Secret in which this agent's token was provided. The status tells if the note is absent, as after `kubectl replace`. */
export function formerSecret(agent: OcmAgent, context: Context): string | undefined {
  const { metadata, spec, status } = agent;
  if (noteOn(agent) !== undefined || status?.tokenSource !== 'Provided') return noteOn(agent);
  if (status.observedGeneration === metadata.generation && !spec.tokenSource) return spec.tokenSecret;

  // The status may be that of fleet mode, which always says Provided.
  const running = context.getOwn(Deployment, metadata.name);
  return mountedSecrets(running).find((name) => {
    if (runsInFleetMode(running)) return name === spec.tokenSecret;
    const secret = context.peek(Secret, name);
    return !secret || !isOperatorsToken(secret, agent, context);
  });
}

/** The name of another agent that would take whatever is put into this Secret for its user's credentials. */
export function agentThatProvides(secret: string, agent: OcmAgent, context: Context): string | undefined {
  const expects = (other: Obj): boolean => {
    const parsed = OcmAgent.parse(other);
    const spec = 'resource' in parsed ? parsed.resource.spec : undefined;
    const isStated = spec?.tokenSecret === secret && (spec.fleetMode || spec.tokenSource === 'Provided');
    return isStated || noteOn(other) === secret;
  };
  const { name, namespace } = agent.metadata;
  return context.list(OcmAgent, { namespace }).find((other) => other.metadata.name !== name && expects(other))?.metadata
    .name;
}
