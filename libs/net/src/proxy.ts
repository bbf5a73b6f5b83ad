import { matchesHost } from './hosts.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** `origin` names the setting in the error, which never quotes the address: that may hold a password. */
export function parseProxy(address: string, origin: string): URL {
  const url = address.includes('://') ? address : `http://${address}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return new URL(url);
  throw new Error(`${origin} must be an http or https URL; SOCKS is not supported`);
}

/**
 * The proxy that HTTPS_PROXY or HTTP_PROXY names for a URL, unless NO_PROXY or `direct` covers its host. An entry covers
 * a domain with its subdomains, an address or a range of them. Node's own reading knows neither ranges nor subdomains.
 */
export function proxyFor(url: URL, env: Environment, direct: readonly string[] = []): URL | undefined {
  const read = (name: string): string => [env[name], env[name.toLowerCase()]].find(Boolean) ?? '';
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const exempt = [...read('NO_PROXY').split(/[\s,]+/), ...direct].some((entry) => {
    const domain = entry.replace(/^\*?\./, '');
    return entry === '*' || matchesHost(url, domain) || matchesHost(url, `*.${domain}`);
  });
  return read(name) === '' || exempt ? undefined : parseProxy(read(name), name);
}

/** The login that a proxy's URL holds. */
export function proxyHeaders({ username, password }: URL): Record<string, string> {
  const login = Buffer.from(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`);
  return username ? { 'proxy-authorization': `Basic ${login.toString('base64')}` } : {};
}
