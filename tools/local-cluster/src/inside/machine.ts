import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { LOAD_BALANCER_NETWORK, LOGS, NODE, SERVICE_RANGE, STATE, VOLUMES } from '../layout.ts';

/** Gives the fresh namespaces what a node needs: writable state folders, a name and a network with no way out. */
export async function prepareMachine(debian: string): Promise<void> {
  const [, outerRoot] = (await readFile('/proc/self/uid_map', 'utf8')).trim().split(/\s+/);
  if (outerRoot === '0') throw new Error("refusing to run a node as the host's root");

  process.umask(0o022);
  // State in memory needs no cleaning up, however the cluster ends.
  for (const path of ['/run', '/var/lib', '/var/log']) await execa`mount -t tmpfs -o mode=755 tmpfs ${path}`;
  // kubelet wants shared mounts. unshare has already cut them off from the host's.
  await execa`mount --make-rshared /`;
  for (const path of [LOGS, VOLUMES, `${STATE}/bin`]) await mkdir(path, { recursive: true });
  for (const name of ['iptables', 'iptables-save', 'iptables-restore']) {
    await symlink(join(debian, 'usr/sbin/xtables-nft-multi'), join(STATE, 'bin', name));
  }

  await execa`busybox hostname ${NODE.name}`;
  await execa`busybox ip link set lo up`;
  await execa`busybox ip link add ${NODE.bridge} type bridge`;
  // Left to itself a bridge changes its address as pods come and go, which strands their ARP entries.
  await execa`busybox ip link set ${NODE.bridge} address 02:00:00:00:00:01 up`;
  await execa`busybox ip address add ${NODE.ip}/16 dev ${NODE.bridge}`;
  // Service and LoadBalancer addresses need a route before kube-proxy's rules see them.
  for (const range of [SERVICE_RANGE, `${LOAD_BALANCER_NETWORK}.0.0/16`]) {
    await execa`busybox ip route add ${range} dev ${NODE.bridge}`;
  }
  await writeFile('/proc/sys/net/ipv4/ip_forward', '1');
}
