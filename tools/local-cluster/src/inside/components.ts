import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Daemon, startDaemon, toFlags } from '@quintet/control-plane';
import { stringify } from 'yaml';
import {
  INGRESS_DOMAIN,
  INNER_KUBECONFIG,
  LOGS,
  NODE,
  POD_RANGE,
  REGISTRY_PORT,
  type Settings,
  STATE,
} from '../layout.ts';

const QPS = { 'kube-api-qps': 500, 'kube-api-burst': 1000 };

const registry = {
  version: '0.1',
  log: { level: 'warn' },
  storage: { filesystem: { rootdirectory: '/var/lib/registry' } },
  http: { addr: `127.0.0.1:${REGISTRY_PORT}` },
};

const podNetwork = {
  cniVersion: '1.0.0',
  name: 'pods',
  plugins: [
    {
      type: 'bridge',
      bridge: NODE.bridge,
      isDefaultGateway: true,
      hairpinMode: true,
      ipam: { type: 'host-local', subnet: POD_RANGE },
    },
  ],
};

const containerd = ({ debian, pauseImage }: Settings): string => `
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${pauseImage}"
disable_cgroup = true
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
cni = { bin_dir = "${debian}/usr/lib/cni", conf_dir = "${STATE}/cni" }
registry.mirrors."*".endpoint = ["http://127.0.0.1:${REGISTRY_PORT}"]
`;

const kubelet = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
  volumePluginDir: '/var/lib/kubelet/volume-plugins',
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
  clusterDNS: [NODE.ip],
  clusterDomain: 'cluster.local',
  resolvConf: '',

  // The machine is not ours to manage or to measure.
  featureGates: { KubeletInUserNamespace: true },
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  failSwapOn: false,
  localStorageCapacityIsolation: false,
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'memory.available': '0%', 'nodefs.available': '0%', 'imagefs.available': '0%' },

  // Quick feedback. syncFrequency bounds how late a pod sees a changed ConfigMap.
  syncFrequency: '5s',
  kubeAPIQPS: QPS['kube-api-qps'],
  kubeAPIBurst: QPS['kube-api-burst'],
  registryPullQPS: 0,
};

// The ttl covers negative answers too.
const corefile = `
${INGRESS_DOMAIN} {
  template IN A {
    answer "{{ .Name }} 60 IN A ${NODE.ip}"
  }
  template ANY ANY {
    rcode NOERROR
  }
}
. {
  errors
  kubernetes cluster.local in-addr.arpa {
    kubeconfig ${INNER_KUBECONFIG} quintet
    pods insecure
    ttl 1
  }
}
`;

/** Starts the parts that need no API server: the registry and containerd. */
export async function startRuntime(settings: Settings): Promise<Daemon[]> {
  await configFile('cni/pods.conflist', JSON.stringify(podNetwork));
  return [
    start('docker-registry', ['serve', await configFile('registry.yaml', stringify(registry))]),
    start('containerd', ['--config', await configFile('containerd.toml', containerd(settings))]),
  ];
}

/** Starts the API server's clients. `credentials` is the control plane's folder. */
export async function startComponents(credentials: string): Promise<Daemon[]> {
  const kubeconfig = INNER_KUBECONFIG;
  const soleReplica = { kubeconfig, ...QPS, 'leader-elect': false, 'secure-port': 0 };
  const flags = {
    'kube-controller-manager': {
      ...soleReplica,
      'service-account-private-key-file': join(credentials, 'sa.key'),
      'root-ca-file': join(credentials, 'tls.crt'),
      'cluster-signing-cert-file': join(credentials, 'tls.crt'),
      'cluster-signing-key-file': join(credentials, 'tls.key'),
      'flex-volume-plugin-dir': kubelet.volumePluginDir,
      'pvclaimbinder-sync-period': '2s',
      // On a busy machine the only node must not be given up for lost.
      'node-monitor-grace-period': '10m',
    },
    'kube-scheduler': soleReplica,
    kubelet: { kubeconfig, 'node-ip': NODE.ip, config: await configFile('kubelet.yaml', stringify(kubelet)) },
    'kube-proxy': {
      kubeconfig,
      'proxy-mode': 'iptables',
      'cluster-cidr': POD_RANGE,
      'iptables-min-sync-period': '100ms',
      // Replies between pods on the bridge would otherwise bypass the address translation.
      'masquerade-all': true,
      // Zero leaves the kernel's own settings alone.
      'conntrack-max-per-core': 0,
      'conntrack-tcp-timeout-established': 0,
      'conntrack-tcp-timeout-close-wait': 0,
    },
    coredns: { conf: await configFile('Corefile', corefile) },
  };
  return Object.entries(flags).map(([program, own]) => start(program, toFlags(own)));
}

function start(program: string, args: string[]): Daemon {
  return startDaemon(program, args, { cwd: STATE, logs: LOGS });
}

async function configFile(name: string, text: string): Promise<string> {
  const path = join(STATE, name);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
  return path;
}
