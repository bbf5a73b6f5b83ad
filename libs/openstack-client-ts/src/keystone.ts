import * as z from 'zod';
import { baseUrl, type Cloud } from './cloud.ts';
import { misconfigured, OpenStackError, unavailable } from './errors.ts';
import { parse, send, type ConnectionOptions } from './http.ts';
import { identifier, listOf } from './schemas.ts';

const RENEW_AHEAD_MS = 60_000;
/** Callers store the message of a refusal in 128 characters. */
const MAX_SETTINGS_SHOWN = 2;
const MAX_OFFERS_SHOWN = 20;

const time = z.string().transform(Date.parse).pipe(z.number());
const endpoint = z.object({
  interface: z.string(),
  url: z.string().max(2048),
  region_id: z.string().nullish(),
  region: z.string().nullish(),
});
const service = z.object({ type: z.string(), name: z.string().nullish(), endpoints: z.unknown() });
const tokenReply = z.object({
  token: z.object({
    expires_at: time,
    issued_at: time.optional(),
    user: z.object({ id: identifier }),
    project: z.object({ id: z.string().max(255) }).optional(),
    catalog: listOf(service, 1000).optional(),
  }),
});
const keystoneError = z.object({ error: z.object({ code: z.number() }) });

type Issued = z.infer<typeof tokenReply>['token'];
type Offer = Omit<z.infer<typeof endpoint>, 'region'> & { readonly region: string | undefined };

export interface Token {
  readonly id: string;
  readonly renewAt: number;
  readonly userId: string;
  readonly region: string | undefined;
  readonly computeUrl: string;
  /** Whether the catalog has a compute endpoint on the host and port of `computeUrl`. */
  readonly isInCatalog: boolean;
}

export async function logIn(cloud: Cloud, options: ConnectionOptions): Promise<Token> {
  const url = `${cloud.authUrl}/auth/tokens`;
  const reply = await send({ service: 'keystone', method: 'POST', url, body: { auth: auth(cloud) } }, cloud, options);
  // An unknown application credential is a 404 in Keystone's words; a wrong path is a 404 in the web server's.
  const unknown = reply.status === 404 && keystoneError.safeParse(reply.body).success;
  if (unknown || [400, 401, 403].includes(reply.status)) {
    const hint = cloud.overridden
      ? `; the value outside auth wins for ${cloud.overridden.slice(0, MAX_SETTINGS_SHOWN).join(', ')}`
      : '';
    throw new OpenStackError('unauthorized', `Keystone refused the credentials (${reply.status})${hint}`);
  }
  if (reply.status === 404) throw unavailable('Keystone answered 404: check auth_url');
  const { token } = parse(reply, tokenReply);
  const id = reply.headers['x-subject-token'];
  if (typeof id !== 'string') throw unavailable("Keystone's reply has no token");
  // Both ends of the lifetime are by Keystone's clock, which may differ from ours.
  const lifetime = token.expires_at - (token.issued_at ?? Date.now());
  const renewAt = Date.now() + lifetime - Math.min(RENEW_AHEAD_MS, lifetime / 4);
  const offers = offersIn(token, cloud);
  const { region, computeUrl } = computeEndpoint(cloud, token, offers);
  const { origin } = new URL(computeUrl);
  const isInCatalog = offers.some((offer) => URL.parse(offer.url)?.origin === origin);
  return { id, renewAt, userId: token.user.id, region, computeUrl, isInCatalog };
}

function auth({ credentials }: Cloud): object {
  // An application credential carries its own scope, and Keystone refuses any other.
  if ('secret' in credentials) {
    return { identity: { methods: ['application_credential'], application_credential: credentials } };
  }
  const { user, password, project, trustId } = credentials;
  return {
    identity: { methods: ['password'], password: { user: { ...user, password } } },
    scope: trustId ? { 'OS-TRUST:trust': { id: trustId } } : project && { project },
  };
}

function offersIn({ catalog = [] }: Issued, { serviceType = 'compute', serviceName }: Cloud): Offer[] {
  return catalog
    .filter(({ type, name }) => type === serviceType && (!serviceName || !name || name === serviceName))
    .flatMap(({ endpoints }) => listOf(endpoint, 1000).safeParse(endpoints).data ?? [])
    .map((offer) => ({ ...offer, region: offer.region_id ?? offer.region ?? undefined }));
}

function computeEndpoint(
  cloud: Cloud,
  { catalog, project, user }: Issued,
  offers: readonly Offer[],
): Pick<Token, 'region' | 'computeUrl'> {
  if (cloud.computeUrl) {
    const filled = cloud.computeUrl.replace(/%\((project|user)_id\)s/g, (_, whose) =>
      encodeURIComponent((whose === 'user' ? user : project)?.id ?? ''),
    );
    return { computeUrl: filled, region: shown(cloud.region) };
  }
  if (!catalog) throw misconfigured('the token has no catalog: set project_name or project_id');
  const inRegion = offers.filter(({ region }) => !cloud.region || region === cloud.region);
  const best = cloud.interfaces.find((one) => inRegion.some((offer) => offer.interface === one));
  const matches = inRegion.filter((offer) => offer.interface === best);
  const [match] = matches;
  if (match && matches.every(({ region }) => region === match.region)) {
    return { computeUrl: baseUrl(match.url, "the catalog's compute endpoint"), region: shown(match.region) };
  }
  const names = offers
    .filter((offer) => ['public', 'internal', 'admin'].includes(offer.interface))
    .map((offer) => `${shown(offer.region) ?? 'an unnamed region'} (${offer.interface})`);
  const onOffer = [...new Set(names)].sort().slice(0, MAX_OFFERS_SHOWN).join(', ') || 'none';
  const cause = match ? 'region_name must choose a region' : 'no compute endpoint matches region_name and interface';
  throw misconfigured(`${cause}; the catalog offers ${onOffer}`);
}

const shown = (region: string | undefined): string | undefined => identifier.safeParse(region).data;
