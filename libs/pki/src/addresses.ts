import { isIPv6 } from 'node:net';

/**
 * The one spelling of an IPv6 address (RFC 5952), in hexadecimal throughout, and without a zone, which no certificate
 * can hold. Any other text is returned as it is.
 */
export function canonicalAddress(text: string): string {
  return isIPv6(text) ? new URL(`http://[${text.replace(/%.*/, '')}]`).hostname.slice(1, -1) : text;
}
