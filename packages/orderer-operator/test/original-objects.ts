import { readFile } from 'node:fs/promises';
import { parseManifests, toBase64 } from '@quintet/shared-k8s';
import { referenceData } from '@quintet/test-kit';
import { stringify } from 'yaml';

export const upstream = (file: string) => readFile(referenceData('orderer/upstream', file), 'utf8');
const manifest = async (file: string) => parseManifests(Buffer.from(await upstream(file)))[0];

/** What the Go operator leaves of a channel-less 2.5 node, built on its own base files. */
export async function originalObjects({ metadata: { name, namespace, uid, labels: own }, spec }, identities) {
  const labels = { ...own, orderingservice: own.parent, orderingnode: `node${spec.number}` };
  const ownerReferences = [
    {
      apiVersion: 'ibp.com/v1beta1',
      kind: 'IBPOrderer',
      name,
      uid,
      controller: true,
      blockOwnerDeletion: true,
    },
  ];
  const object = (kind: string, objectName: string, fields: object, apiVersion = 'v1') => ({
    ...fields,
    apiVersion,
    kind,
    metadata: { name: objectName, namespace, labels, ownerReferences },
  });
  const secrets = Object.entries(identities).flatMap(([use, { cert, key, roots }]) => [
    object('Secret', `${use}-${name}-signcert`, { stringData: { 'cert.pem': cert } }),
    object('Secret', `${use}-${name}-keystore`, { stringData: { 'key.pem': key } }),
    object('Secret', `${use}-${name}-cacerts`, { stringData: { 'cacert-0.pem': roots[0] } }),
  ]);

  const { spec: deployment } = await manifest('reference/original-base-deployment.yaml');
  const pod = deployment.template.spec;
  const [[init], [orderer, proxy]] = [pod.initContainers, pod.containers];
  Object.assign(init, { image: 'ubi8/ubi-minimal:latest', resources: spec.resources.init });
  Object.assign(proxy, { image: 'hyperledger-labs/grpc-web:latest', resources: spec.resources.proxy });
  Object.assign(orderer, {
    image: `hyperledger/fabric-orderer:${spec.version}`,
    resources: spec.resources.orderer,
    envFrom: [{ configMapRef: { name: `${name}-env` } }],
  });
  orderer.volumeMounts.push({ name: 'ecert-keystore', mountPath: '/certs/msp/keystore' });
  Object.assign(pod, {
    serviceAccountName: name,
    affinity: undefined,
    volumes: [
      { name: 'orderer-data', persistentVolumeClaim: { claimName: `${name}-pvc` } },
      { name: 'orderer-config', configMap: { name: `${name}-config` } },
      ...secrets.map(({ metadata }) => ({
        name: metadata.name.replace(`-${name}`, ''),
        secret: { secretName: metadata.name },
      })),
    ],
  });
  Object.assign(deployment, {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels }, spec: pod },
  });

  const { data } = await manifest('reference/original-base-env.yaml');
  const admin = {
    ENABLED: 'true',
    CLIENTAUTHREQUIRED: 'true',
    CERTIFICATE: data.ORDERER_GENERAL_TLS_CERTIFICATE,
    PRIVATEKEY: data.ORDERER_GENERAL_TLS_PRIVATEKEY,
    CLIENTROOTCAS: data.ORDERER_GENERAL_TLS_ROOTCAS,
  };
  const env = {
    ...data,
    ...Object.fromEntries(Object.entries(admin).map(([key, value]) => [`ORDERER_ADMIN_TLS_${key}`, value])),
    ORDERER_ADMIN_LISTENADDRESS: '0.0.0.0:9443',
    ORDERER_GENERAL_LOCALMSPID: spec.mspID,
    ORDERER_GENERAL_BOOTSTRAPMETHOD: 'none',
  };
  const files = {
    'orderer.yaml': 'reference/original-orderer-defaults-2.5.yaml',
    'config.yaml': 'reference/original-nodeou-config.yaml',
  };
  const binaryData = Object.fromEntries(
    await Promise.all(
      Object.entries(files).map(async ([key, file]) => [key, toBase64(await upstream(file))]),
    ),
  );
  const ports = Object.entries({
    'orderer-grpc': 7050,
    operations: 8443,
    grpcweb: 7443,
    'orderer-admin': 9443,
  }).map(([port, number]) => ({ name: port, port: number }));
  const rules = Object.entries({ orderer: 'orderer-grpc', admin: 'orderer-admin' }).map(([host, port]) => ({
    host: `${namespace}-${name}-${host}.${spec.domain}`,
    http: {
      paths: [
        {
          path: '/',
          pathType: 'ImplementationSpecific',
          backend: { service: { name, port: { name: port } } },
        },
      ],
    },
  }));
  const rbac = 'rbac.authorization.k8s.io';
  return [
    ...secrets,
    object('ConfigMap', `${name}-env`, { data: env }),
    object('ConfigMap', `${name}-config`, { binaryData }),
    object('ConfigMap', `${name}-spec`, { binaryData: { spec: toBase64(stringify(spec)) } }),
    object('ServiceAccount', name, {}),
    object(
      'Role',
      `${name}-role`,
      { rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get', 'update', 'delete'] }] },
      `${rbac}/v1`,
    ),
    object(
      'RoleBinding',
      `${name}-rolebinding`,
      {
        roleRef: { apiGroup: rbac, kind: 'Role', name: `${name}-role` },
        subjects: [{ kind: 'ServiceAccount', name }],
      },
      `${rbac}/v1`,
    ),
    object('PersistentVolumeClaim', `${name}-pvc`, {
      spec: {
        accessModes: ['ReadWriteOnce'],
        storageClassName: spec.storage?.orderer.class,
        resources: { requests: { storage: spec.storage?.orderer.size ?? '100Mi' } },
      },
    }),
    object('Service', name, { spec: { selector: labels, ports } }),
    object('Ingress', name, { spec: { rules } }, 'networking.k8s.io/v1'),
    object('Deployment', name, { spec: deployment }, 'apps/v1'),
  ];
}
