import type { Service } from '@quintet/shared-k8s';
import { PORT_NAMES, portOf, type PortName } from '../api/ports.ts';
import { childMetadata, names, type Subject } from './names.ts';

interface Shape {
  name: string;
  ports: PortName[];
  annotations: Record<string, string> | undefined;
  spec?: Service['spec'];
}

function service(subject: Subject, { name, ports, annotations, spec }: Shape): Service {
  const app = subject.metadata.name;
  const metadata = childMetadata(subject, name);
  const labels = { ...metadata.labels, app, headless: String(spec?.clusterIP === 'None') };
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { ...metadata, labels, annotations },
    spec: {
      selector: { app },
      ports: ports.map((portName) => {
        const port = portOf(subject.spec, portName);
        return { name: `tcp-${portName}`, port, targetPort: port, protocol: 'TCP' };
      }),
      ...spec,
    },
  };
}

export function services(subject: Subject): Service[] {
  const { name } = subject.metadata;
  const { clientService, headlessService, adminServerService, domainName } = subject.spec;
  const hostname = `${names.headless(name)}.${domainName}.`;
  return [
    service(subject, {
      name: names.client(name),
      ports: ['client'],
      annotations: clientService?.annotations,
    }),
    service(subject, {
      name: names.headless(name),
      ports: PORT_NAMES,
      annotations: domainName
        ? { ...headlessService?.annotations, 'external-dns.alpha.kubernetes.io/hostname': hostname }
        : headlessService?.annotations,
      // Ready means "in a quorum", so members must find each other before they are Ready.
      spec: { clusterIP: 'None', publishNotReadyAddresses: true },
    }),
    service(subject, {
      name: names.admin(name),
      ports: ['admin-server'],
      annotations: adminServerService?.annotations,
      spec: { type: adminServerService?.external ? 'LoadBalancer' : 'ClusterIP' },
    }),
  ];
}
