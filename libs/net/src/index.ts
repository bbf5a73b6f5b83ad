// The installer imports this library on Node 20, and uses all but `trust`.
export { hostOf, isAddressEntry, matchesHost, withAddress } from './hosts.ts';
export { parseProxy, proxyFor, proxyHeaders, type Environment } from './proxy.ts';
export { isPublicAddress } from './public-addresses.ts';
export { openSocket, secure } from './sockets.ts';
export { trust, type TlsFiles } from './trust.ts';
