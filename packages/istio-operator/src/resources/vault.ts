import type { Plane } from '../plane.ts';
import { environment } from './manifest.ts';

/** Where istiod looks for a signing certificate. */
export const CA_FOLDER = '/etc/cacerts';

/** The values reach the shell as variables only, which vault-env has resolved. */
const SCRIPT = `set -eu
cd ${CA_FOLDER}
printf '%s\\n' "$CA_CERT" > ca-cert.pem
printf '%s\\n' "$CA_KEY" > ca-key.pem
printf '%s\\n' "$CA_CHAIN" > root-cert.pem
printf '%s\\n' "$CA_CERT" "$CA_CHAIN" > cert-chain.pem
`;

/** The init container that writes istiod's signing certificate from Vault. */
export function vaultContainer({ spec }: Plane): object {
  const { address, role, certPath, keyPath, certChainPath, vaultEnvImage } = spec.istiod.ca.vault;
  return {
    name: 'vault-env',
    image: vaultEnvImage,
    imagePullPolicy: spec.imagePullPolicy,
    args: ['sh', '-c', SCRIPT],
    env: environment({
      VAULT_ADDR: address,
      VAULT_ROLE: role,
      VAULT_CACERT: '/vault/tls/ca.crt',
      CA_CERT: certPath,
      CA_KEY: keyPath,
      CA_CHAIN: certChainPath || certPath,
    }),
    volumeMounts: [
      { name: 'cacerts', mountPath: CA_FOLDER },
      { name: VAULT_TLS.name, mountPath: '/vault/tls', readOnly: true },
    ],
  };
}

/** The volume with the certificate that Vault itself is checked against. */
export const VAULT_TLS = {
  name: 'vault-tls',
  secret: { secretName: 'vault-tls', items: [{ key: 'ca.crt', path: 'ca.crt' }] },
};
