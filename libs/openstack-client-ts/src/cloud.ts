// What one cloud's settings mean. Where they can be read in two ways, openstacksdk's reading holds.
import { misconfigured } from './errors.ts';
import type { Settings } from './settings.ts';

const MAX_TIMEOUT_SECONDS = 300;

type Domain = { readonly id: string } | { readonly name: string };
type Named = { readonly id: string } | { readonly name: string; readonly domain: Domain };
type Interface = 'public' | 'internal' | 'admin';

/** A login by password. It holds the password as text, so never log it. */
export interface Password {
  readonly user: Named;
  readonly password: string;
  /** With neither this nor `trustId`: the user's default project. */
  readonly project?: Named;
  readonly trustId?: string;
}

/** A login that carries its own project. It holds the secret as text, so never log it. */
export type ApplicationCredential =
  | { readonly id: string; readonly secret: string }
  | { readonly name: string; readonly user: Named; readonly secret: string };

/** All that is needed to reach one cloud, as plain data. It holds secrets, so never log it. */
export interface Cloud {
  /** Keystone's address, ending in `/v3`. */
  readonly authUrl: string;
  readonly credentials: Password | ApplicationCredential;
  /** Projects and domains that differ inside and outside `auth`, by setting. Older openstacksdks take the inside. */
  readonly overridden?: readonly string[];
  readonly region?: string;
  /** The first for which the catalog has an endpoint is used. */
  readonly interfaces: readonly Interface[];
  /** Nova's entry in the catalog. Default: the type `compute`, under any name. */
  readonly serviceType?: string;
  readonly serviceName?: string;
  /** Used in place of the catalog's endpoint. It may hold `%(project_id)s` and `%(user_id)s`. */
  readonly computeUrl?: string;
  readonly timeoutMs?: number;
  readonly verify: boolean;
  /** The certificate authorities to trust in place of the system's, in PEM. */
  readonly ca?: string;
  /** Shown to Keystone and Nova. Both parts are in PEM. */
  readonly clientCertificate?: { readonly cert: string; readonly key: string };
}

/** Leaves out the settings that name files: whether a path may be read is for the caller to say. */
export function cloudFrom(settings: Settings): Cloud {
  const override = settings.firstOf('compute_endpoint_override', 'compute_endpoint');
  return {
    authUrl: authUrl(settings),
    credentials: usesApplicationCredential(settings) ? applicationCredential(settings) : password(settings),
    ...(settings.overridden.length > 0 && { overridden: settings.overridden }),
    region: settings.expanded('compute_region_name') ?? settings.text('region_name'),
    interfaces: interfaces(settings),
    serviceType: settings.text('compute_service_type'),
    serviceName: settings.text('compute_service_name'),
    computeUrl: override && baseUrl(settings.expanded(override) ?? '', override),
    timeoutMs: timeoutMs(settings),
    verify: settings.flag('verify') !== false && settings.flag('insecure') !== true,
  };
}

/** An http or https address that a path can be appended to. */
export function baseUrl(text: string, what: string): string {
  const url = URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol)) throw misconfigured(`${what} is not an http or https URL`);
  return url.origin + url.pathname.replace(/\/+/g, '/').replace(/\/$/, '');
}

function authUrl(settings: Settings): string {
  const url = baseUrl(settings.expanded('auth_url') ?? settings.required('auth_url'), 'auth_url');
  if (url.endsWith('/v2.0')) throw misconfigured('auth_url names Keystone v2.0, and only v3 is supported');
  return `${url.replace(/\/v3(\/auth\/tokens)?$/, '')}/v3`;
}

function usesApplicationCredential(settings: Settings): boolean {
  const field = settings.firstOf('auth_type', 'auth_plugin');
  if (!field) return ['id', 'name', 'secret'].some((part) => settings.firstOf(`application_credential_${part}`));
  const type = settings.required(field).toLowerCase();
  if (type === 'v3applicationcredential') return true;
  if (type === 'password' || type === 'v3password') return false;
  throw misconfigured(`${field} must be password, v3password or v3applicationcredential`);
}

function applicationCredential(settings: Settings): ApplicationCredential {
  if (settings.firstOf('trust_id')) throw misconfigured('trust_id cannot be used with an application credential');
  const secret = settings.required('application_credential_secret');
  const id = settings.text('application_credential_id');
  if (id) return { id, secret };
  const name = settings.text('application_credential_name');
  if (!name) throw misconfigured('application_credential_id is missing');
  return { name, user: user(settings), secret };
}

function password(settings: Settings): Password {
  if (!settings.firstOf('password') && settings.firstOf('token', 'auth_token')) {
    throw misconfigured('token is not supported, since it expires: set a password or an application credential');
  }
  const login = { user: user(settings), password: settings.required('password'), project: project(settings) };
  const trustId = settings.text('trust_id');
  if (trustId && login.project) throw misconfigured('trust_id cannot be set together with project_name or project_id');
  if (!trustId && !login.project && settings.firstOf('system_scope')) {
    throw misconfigured('system_scope is not supported: set project_name or project_id');
  }
  return trustId ? { ...login, trustId } : login;
}

function user(settings: Settings): Named {
  const id = settings.text('user_id');
  if (id) return { id };
  const name = settings.text('username') ?? settings.text('user_name') ?? settings.required('username');
  return { name, domain: domain(settings, 'user', 'project') };
}

function project(settings: Settings): Named | undefined {
  const id = settings.text('project_id') ?? settings.text('tenant_id');
  if (id) return { id };
  const name = settings.text('project_name') ?? settings.text('tenant_name');
  return name ? { name, domain: domain(settings, 'project', 'user') } : undefined;
}

/** Where openstacksdk would send no domain, and be refused, the other one stands in, and then the stock domain. */
function domain(settings: Settings, own: string, other: string): Domain {
  const field = settings.firstOf(
    ...[`${own}_domain_id`, 'domain_id', `${own}_domain_name`, 'domain_name'],
    ...['default_domain_id', 'default_domain_name', 'default_domain'],
    ...[`${other}_domain_id`, `${other}_domain_name`],
  );
  if (!field) return { id: 'default' };
  return field.endsWith('_name') ? { name: settings.required(field) } : { id: settings.required(field) };
}

function interfaces(settings: Settings): Interface[] {
  const field = settings.firstOf('compute_interface', 'compute_endpoint_type', 'endpoint_type', 'interface');
  if (!field) return ['public'];
  const names = settings.list(field).map((text) => {
    const name = text.toLowerCase().replace(/url$/, '');
    if (name === 'public' || name === 'internal' || name === 'admin') return name;
    throw misconfigured(`${field} must be public, internal or admin, or a list of those`);
  });
  return names.length > 0 ? [...new Set(names)] : ['public'];
}

function timeoutMs(settings: Settings): number | undefined {
  // openstacksdk takes a service's timeout, such as `compute_timeout`, for all services.
  const ofService = settings.names.findLast((name) => /^\w{1,40}_timeout$/.test(name) && name !== 'api_timeout');
  const field = ofService ?? settings.firstOf('api_timeout');
  if (!field) return undefined;
  const seconds = Number(settings.required(field));
  if (!(seconds > 0)) throw misconfigured(`${field} must be a number of seconds above 0`);
  return Math.ceil(Math.min(seconds, MAX_TIMEOUT_SECONDS) * 1000);
}
