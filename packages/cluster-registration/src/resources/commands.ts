import type { Credentials } from '../credentials.ts';

const KLUSTERLET_CRD = 'klusterlets.operator.open-cluster-management.io';

/** One word of a POSIX shell, whatever it holds. */
export const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

const decode = (base64: string): string => `printf %s ${quote(base64)} | base64 -d`;

/** Installs the two bundles of an import Secret, given in base64. It stops at the first failure. */
export function applyCommand(crds: string, objects: string): string {
  return [
    `${decode(crds)} | kubectl apply -f -`,
    `kubectl wait --for=condition=Established --timeout=60s crd/${KLUSTERLET_CRD}`,
    `${decode(objects)} | kubectl apply -f -`,
  ].join(' && ');
}

/** Joins with clusteradm, which checks the hub's certificate only if given `--ca-file` and not `--wait`. */
export function joinCommand(cluster: string, { server, ca, token }: Credentials): string {
  const steps = [
    'ca=$(mktemp)',
    `trap 'rm -f "$ca"' EXIT`,
    `${decode(ca)} > "$ca"`,
    `clusteradm join --hub-token ${quote(token)} --hub-apiserver ${quote(server)} --cluster-name ${quote(cluster)} --ca-file "$ca"`,
  ];
  return `(${steps.join(' && ')})`;
}

/** Stands where a script expects a command, and fails it with an explanation. */
export const refusal = (message: string): string => `echo ${quote(message)} >&2; false`;
