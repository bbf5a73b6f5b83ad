import type { KeyObject, X509Certificate } from 'node:crypto';

export interface Certificate {
  /** This certificate alone, in canonical form: equal certificates have equal texts. */
  readonly pem: string;
  /** One attribute a line, such as `CN=example`. */
  readonly subject: string;
  readonly commonName: string | undefined;
  readonly dnsNames: readonly string[];
  readonly ipAddresses: readonly string[];
  readonly notBefore: Date;
  readonly notAfter: Date;
  readonly isCa: boolean;
  readonly x509: X509Certificate;
}

export interface Names {
  readonly dnsNames?: readonly string[];
  readonly ipAddresses?: readonly string[];
}

/** A CA's certificate, with the private key that fits it. */
export interface Signer {
  readonly certificate: Certificate;
  readonly key: KeyObject;
}

/** Certificates count in whole seconds, so both times are rounded down. */
export interface Validity {
  readonly notBefore: Date;
  readonly notAfter: Date;
}

export interface CaRequest extends Validity {
  readonly commonName: string;
}

export interface LeafRequest extends Validity, Names {
  readonly commonName: string;
  /** Digital signature and key encipherment are always allowed. */
  readonly usages: readonly ('server auth' | 'client auth')[];
}

/** Both in PEM. An RSA key is PKCS#1. */
export interface KeyPair {
  readonly certificate: string;
  readonly key: string;
}
