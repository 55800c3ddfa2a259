/** Runs the command that follows with loopback alone. Other projects' programs may look up cloud metadata or cluster DNS. */
export const PRIVATE_NETWORK = [
  'unshare',
  '--net',
  '--map-current-user',
  '--keep-caps',
  'sh',
  '-c',
  'ip link set lo up && exec "$@"',
  'sh',
];
