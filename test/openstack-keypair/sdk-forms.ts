// Forms of clouds.yaml that openstacksdk and our client must read alike, and a catalog in which each choice shows.
import type { CloudUser, Interceptor } from '../../tools/local/openstack.ts';

/** `One` is neither first nor last, and has no admin endpoint. */
export function withRegions({ proxy }: CloudUser): Interceptor {
  const service = (type: string, name: string): object => ({
    type,
    name,
    endpoints: ['Zero', 'One', 'Two'].flatMap((region) =>
      ['public', 'internal', ...(region === 'One' ? [] : ['admin'])].map((kind) => ({
        interface: kind,
        region,
        region_id: region,
        url: `${proxy.url}/nova/${name}/${region}/${kind}/v2.1`,
      })),
    ),
  });
  const catalog = JSON.stringify([service('compute', 'nova'), service('compute', 'cells'), service('legacy', 'old')]);
  return async (request, forward) => {
    if (request.service === 'nova') return { status: 200, body: '{"keypairs": []}' };
    const reply = await forward();
    return { ...reply, body: reply.body?.replace('"catalog":', `"catalog": ${catalog}, "replaced":`) };
  };
}

/** The three files. `trustId` lets `trustee` act as `user`. */
export function sdkFiles(user: CloudUser, trustee: CloudUser, trustId: string): Record<string, string> {
  const { name: username, password, project: project_name } = user.login;
  const url = user.proxy.url;
  const auth_url = `${url}/keystone/v3`;
  const domains = { user_domain_name: 'Default', project_domain_id: 'default' };
  const login = { username, password, project_name };
  const auth = { auth_url, ...login, ...domains };
  const one = { auth, region_name: 'One' };
  const asTrustee = { username: trustee.login.name, password: trustee.login.password };
  const clouds = {
    regions: { auth, regions: ['One', 'Two'] },
    'regions beside region_name': { auth, regions: ['One', 'Two'], region_name: 'Two' },
    'regions with values': {
      auth,
      interface: 'admin',
      regions: [{ name: 'Two', values: { interface: 'internal' } }, 'One'],
    },
    'values of a later region': { auth, regions: ['Two', { name: 'One', values: { interface: 'internal' } }] },
    'auth among values': {
      auth,
      regions: [{ name: 'One', values: { auth: { ...asTrustee, project_name: trustee.login.project } } }],
    },
    'region_name with commas': { auth, region_name: 'Two,One' },
    'region_name as a list': { auth, region_name: ['Two', 'One'] },
    compute_region_name: { ...one, compute_region_name: 'Two' },
    '{region_name} in auth_url': {
      auth: { ...auth, auth_url: `${url}/{region_name}/v3` },
      regions: ['keystone'],
      compute_region_name: 'One',
    },
    'a list of interfaces': { ...one, interface: ['admin', 'internal', 'public'] },
    'endpoint_type beside interface': { ...one, interface: 'public', endpoint_type: 'internalURL' },
    compute_interface: { ...one, interface: 'public', 'compute-interface': 'internal' },
    compute_service_name: { ...one, compute_service_name: 'cells' },
    compute_service_type: { ...one, compute_service_type: 'legacy' },
    'an override with fields': { ...one, compute_endpoint_override: `${url}/nova/{region_name}/v2.1/%(project_id)s` },
    compute_endpoint: { ...one, compute_endpoint: `${url}/nova/other/v2.1` },
    api_timeout: { ...one, api_timeout: 42.5 },
    compute_timeout: { ...one, api_timeout: 42, compute_timeout: 43 },
    trust_id: { ...one, auth: { auth_url, ...asTrustee, user_domain_id: 'default', trust_id: trustId } },
    default_domain_name: { ...one, auth: { auth_url, ...login, default_domain_name: 'Default' } },
    'domain_id beside a name': { ...one, auth: { ...auth, user_domain_name: 'Other', domain_id: 'default' } },
    // Where the two differ, Debian's openstacksdk takes the inside, and later ones the outside, as we do.
    'a project and domains outside auth': { ...one, auth: { auth_url, username, password }, project_name, ...domains },
    'a password outside auth too': { ...one, password: 'wrong' },
    'secure.yaml': { ...one, auth: { ...auth, password: 'wrong' } },
    profile: { profile: 'shared', auth: login },
    'a profile and a region': { profile: 'shared', auth: login, region_name: 'One' },
    'the old word for profile': { cloud: 'shared', auth: login },
  };
  const shared = { auth: { auth_url, ...domains }, regions: [{ name: 'Two', values: { interface: 'admin' } }, 'One'] };
  return {
    'clouds.yaml': JSON.stringify({ clouds }),
    'secure.yaml': JSON.stringify({ clouds: { 'secure.yaml': { auth: { password }, region_name: 'Two' } } }),
    'clouds-public.yaml': JSON.stringify({ 'public-clouds': { shared } }),
  };
}
