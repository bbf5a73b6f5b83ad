// What the defaults would take from a running mesh's peers, in the words that ask for approval.
import { LINKS, LISTENERS, type Link } from './entities.ts';
import type { RunningConfig } from './running-config.ts';

/** A port that a default would take from its peers, in one way or more. */
export interface Closing {
  readonly link: Link;
  readonly port: number;
  readonly closes: boolean;
  readonly demandsLogin: boolean;
  /** The Route or Ingress that would go. */
  readonly entrance: string | undefined;
}

/** An Event has no room for more, beside the token. */
const MAX_LENGTH = 700;
const PEERS_NAMED = 3;

const inWords = (items: readonly (string | number)[]): string => new Intl.ListFormat('en-GB').format(items.map(String));

/** `peers` are those whose certificates would be checked from now on. */
export function explained(closings: readonly Closing[], peers: readonly string[], running: RunningConfig): string {
  const splits = closings.some(({ link, closes, demandsLogin }) => link === 'inter-router' && (closes || demandsLogin));
  const lists = LINKS.filter((link) => closings.some((one) => one.link === link)).map((link) => LISTENERS[link]);
  const textWith = (listing: string): string => {
    const ways = [
      ...(peers.length > 0 ? ['set verifyHostname: false on the connector'] : []),
      ...(lists.length > 0 ? [`list it in the spec: ${listing}`] : []),
    ];
    return [
      `The defaults would ${effects(closings, peers)}.`,
      ...(splits ? ['Old and new routers do not link during the restart.'] : []),
      `To keep any of it as it is, ${ways.join(', or ')}`,
    ].join(' ');
  };
  const entries = lists.map((list) => [list, running[list].map((one) => ({ ...one, metrics: undefined }))]);
  const whole = textWith(JSON.stringify(Object.fromEntries(entries)));
  return whole.length <= MAX_LENGTH ? whole : textWith(`copy ${inWords(lists)} from status.keptOpen`);
}

function effects(closings: readonly Closing[], peers: readonly string[]): string {
  const ports = (holds: (closing: Closing) => boolean): string => {
    const numbers = closings.filter(holds).map(({ port }) => port);
    return numbers.length === 0 ? '' : `${numbers.length > 1 ? 'ports' : 'port'} ${inWords(numbers)}`;
  };
  const unnamed = peers.length > PEERS_NAMED ? [`${peers.length - PEERS_NAMED} more`] : [];
  return [
    ['close', ports(({ closes }) => closes)],
    ['demand a login on', ports(({ demandsLogin }) => demandsLogin)],
    ['remove', inWords(closings.flatMap(({ entrance }) => entrance ?? []))],
    ['check the certificate and name of', inWords([...peers.slice(0, PEERS_NAMED), ...unnamed])],
  ]
    .filter(([, what]) => what !== '')
    .map((effect) => effect.join(' '))
    .join('; ');
}
