export * from './client.ts';
export type { ClusterConfig } from './cluster-config.ts';
export { loadConfig, loadUserConfig, type LoadOptions } from './config.ts';
export { connect, type ConnectedClient, type ConnectOptions } from './connect.ts';
export * from './errors.ts';
export * from './kind.ts';
export type { LoginOptions } from './login-plugin.ts';
export * from './objects.ts';
export type { RequestRecord } from './transport.ts';
