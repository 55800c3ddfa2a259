import { X509Certificate } from 'node:crypto';
import { remembered } from './remembered.ts';

const BLOCK = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----\n?/g;

/** The certificates of a PEM text, unparsed, so that a caller can refuse too many. Other text is skipped. */
export const certificateBlocks = (pem: string): string[] => pem.match(BLOCK) ?? [];

/** Throws for a damaged one. OpenSSL is slow to read a certificate, and one pass asks about each many times. */
export const parseCertificate = remembered((block: string) => new X509Certificate(block));
