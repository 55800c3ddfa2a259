// The scripts that start and probe a server. They take every setting from env.sh, members and founding
// beside them, so no user's text is ever part of one. Any image with bash and zkServer.sh can run them.

const common = String.raw`source /conf/env.sh
id=$(( $(cut -d. -f1 <<<"$HOSTNAME" | sed 's/.*-//') + 1 ))

# ask HOST PORT WORD prints a server's reply to a four-letter word.
ask() {
  exec 3<>"/dev/tcp/$1/$2" && printf %s "$3" >&3 && cat <&3
}

# The server writes each member list it learns to a new file, and points its zoo.cfg at it.
current_list() {
  sed -n 's/^dynamicConfigFile=//p' /data/conf/zoo.cfg 2>/dev/null
}

# A reconfig can move the client port of a running server.
client_port() {
  sed -n "s/^server\.$id=.*[;:]//p" "$(current_list)" /data/zoo.cfg.dynamic 2>/dev/null | head -n 1
}
`;

const start = String.raw`source /conf/common.sh
set -eu
trap 'exit 143' TERM

if [[ -s /data/myid && "$(tr -d '[:space:]' </data/myid)" != "$id" ]]; then
  echo "This disk belongs to server $(</data/myid), but $HOSTNAME is server $id. Give the pod its own claim, or an empty one." |
    tee /dev/termination-log >&2
  exit 1
fi
mkdir -p /data/conf "$DATA_LOG_DIR"
echo "$id" >/data/myid

lists_me() { grep -qs "^server\.$id=" "$1"; }
is_founder() { [[ "$(</conf/founding)" == true ]] && lists_me /conf/members; }
ensemble_serves() {
  while read -r host port; do
    timeout 3 bash -c 'source /conf/common.sh; ask "$@"' ask "$host" "$port" srvr 2>/dev/null | grep -q '^Mode: ' && return
  done < <(sed -n 's/^server\.[0-9]*=\([^:]*\):.*;\(.*\)/\1 \2/p' /conf/members)
  return 1
}

# An empty disk starts only to found the ensemble, or to copy from one that serves.
rm -f "$DATA_LOG_DIR/initialize"
if ! compgen -G '/data/version-2/snapshot.*' >/dev/null; then
  is_founder || echo "The disk is empty. Waiting for a quorum to copy from."
  until is_founder || ensemble_serves; do sleep 1; done
  if is_founder; then touch "$DATA_LOG_DIR/initialize"; fi
fi

# A list with a version was committed by the ensemble. Without one that names this server, it starts
# from the operator's record, and has no vote unless it is known to be a voter.
list=$(current_list || true)
committed=false
if [[ "$list" == *.dynamic.* && -f "$list" ]]; then committed=true; fi
if ! { $committed && lists_me "$list"; }; then
  list=/data/zoo.cfg.dynamic
  if ! $committed && lists_me /conf/members; then
    cat /conf/members
  else
    sed "/^server\.$id=/d" /conf/members
    echo "server.$id=$CLUSTER_NAME-$((id - 1)).$DOMAIN:$QUORUM_PORT:$LEADER_PORT:observer;$CLIENT_PORT"
  fi >"$list"
  rm -f /data/conf/zoo.cfg.dynamic.next
fi

{ sed '/^dynamicConfigFile=/d' /conf/zoo.cfg; echo "dynamicConfigFile=$list"; } >/data/conf/zoo.cfg.new
sync /data/conf/zoo.cfg.new
mv /data/conf/zoo.cfg.new /data/conf/zoo.cfg
cp -f /conf/log4j.properties /conf/log4j-quiet.properties /conf/logback.xml /data/conf/

# A restarted peer has a new address, which Java would otherwise not look up for 30 s.
set +u
export SERVER_JVMFLAGS="-Dsun.net.inetaddr.ttl=1 -Dsun.net.inetaddr.negative.ttl=1 $SERVER_JVMFLAGS"
SERVER_JVMFLAGS+=" -Dzookeeper.DigestAuthenticationProvider.superDigest=$ZK_SUPER_DIGEST"
exec zkServer.sh --config /data/conf start-foreground
`;

const ready = String.raw`source /conf/common.sh
port=$(client_port)
[[ "$(ask 127.0.0.1 "$port" srvr)" == *"Mode: "* ]] || { echo "no quorum"; exit 1; }
[[ "$(ask 127.0.0.1 "$port" conf)" == *"server.$id="* ]] || { echo "not a member"; exit 1; }
`;

const live = String.raw`source /conf/common.sh
[[ "$(ask 127.0.0.1 "$(client_port)" ruok 2>/dev/null)" == imok ]] || { echo "the server does not answer"; exit 1; }
`;

export const scripts = { 'common.sh': common, 'start.sh': start, 'ready.sh': ready, 'live.sh': live };

export function scriptCommand(script: keyof typeof scripts): string[] {
  return ['bash', `/conf/${script}`];
}
