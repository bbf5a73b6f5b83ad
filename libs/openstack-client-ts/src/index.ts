export type { HostOptions } from './allowed-hosts.ts';
export type { ApplicationCredential, Cloud, Password } from './cloud.ts';
export { parseCloud } from './clouds-yaml.ts';
export { Compute, type Identity, type Keypair, type Server } from './compute.ts';
export { loadCloud } from './environment.ts';
export { HostNotAllowedError, OpenStackError, type ErrorKind } from './errors.ts';
export type { ConnectionOptions, RequestRecord } from './http.ts';
